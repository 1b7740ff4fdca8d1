#include "recorder/child.h"

#include "collector/ring/ring.h"
#include "recorder/options.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    int number;
    bool forwarded;
    bool ends_waiting;
} handled_signals[] = {
    {SIGTERM, true, true},
    {SIGHUP, true, true},
    /* Batch schedulers announce a job's end with these. */
    {SIGUSR1, true, false},
    {SIGUSR2, true, false},
    /* The terminal sends these to the program itself. */
    {SIGINT, false, true},
    {SIGQUIT, false, true},
    /* A closed stderr must fail a write, and no more. */
    {SIGPIPE, false, false},
    {SIGCHLD, false, false},
    {CKE_UNREACHABLE_SIGNAL, false, false},
};

/* `cause` is an errno that is named before `text`, or 0. */
static bool refuse(GError **error, int code, const char *program, int cause, const char *text)
{
    g_set_error(error, CKE_RECORD_ERROR, code, "cannot run %s: %s%s%s", program,
                cause ? g_strerror(cause) : "", cause ? "; " : "", text);
    return false;
}

static bool check_file(const char *program, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return refuse(error, CKE_RECORD_ERROR_NOT_EXECUTABLE, program, 0,
                      "it is a folder; name a program in it");
    if (access(path, F_OK) != 0)
        return refuse(
            error, errno == EACCES ? CKE_RECORD_ERROR_NOT_EXECUTABLE : CKE_RECORD_ERROR_NOT_FOUND,
            program, errno, "check the path");
    if (access(path, X_OK) != 0)
        return refuse(error, CKE_RECORD_ERROR_NOT_EXECUTABLE, program, 0,
                      g_str_has_suffix(path, ".ckeprof")
                          ? "it is a trace; open it with ckeprof view, stats or explain"
                          : "it is not executable; use chmod +x, or put its interpreter first");
    return true;
}

/* What only a shell would understand; NULL for a plain name. */
static const char *shell_syntax_in(const char *program)
{
    if (memchr(program, '=', strcspn(program, "/ ")))
        return "no such program; set variables before the word ckeprof";
    if (strchr(program, ' '))
        return "no such program; if that is a whole command, drop the quotes or put `sh -c` before "
               "it";
    return NULL;
}

bool cke_child_check(const char *program, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    const char *misuse = shell_syntax_in(program);
    if (misuse && !found && access(program, F_OK) != 0 && errno == ENOENT)
        return refuse(error, CKE_RECORD_ERROR_NOT_FOUND, program, 0, misuse);
    if (strchr(program, '/'))
        return check_file(program, program, error);
    if (found)
        return true;
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, program, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return check_file(program, path, error);
    }
    const char *cause = "no such program or subcommand; see ckeprof --help";
    if (g_file_test(program, G_FILE_TEST_IS_REGULAR))
        cause = g_str_has_suffix(program, ".ckeprof")
                    ? "it is a trace; open it with ckeprof view, stats or explain"
                    : "it is not on the PATH; put ./ before its name";
    return refuse(error, CKE_RECORD_ERROR_NOT_FOUND, program, 0, cause);
}

static void take_over_signals(CkeChild *child)
{
    sigset_t handled;
    sigemptyset(&handled);
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++)
        sigaddset(&handled, handled_signals[i].number);
    sigprocmask(SIG_BLOCK, &handled, &child->caller_mask);
    /* If the caller ignores SIGCHLD, the program's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->caller_child_action);
    child->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Not posix_spawn(), which can neither leave SIGCHLD ignored nor run a script without a #! line. */
bool cke_child_start(CkeChild *child, char **command, char **environment, GError **error)
{
    *child = (CkeChild){0};
    take_over_signals(child);
    int report[2];
    if (child->signals < 0 || pipe2(report, O_CLOEXEC) != 0)
        return refuse(error, CKE_RECORD_ERROR_FAILED, command[0], errno, "raise `ulimit -n`");

    child->pid = fork();
    int failure = child->pid < 0 ? errno : 0;
    if (child->pid == 0) {
        sigaction(SIGCHLD, &child->caller_child_action, NULL);
        sigprocmask(SIG_SETMASK, &child->caller_mask, NULL);
        execvpe(command[0], command, environment);
        failure = errno;
        _exit(write(report[1], &failure, sizeof failure) < 0 ? CKE_RECORD_ERROR_FAILED : 1);
    }
    close(report[1]);
    bool exec_failed = read(report[0], &failure, sizeof failure) == sizeof failure;
    close(report[0]);
    if (!exec_failed)
        return !failure || refuse(error, CKE_RECORD_ERROR_FAILED, command[0], failure,
                                  "check free memory and `ulimit -u`");

    waitpid(child->pid, NULL, 0);
    if (failure == ENOENT)
        return refuse(error, CKE_RECORD_ERROR_NOT_FOUND, command[0], 0,
                      "the interpreter or loader that it names does not exist; install that, or "
                      "correct its #! line");
    return refuse(error, CKE_RECORD_ERROR_NOT_EXECUTABLE, command[0], failure,
                  "check that it runs without ckeprof");
}

static void handle(CkeChild *child, int number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++) {
        if (handled_signals[i].number != number)
            continue;
        if (child->has_ended)
            child->interrupted |= handled_signals[i].ends_waiting;
        else if (handled_signals[i].forwarded)
            kill(child->pid, number);
    }
}

void cke_child_update(CkeChild *child)
{
    struct signalfd_siginfo received;
    while (read(child->signals, &received, sizeof received) == sizeof received) {
        child->unreachable +=
            received.ssi_signo == CKE_UNREACHABLE_SIGNAL && received.ssi_code == SI_QUEUE;
        if (received.ssi_signo == SIGUSR1 && child->keeps_usr1)
            child->usr1_count++;
        else
            handle(child, (int)received.ssi_signo);
    }
    if (!child->has_ended)
        child->has_ended = waitpid(child->pid, &child->wait_status, WNOHANG) == child->pid;
}

void cke_child_clear(CkeChild *child)
{
    struct signalfd_siginfo pending;
    if (child->signals >= 0) {
        while (read(child->signals, &pending, sizeof pending) == sizeof pending)
            continue;
        close(child->signals);
    }
    sigaction(SIGCHLD, &child->caller_child_action, NULL);
}

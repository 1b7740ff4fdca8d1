#include "recorder/recorder.h"

#include "collector/ring/settings.h"
#include "recorder/child.h"
#include "recorder/environment.h"
#include "recorder/family.h"
#include "recorder/intake.h"
#include "recorder/output.h"
#include "recorder/verdicts.h"
#include "schema/ending.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMIT_INTERVAL_NS 250000000
/* A process does not say when its ring fills, so the recorder polls. At a million launches a second
 * a ring lasts several of these intervals. */
#define DRAIN_INTERVAL_MS 10
#define IDLE_INTERVAL_MS 200
/* Children that end along with the program are not worth a message. */
#define QUIET_WAIT_NS 300000000
/* How long children that the program left behind may go without any of them using a device. */
#define STRAGGLER_WAIT_NS 1000000000
/* How long the end of --duration waits for the records of the work that began in it. */
#define LAST_RECORDS_WAIT_NS 2000000000
/* How long the processes may take to notice that a capture has ended. */
#define CAPTURE_NOTICE_NS 50000000
/* How long a capture's verdict waits for its last records, and for the lines of its stacks. */
#define CAPTURE_RECORDS_WAIT_NS INT64_C(10000000000)
/* How long stacks may still take once the user has asked to stop waiting. */
#define LAST_STACKS_WAIT_NS 1000000000
/* A longer wait for them is worth a message. */
#define SLOW_STACKS_NS 3000000000

typedef struct {
    const CkeRecordOptions *options;
    CkeRecordResult *result;
    CkeRecordOutput *output;
    CkeRecording *recording;
    CkeListener *listener;
    CkeIntake *intake;
    CkeChild child;
    int64_t committed_ns;
    int64_t ended_ns;
    int64_t active_ns;        /* when the program, or a child with a ring, was last seen running */
    CkeStragglers stragglers; /* children that have been running without a ring since then */
    bool announced_wait;
    bool duration_is_over;
    uint32_t readable_captures;
    int64_t
        whole_since_ns; /* the end of the last capture that has all of its records in the file */
    CkeVerdicts verdicts;
} Run;

G_GNUC_PRINTF(2, 3) static void say(const Run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (run->options->say)
        run->options->say(message);
}

static void set_number(CkeWriter *writer, const char *key, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    cke_writer_set_meta(writer, key, text);
}

static char *quote_command(char **command)
{
    GString *line = g_string_new(NULL);
    for (char **word = command; *word; word++) {
        static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%+,-./:=@_";
        bool is_plain = **word && !(*word)[strspn(*word, plain)];
        g_autofree char *quoted = is_plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == command ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}

static void describe(const CkeRecording *recording, const CkeRecordOptions *options)
{
    CkeWriter *writer = recording->writer;
    cke_writer_set_meta(writer, "source", "ckeprof");
    cke_writer_set_meta(writer, "mode", options->sm ? "sm" : options->light ? "light" : "full");
    set_number(writer, "origin_unix_ns", recording->origin_realtime_ns);
    if (!options->anonymous) {
        /* Arguments hold keys and passwords, and traces are shared. */
        g_autofree char *command = options->keep_arguments
                                       ? quote_command(options->command)
                                       : g_path_get_basename(options->command[0]);
        cke_writer_set_meta(writer, "command", command);
        cke_writer_set_meta(writer, "host", recording->host);
    }
    if (options->api)
        cke_writer_set_meta(writer, "api", options->api);
    if (options->sm) {
        cke_writer_set_meta(writer, "sm_filter", options->sm);
        set_number(writer, "sm_limit",
                   options->sm_limit ? (int64_t)options->sm_limit : CKE_DEFAULT_SM_LIMIT);
    }
    if (options->delay_ns)
        set_number(writer, "delay_ns", options->delay_ns);
    if (options->duration_ns)
        set_number(writer, "duration_ns", options->duration_ns);
    if (options->capture_range)
        cke_writer_set_meta(writer, "capture_range", options->capture_range);
}

static bool start(Run *run, GError **error)
{
    const CkeRecordOptions *options = run->options;
    CkeRecording *recording = run->recording;
    CkeInterval host_window = {recording->origin_ns + options->delay_ns, INT64_MAX};
    if (options->delay_ns)
        recording->window.start_ns = options->delay_ns;
    if (options->duration_ns && !options->capture_range) {
        recording->window.end_ns = options->delay_ns + options->duration_ns;
        host_window.end_ns = host_window.start_ns + options->duration_ns;
    }
    g_auto(GStrv) environment = cke_environment_new(options, recording, run->listener, host_window);
    if (!cke_child_start(&run->child, options->command, environment, error))
        return false;

    run->child.keeps_usr1 = recording->captures.trigger == CKE_TRIGGER_SIGNAL;
    if (run->child.keeps_usr1)
        say(run, "`kill -USR1 %d` starts a capture, and ends it", (int)getpid());

    /* Each traced process takes a descriptor. The program has its own limit by now. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return true;
}

/* After a failure the rings are still drained, so that the program does not wait for space. */
static void commit_when_due(Run *run, int64_t now_ns)
{
    if (now_ns - run->committed_ns < COMMIT_INTERVAL_NS)
        return;
    run->committed_ns = now_ns;
    GError **error = run->result->trace_error ? NULL : &run->result->trace_error;
    bool was_lost = run->output->is_lost;
    bool committed = cke_record_output_commit(run->output, error);
    if (!was_lost && run->output->is_lost)
        say(run, "%s has just been deleted, moved or replaced; the program runs on",
            run->result->path);
    else if (!committed && error)
        say(run, "%s; the program runs on, unrecorded", (*error)->message);
}

static void kill_all(Run *run)
{
    cke_child_update(&run->child);
    run->result->was_killed |= !run->child.has_ended;
    g_autoptr(GArray) known = cke_intake_senders(run->intake);
    if (!run->child.has_ended)
        g_array_prepend_val(known, run->child.pid);
    cke_family_signal(run->listener->token, known, run->options->kill_signal);
}

static void end_duration_when_due(Run *run, int64_t now_ns)
{
    int64_t overdue_ns = now_ns - run->recording->origin_ns - run->recording->window.end_ns;
    if (run->duration_is_over || overdue_ns < 0 ||
        (overdue_ns < LAST_RECORDS_WAIT_NS && !cke_intake_is_up_to_date(run->intake)))
        return;
    run->duration_is_over = true;
    run->committed_ns = 0;
    commit_when_due(run, now_ns);
    cke_child_update(&run->child);
    if (run->options->kill_signal)
        kill_all(run);
    else if (!run->child.has_ended)
        say(run, "--duration is over; the program runs on, and %s can be read now",
            run->result->path);
}

static void switch_captures(Run *run, int64_t now_ns)
{
    CkeCaptures *captures = &run->recording->captures;
    int64_t most_ns = run->options->duration_ns;
    if (captures->is_on && most_ns && now_ns - captures->changed_host_ns >= most_ns)
        cke_captures_stop(captures, cke_recording_now(run->recording));
    for (; run->child.usr1_count > 0; run->child.usr1_count--) {
        if (captures->is_on) {
            cke_captures_stop(captures, cke_recording_now(run->recording));
        } else {
            cke_captures_start(captures, cke_recording_now(run->recording));
            say(run, "capture %u has begun", captures->count);
        }
    }
}

/* Once a capture's last records are in, the file is a complete trace until the next one begins. */
static void save_capture_when_due(Run *run, int64_t now_ns)
{
    const CkeCaptures *captures = &run->recording->captures;
    int64_t waited_ns = now_ns - captures->changed_host_ns;
    if (captures->is_on || run->whole_since_ns == captures->changed_host_ns ||
        waited_ns < CAPTURE_NOTICE_NS)
        return;
    bool is_new = run->readable_captures < captures->count;
    if (cke_intake_is_up_to_date(run->intake)) {
        cke_writer_mark_whole(run->recording->writer, true);
        run->whole_since_ns = captures->changed_host_ns;
    } else if (!is_new || waited_ns < CAPTURE_RECORDS_WAIT_NS) {
        return;
    }
    run->readable_captures = captures->count;
    run->committed_ns = 0;
    commit_when_due(run, now_ns);
    if (is_new && run->options->kill_signal)
        kill_all(run);
    else if (is_new && captures->trigger == CKE_TRIGGER_SIGNAL && !run->result->trace_error)
        say(run, "capture %u has ended; the program runs on, and %s can be read now",
            captures->count, run->result->path);
}

/* What is still unjudged when the program ends is left to the verdict on the whole trace. */
static void judge_captures(Run *run)
{
    bool is_wanted = !run->child.has_ended && !run->result->was_killed && !run->output->is_lost &&
                     !run->result->trace_error;
    cke_verdicts_update(&run->verdicts, run->options, run->result->path,
                        is_wanted ? run->readable_captures : 0);
}

static void announce_wait(Run *run, int64_t now_ns, const GArray *senders)
{
    if (run->announced_wait || senders->len == 0 || !run->ended_ns ||
        now_ns - run->ended_ns < QUIET_WAIT_NS)
        return;
    run->announced_wait = true;
    say(run, "the program has ended; waiting for its child %d%s (Ctrl-C stops waiting)",
        g_array_index(senders, int, 0), senders->len > 1 ? " and others" : "");
}

/* Whether the recording can end, now that the program has. Children that use no device are given up
 * after a while, since they may never end. */
static bool is_over(Run *run, int64_t now_ns, bool is_active)
{
    if (!run->ended_ns)
        run->active_ns = run->ended_ns = now_ns;
    if (is_active) {
        run->active_ns = now_ns;
        run->stragglers = (CkeStragglers){0};
        return run->child.interrupted;
    }
    run->stragglers = cke_family_find_stragglers(run->listener->token);
    return !(run->stragglers.count || run->stragglers.unsure) || run->child.interrupted ||
           now_ns - run->active_ns >= STRAGGLER_WAIT_NS;
}

static void follow(Run *run)
{
    for (;;) {
        cke_child_update(&run->child);
        int64_t now_ns = cke_host_now();
        switch_captures(run, now_ns);
        bool has_unread = cke_intake_drain(run->intake);
        g_autoptr(GArray) senders = cke_intake_senders(run->intake);
        bool is_active = senders->len > 0 || cke_listener_is_expecting(run->listener);
        if (run->child.has_ended && is_over(run, now_ns, is_active || has_unread))
            return;

        commit_when_due(run, now_ns);
        end_duration_when_due(run, now_ns);
        save_capture_when_due(run, now_ns);
        judge_captures(run);
        announce_wait(run, now_ns, senders);

        struct pollfd events[] = {{run->child.signals, POLLIN, 0},
                                  {run->listener->socket, POLLIN, 0},
                                  {cke_stacks_descriptor(run->recording->stacks), POLLIN, 0}};
        if (!has_unread)
            poll(events, G_N_ELEMENTS(events),
                 is_active || run->child.has_ended ? DRAIN_INTERVAL_MS : IDLE_INTERVAL_MS);
    }
}

/* Once --duration or the capture is over, nothing that they do belongs in the trace. */
static void count_stragglers(const Run *run)
{
    if (run->stragglers.count == 0 || run->duration_is_over ||
        cke_captures_are_between(&run->recording->captures))
        return;
    cke_writer_add_loss(run->recording->writer, "processes that outlived the recording",
                        run->stragglers.count);
    cke_recording_notice(run->recording, "children",
                         "process %d still ran when the recording ended, and any GPU work that "
                         "it began later is missing; make the program wait for its children",
                         run->stragglers.pid);
}

static const char *exit_when(const Run *run)
{
    if (run->result->was_killed)
        return CKE_EXIT_AFTER_KILL;
    const CkeCaptures *captures = &run->recording->captures;
    if (captures->count > 0 && !captures->was_left_on)
        return CKE_EXIT_AFTER_CAPTURE;
    bool is_after = run->ended_ns - run->recording->origin_ns >= run->recording->window.end_ns;
    return is_after ? CKE_EXIT_AFTER_DURATION : CKE_EXIT_WHILE_RECORDED;
}

static void wait_for_stacks(Run *run)
{
    CkeStacks *stacks = run->recording->stacks;
    int64_t start_ns = cke_host_now();
    bool announced = false;
    while (!cke_stacks_are_up_to_date(stacks)) {
        int64_t now_ns = cke_host_now();
        cke_child_update(&run->child);
        if (now_ns - start_ns >= LAST_STACKS_WAIT_NS && run->child.interrupted)
            break;
        if (now_ns - start_ns >= SLOW_STACKS_NS && !announced) {
            say(run, "reading debug information (Ctrl-C stops that, and keeps the trace)");
            announced = true;
        }
        commit_when_due(run, now_ns);
        if (!cke_stacks_update(stacks) && !cke_stacks_are_up_to_date(stacks))
            poll(&(struct pollfd){cke_stacks_descriptor(stacks), POLLIN, 0}, 1, DRAIN_INTERVAL_MS);
    }
    cke_stacks_finish(stacks);
}

/* The file cannot be closed while another process reads it. */
static void wait_for_verdict(Run *run)
{
    while (run->verdicts.pid && !run->child.interrupted) {
        poll(&(struct pollfd){run->child.signals, POLLIN, 0}, 1, DRAIN_INTERVAL_MS);
        cke_child_update(&run->child);
        judge_captures(run);
    }
    cke_verdicts_abandon(&run->verdicts);
    const CkeCaptures *captures = &run->recording->captures;
    run->result->was_judged = captures->count > 0 && run->verdicts.covered == captures->count &&
                              run->whole_since_ns == captures->changed_host_ns;
}

static void finish(Run *run)
{
    cke_intake_finish(run->intake);
    wait_for_stacks(run);
    cke_recording_check_system_clock(run->recording);
    count_stragglers(run);
    cke_captures_finish(&run->recording->captures, cke_recording_now(run->recording));
    wait_for_verdict(run);
    CkeWriter *writer = run->recording->writer;
    cke_child_update(&run->child);
    cke_writer_add_loss(writer, "processes that could not reach the recorder",
                        run->child.unreachable);
    int status = run->result->wait_status = run->child.wait_status;
    run->result->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    set_number(writer, "exit_status", run->result->exit_status);
    cke_writer_set_meta(writer, "exit_when", exit_when(run));
    if (WIFSIGNALED(status))
        set_number(writer, "exit_signal", WTERMSIG(status));
    cke_record_output_finish(run->output,
                             run->result->trace_error ? NULL : &run->result->trace_error);
    run->result->is_lost = run->output->is_lost;
    run->result->is_empty = !run->recording->has_processes;
    run->result->has_remarks = cke_writer_has_remarks(writer);
}

CkeRecordResult *cke_record(const CkeRecordOptions *options, GError **error)
{
    if (!cke_child_check(options->command[0], error))
        return NULL;
    if (access(options->collector, R_OK) != 0) {
        g_set_error(error, CKE_RECORD_ERROR, CKE_RECORD_ERROR_FAILED,
                    "the collector %s is missing; build or install ckeprof again",
                    options->collector);
        return NULL;
    }
    g_autoptr(CkeListener) listener = cke_listener_new(error);
    g_autoptr(CkeRecordOutput) output = listener ? cke_record_output_create(options, error) : NULL;
    if (!output)
        return NULL;
    g_autoptr(CkeRecordResult) result = g_new0(CkeRecordResult, 1);
    result->path = g_strdup(output->name);

    g_autoptr(CkeRecording) recording =
        cke_recording_new(output->writer, options->anonymous ? NULL : g_get_host_name());
    recording->captures = cke_captures_new(output->writer, options->capture_range);
    describe(recording, options);
    Run run = {.options = options,
               .result = result,
               .output = output,
               .recording = recording,
               .listener = listener};
    bool started = start(&run, error);
    if (started) {
        cke_record_output_confirm(output);
        run.intake = cke_intake_new(recording, listener);
        follow(&run);
        finish(&run);
    }
    cke_child_clear(&run.child);
    return started ? g_steal_pointer(&result) : NULL;
}

void cke_record_result_free(CkeRecordResult *result)
{
    g_free(result->path);
    g_clear_error(&result->trace_error);
    g_free(result);
}

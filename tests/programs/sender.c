/* Sends made-up launches through the ring, so that the recorder can be tested without a driver.
 *
 * Its arguments are steps, done in order; see the table at the end. */
#include "collector/accesses/accesses.h"
#include "collector/accesses/allocations.h"
#include "collector/ring/guest.h"
#include "collector/ring/ring.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic uint64_t call_count;
static pid_t described_in;
static uint32_t kernel_name;
static uint32_t call_name;
static uint32_t stack_id;
static uint32_t captured_stack_id;

#define POOL UINT64_C(0x7f0000000000)
static long pointer_count;
static long stride; /* by which the pointers advance at each launch */

static void describe(void)
{
    if (described_in == getpid())
        return;
    described_in = getpid();
    CkeWireDevice device = {.header = {.type = CKE_WIRE_DEVICE},
                            .id = 1,
                            .identity = cke_guest_string("only"),
                            .name = cke_guest_string("Made-up device")};
    cke_guest_send(&device, sizeof device);
    CkeWireQueue queue = {.header = {.type = CKE_WIRE_QUEUE},
                          .id = 1,
                          .device = 1,
                          .name = cke_guest_string("queue 1")};
    cke_guest_send(&queue, sizeof queue);
    kernel_name = cke_guest_string("_Z4gemmPfi");
    call_name = cke_guest_string("launch");
}

static CkeWireCall send_call(void)
{
    CkeWireCall call = {.header = {.type = CKE_WIRE_CALL, .flags = CKE_WIRE_AWAITED},
                        .id = ++call_count,
                        .start_ns = cke_host_now(),
                        .name = call_name,
                        .tid = cke_guest_tid(),
                        .stack = stack_id};
    call.end_ns = call.start_ns + 10;
    cke_guest_send(&call, sizeof call);
    return call;
}

static uint32_t send_accesses(long launch)
{
    CkeAccesses accesses;
    cke_accesses_begin(&accesses);
    for (long i = 0; i < pointer_count; i++)
        cke_accesses_add_pointer(&accesses, POOL + 256 * i + stride * launch, CKE_ACCESS_UNKNOWN);
    return cke_accesses_id(&accesses);
}

static void *send_launches(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        errno = EDOM;
        CkeWireCall call = send_call();
        CkeWireOperation kernel = {
            .header = {.type = CKE_WIRE_OPERATION, .flags = CKE_WIRE_AWAITED},
            .queue = 1,
            .call = call.id,
            .start_ns = call.end_ns,
            .end_ns = call.end_ns + 20,
            .name = kernel_name,
            .accesses = send_accesses(i),
            .stack = captured_stack_id};
        cke_guest_send(&kernel, sizeof kernel);
        if (errno != EDOM)
            abort();
    }
    return NULL;
}

static void launch(long count)
{
    describe();
    send_launches(&count);
}

static void launch_from_32_threads(long count)
{
    describe();
    pthread_t threads[32];
    for (int i = 0; i < 32; i++)
        pthread_create(&threads[i], NULL, send_launches, &count);
    for (int i = 0; i < 32; i++)
        pthread_join(threads[i], NULL);
}

static void leave_unfinished(long count)
{
    describe();
    for (long i = 0; i < count; i++)
        send_call();
}

/* Reads a stack for the calls that follow, up to an empty line. Each line is a frame, the innermost
 * first: its language, its line or address, its name and its path, with tabs between them. */
static void read_stack(long is_cut)
{
    static CkeWireFrame frames[2 * CKE_WIRE_MOST_FRAMES];
    size_t count = 0;
    for (char line[8192]; fgets(line, sizeof line, stdin) && *line != '\n'; count++) {
        char *rest = line;
        uint32_t language = (uint32_t)strtoul(strsep(&rest, "\t"), NULL, 0);
        uint64_t position = strtoull(strsep(&rest, "\t"), NULL, 0);
        uint32_t name = cke_guest_string(strsep(&rest, "\t"));
        frames[count] = (CkeWireFrame){language, cke_guest_string(strsep(&rest, "\n")), name,
                                       (uint32_t)position, position};
    }
    CkeWireStack stack = {{.type = CKE_WIRE_STACK}, ++stack_id, (uint32_t)is_cut};
    cke_guest_send_with_tail(&stack, sizeof stack, frames, count * sizeof *frames);
}

/* The kernels that follow were captured with the last stack. */
static void capture(__attribute__((unused)) long unused)
{
    captured_stack_id = stack_id;
}

/* The kernels that follow get so many pointers into a new pool. */
static void set_pointers(long count)
{
    cke_allocations_add(POOL, 1 << 30, 0);
    pointer_count = count;
}

static void set_stride(long bytes)
{
    stride = bytes;
}

static void set_buffering(long buffering)
{
    CkeWireState state = {.header = {.type = CKE_WIRE_STATE}, .buffering = (uint64_t)buffering};
    cke_guest_send(&state, sizeof state);
}

static void scribble(long seed)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512] = "";
    while (maps && fgets(line, sizeof line, maps) && !strstr(line, "ckeprof-ring"))
        continue;
    if (!maps || fclose(maps) != 0 || !strstr(line, "ckeprof-ring"))
        abort();
    unsigned char *ring = (unsigned char *)strtoul(line, NULL, 16);
    unsigned state = (unsigned)seed;
    for (size_t i = 0; i < sizeof(CkeRing); i++)
        ring[i] = (unsigned char)rand_r(&state);
}

/* The children do the remaining steps. The parent waits for them, and then does so too. */
static void fork_children(long count)
{
    for (long i = 0; i < count; i++) {
        if (fork() == 0)
            return;
    }
    while (wait(NULL) > 0)
        continue;
}

static void detach(long status)
{
    int ready[2];
    char byte = 0;
    if (pipe(ready) != 0)
        abort();
    if (fork() != 0)
        _exit(read(ready[0], &byte, 1) == 1 ? (int)status : 99);
    describe();
    if (write(ready[1], &byte, 1) != 1)
        abort();
}

static void close_descriptors(long from)
{
    for (int descriptor = (int)from; descriptor < 1024; descriptor++)
        close(descriptor);
}

/* Prints the pid, and waits for a line. */
static void pause_for_test(__attribute__((unused)) long unused)
{
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (int letter = 0; letter != '\n' && letter != EOF;)
        letter = getchar();
}

static void sleep_ms(long milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
}

static void raise_signal(long number)
{
    raise((int)number);
}

static void exit_now(long status)
{
    _exit((int)status);
}

static void exec_shell(long status)
{
    char script[32];
    snprintf(script, sizeof script, "read line; exit %ld", status);
    execlp("sh", "sh", "-c", script, NULL);
}

static char **arguments;

/* Joins the arguments over the program's name, as setproctitle() does. */
static void set_title(__attribute__((unused)) long unused)
{
    for (char **argument = arguments + 1; *argument; argument++)
        (*argument)[-1] = ' ';
}

static const struct {
    const char *name;
    void (*run)(long value);
} steps[] = {
    {"launch", launch},
    {"threads", launch_from_32_threads},
    {"unfinished", leave_unfinished},
    {"stack", read_stack},
    {"captured", capture},
    {"pointers", set_pointers},
    {"stride", set_stride},
    {"buffering", set_buffering},
    {"scribble", scribble},
    {"fork", fork_children},
    {"detach", detach},
    {"close", close_descriptors},
    {"pause", pause_for_test},
    {"sleep", sleep_ms},
    {"raise", raise_signal},
    {"_exit", exit_now},
    {"exec", exec_shell},
    {"title", set_title},
};

int main(int argc, char **argv)
{
    arguments = argv;
    for (int i = 1; i < argc; i++) {
        const char *value = strchr(argv[i], '=');
        size_t step = 0;
        while (strncmp(argv[i], steps[step].name, strlen(steps[step].name)) != 0) {
            if (++step == sizeof steps / sizeof *steps)
                return 99;
        }
        steps[step].run(value ? strtol(value + 1, NULL, 10) : 0);
    }
    return 0;
}

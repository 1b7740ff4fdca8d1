/* A server that makes its queues and kernels once, and then answers each line of its input:
 *
 *   steps N   runs N steps. Each has a kernel on either of two queues, with a wait between them.
 *   stall     launches a kernel that waits for `resume`, which lets it run.
 *   any other line launches 20,000 empty kernels.
 *
 * The answer has the nanoseconds per launch, by the wall's clock and by the processors'. With
 * SERVER_PROFILES set, its queues have profiling on, as they have under any tracer. */
#include "tests/programs/opencl/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    KERNEL_NS = 500000,
    BATCH = 1000,
    BATCHES = 20,
};

typedef struct {
    Session session;
    cl_command_queue queues[2];
    cl_kernel spin;
    cl_event gate;
} Server;

static double now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* These return how many kernels they launched. */

static long run_steps(const Server *server, long steps)
{
    for (long i = 0; i < 2 * steps; i++) {
        session_launch(server->queues[i % 2], server->spin, NULL, NULL);
        CHECK(clFinish(server->queues[i % 2]));
    }
    return 2 * steps;
}

static long serve(Server *server, const char *line)
{
    if (strncmp(line, "steps ", 6) == 0)
        return run_steps(server, strtol(line + 6, NULL, 10));
    if (strcmp(line, "stall\n") == 0) {
        server->gate = clCreateUserEvent(server->session.context, NULL);
        session_launch(server->queues[0], server->spin, server->gate, NULL);
        return 1;
    }
    if (strcmp(line, "resume\n") == 0) {
        CHECK(clSetUserEventStatus(server->gate, CL_COMPLETE));
        CHECK(clFinish(server->queues[0]));
        CHECK(clReleaseEvent(server->gate));
        return 1;
    }
    for (int i = 0; i < BATCHES; i++) {
        session_launch_many(&server->session, server->queues[0], BATCH);
        CHECK(clFinish(server->queues[0]));
    }
    return (long)BATCHES * BATCH;
}

int main(void)
{
    Server server = {.session = session_open()};
    cl_command_queue_properties flags = getenv("SERVER_PROFILES") ? CL_QUEUE_PROFILING_ENABLE : 0;
    server.queues[0] = session_queue(&server.session, flags);
    server.queues[1] = session_queue(&server.session, flags);
    server.spin = session_kernel(&server.session, KERNEL_NS);
    for (char line[64]; fgets(line, sizeof line, stdin) != NULL;) {
        double start_ns = now_ns(CLOCK_MONOTONIC);
        double used_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        double launches = (double)serve(&server, line);
        printf("{\"launch_ns\": %.0f, \"processor_ns\": %.0f}\n",
               (now_ns(CLOCK_MONOTONIC) - start_ns) / launches,
               (now_ns(CLOCK_PROCESS_CPUTIME_ID) - used_ns) / launches);
        fflush(stdout);
    }
    CHECK(clReleaseKernel(server.spin));
    CHECK(clReleaseCommandQueue(server.queues[0]));
    CHECK(clReleaseCommandQueue(server.queues[1]));
    session_close(&server.session);
    return 0;
}

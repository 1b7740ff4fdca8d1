/* opencl_launches plain|events LAUNCHES [BATCH]
 *
 * Launches empty kernels on one in-order queue, finishing after each batch, and prints the
 * nanoseconds per launch and its peak memory in KiB. With `events` it also reads the start and end
 * of each kernel from a profiling event, which is the least that any tracer has to do. */
#include "tests/programs/opencl/session.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* `events` may be NULL. */
static void run_batch(cl_command_queue queue, cl_kernel kernel, long count, cl_event *events)
{
    for (long i = 0; i < count; i++)
        session_launch(queue, kernel, NULL, events != NULL ? &events[i] : NULL);
    CHECK(clFinish(queue));
    for (long i = 0; events != NULL && i < count; i++) {
        cl_ulong time = 0;
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, 8, &time, NULL));
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, 8, &time, NULL));
        CHECK(clReleaseEvent(events[i]));
    }
}

int main(int argc, char **argv)
{
    long launches = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long batch = argc > 3 ? strtol(argv[3], NULL, 10) : 1000;
    if (launches < 2 || batch < 1)
        return 2;
    bool reads_events = strcmp(argv[1], "events") == 0;
    Session session = session_open();
    cl_command_queue queue = session_queue(&session, reads_events ? CL_QUEUE_PROFILING_ENABLE : 0);
    cl_kernel nop = session_kernel(&session, 0);
    cl_event *events = reads_events ? calloc(batch, sizeof *events) : NULL;

    /* The first launch compiles, and is not timed. */
    run_batch(queue, nop, 1, events);
    double start_ns = now_ns();
    for (long left = launches - 1; left > 0; left -= batch)
        run_batch(queue, nop, left < batch ? left : batch, events);
    double launch_ns = (now_ns() - start_ns) / (double)(launches - 1);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"launch_ns\": %.0f, \"peak_kib\": %ld}\n", launch_ns, usage.ru_maxrss);
    free(events);
    return 0;
}

/* opencl_launches plain|events LAUNCHES [BATCH [BUFFERS]]
 *
 * Launches empty kernels on one in-order queue, finishing after each batch, and prints the
 * nanoseconds per launch and its peak memory in KiB. With `events` it also reads the start and end
 * of each kernel from a profiling event, which is the least that any tracer has to do.
 *
 * With BUFFERS, each launch first sets three arguments to the next three of so many buffers. */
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

static cl_mem *buffers;
static long buffer_count;

static cl_kernel make_kernel_with_buffers(const Session *session)
{
    const char *source =
        "kernel void add(global const int *a, global const int *b, global int *c) {}";
    cl_int status = CL_SUCCESS;
    buffers = calloc(buffer_count, sizeof(cl_mem));
    for (long i = 0; i < buffer_count && status == CL_SUCCESS; i++)
        buffers[i] = clCreateBuffer(session->context, 0, 64, NULL, &status);
    CHECK(status);
    cl_program program = clCreateProgramWithSource(session->context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return clCreateKernel(program, "add", NULL);
}

static void set_arguments(cl_kernel kernel)
{
    static long first;
    for (cl_uint i = 0; buffer_count > 0 && i < 3; i++)
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[(first + i) % buffer_count]));
    first++;
}

/* `events` may be NULL. */
static void run_batch(cl_command_queue queue, cl_kernel kernel, long count, cl_event *events)
{
    for (long i = 0; i < count; i++) {
        set_arguments(kernel);
        session_launch(queue, kernel, NULL, events != NULL ? &events[i] : NULL);
    }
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
    buffer_count = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
    if (launches < 2 || batch < 1)
        return 2;
    bool reads_events = strcmp(argv[1], "events") == 0;
    Session session = session_open();
    cl_command_queue queue = session_queue(&session, reads_events ? CL_QUEUE_PROFILING_ENABLE : 0);
    cl_kernel nop =
        buffer_count > 0 ? make_kernel_with_buffers(&session) : session_kernel(&session, 0);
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
    free(buffers);
    return 0;
}

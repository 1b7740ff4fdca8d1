/* What every OpenCL sample needs before and after the few lines that matter. Failures exit. */
#pragma once

#include "samples/options.h"

#include <CL/cl.h>

#define CHECK(call) sample_check((call), #call)

typedef struct {
    SampleOptions options;
    cl_device_id device;
    cl_uint compute_units;
    cl_context context;
    cl_program program;
    cl_kernel spin;
    cl_command_queue queues[SAMPLE_MAX_QUEUES];
    int queue_count;
    /* One for each of options.queues: drivers may order kernels that write to the same buffer. */
    cl_mem counters[SAMPLE_MAX_QUEUES];
    cl_uint launches;
} Sample;

void sample_check(cl_int status, const char *what);

/* The first GPU, or else the first device. */
cl_device_id sample_choose_device(void);

/* Takes that device. Kernels run for 10 ms on a GPU, and for 20 ms on a
 * processor, whose threads take longer to wake. There are 4 queues, or 2 on a small device. */
Sample sample_open(int argc, char **argv);

/* Fills sample->queues. */
void sample_create_queues(Sample *sample, int count, cl_command_queue_properties properties);

/* Enqueues and flushes a kernel that writes to counters[job]. `after` and `done` may be NULL. */
void sample_spin(Sample *sample, cl_command_queue queue, int job, size_t groups,
                 const cl_event *after, cl_event *done);

/* Waits for all queues, releases everything, and returns the exit status. */
int sample_close(Sample *sample);

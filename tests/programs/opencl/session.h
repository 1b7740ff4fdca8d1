/* What the OpenCL test programs share. Failures exit with 99. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#define CHECK(call) session_check((call), #call)

typedef struct {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_program program;
    cl_mem counter;
} Session;

void session_check(cl_int status, const char *what);

/* The first GPU, or else the first device. */
Session session_open(void);
Session session_open_on(cl_device_id device);
void session_close(const Session *session);

cl_command_queue session_queue(const Session *session, cl_command_queue_properties properties);

/* "spin", which runs for about `duration_ns`, or "nop" when that is 0. */
cl_kernel session_kernel(const Session *session, cl_ulong duration_ns);

/* Launches one work-group. `after` and `done` may be NULL. */
void session_launch(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *done);

/* Launches "nop" so often, and does not wait. */
void session_launch_many(const Session *session, cl_command_queue queue, long count);

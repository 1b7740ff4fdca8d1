#include "tests/programs/opencl/session.h"

#include "kernels/spin.h"

#include <stdio.h>
#include <stdlib.h>

void session_check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", what, status);
        exit(99);
    }
}

Session session_open(void)
{
    cl_platform_id platforms[8];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(8, platforms, &count));
    cl_device_id device = NULL;
    for (cl_uint i = 0; i < count && i < 8; i++) {
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
            return session_open_on(device);
    }
    CHECK(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    return session_open_on(device);
}

Session session_open_on(cl_device_id device)
{
    Session session = {.device = device};
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof session.platform, &session.platform,
                          NULL));
    cl_int status = CL_SUCCESS;
    session.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    const char *sources[] = {cke_spin_cl, "kernel void nop(void) {}\n"
                                          "kernel void scratch(local int *cells) { *cells = 0; }"};
    session.program = clCreateProgramWithSource(session.context, 2, sources, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(session.program, 0, NULL, "", NULL, NULL));
    session.counter = clCreateBuffer(session.context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint),
                                     &(cl_uint){0}, &status);
    CHECK(status);
    return session;
}

void session_close(const Session *session)
{
    CHECK(clReleaseMemObject(session->counter));
    CHECK(clReleaseProgram(session->program));
    CHECK(clReleaseContext(session->context));
}

cl_command_queue session_queue(const Session *session, cl_command_queue_properties properties)
{
    cl_int status = CL_SUCCESS;
    cl_command_queue queue =
        clCreateCommandQueue(session->context, session->device, properties, &status);
    CHECK(status);
    return queue;
}

cl_kernel session_kernel(const Session *session, cl_ulong duration_ns)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(session->program, duration_ns > 0 ? "spin" : "nop", &status);
    CHECK(status);
    if (duration_ns > 0) {
        CHECK(clSetKernelArg(kernel, 0, sizeof session->counter, &session->counter));
        CHECK(clSetKernelArg(kernel, 1, sizeof duration_ns, &duration_ns));
    }
    return kernel;
}

void session_launch(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *done)
{
    const size_t one = 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, after != NULL,
                                 after != NULL ? &after : NULL, done));
}

void session_launch_many(const Session *session, cl_command_queue queue, long count)
{
    cl_kernel nop = session_kernel(session, 0);
    for (long i = 0; i < count; i++)
        session_launch(queue, nop, NULL, NULL);
    CHECK(clReleaseKernel(nop));
}

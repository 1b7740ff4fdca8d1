/* The functions that opencl_queues and the collector use, for the stand-ins of a linked loader. */
#pragma once

#include "tests/programs/opencl/session.h"

#include "collector/opencl/functions.h"

typedef void(CL_CALLBACK *ContextCallback)(const char *, const void *, size_t, void *);

/* clang-format off */
/* X(the object that knows the driver, result, name, number of parameters, their types...), where
 * the parameters are named from p1, the last, backwards. */
#define FORWARDED(X) \
    X(p5, cl_int, clGetDeviceIDs, 5, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, \
      cl_uint *) \
    X(p5, cl_int, clGetPlatformInfo, 5, cl_platform_id, cl_uint, size_t, void *, size_t *) \
    X(p5, cl_int, clGetDeviceInfo, 5, cl_device_id, cl_uint, size_t, void *, size_t *) \
    X(p5, cl_int, clCreateSubDevices, 5, cl_device_id, const cl_device_partition_property *, \
      cl_uint, cl_device_id *, cl_uint *) \
    X(*p4, cl_context, clCreateContext, 6, const cl_context_properties *, cl_uint, \
      const cl_device_id *, ContextCallback, void *, cl_int *) \
    X(p1, cl_int, clReleaseContext, 1, cl_context) \
    X(p4, cl_command_queue, clCreateCommandQueue, 4, cl_context, cl_device_id, cl_bitfield, \
      cl_int *) \
    X(p5, cl_int, clGetCommandQueueInfo, 5, cl_command_queue, cl_uint, size_t, void *, size_t *) \
    X(p1, cl_int, clReleaseCommandQueue, 1, cl_command_queue) \
    X(p5, cl_mem, clCreateBuffer, 5, cl_context, cl_mem_flags, size_t, void *, cl_int *) \
    X(p1, cl_int, clReleaseMemObject, 1, cl_mem) \
    X(p5, cl_program, clCreateProgramWithSource, 5, cl_context, cl_uint, const char **, CKE_SIZES, \
      cl_int *) \
    X(p6, cl_int, clBuildProgram, 6, cl_program, cl_uint, const cl_device_id *, const char *, \
      CkeBuildCallback, void *) \
    X(p1, cl_int, clReleaseProgram, 1, cl_program) \
    X(p3, cl_kernel, clCreateKernel, 3, cl_program, const char *, cl_int *) \
    X(p4, cl_int, clSetKernelArg, 4, cl_kernel, cl_uint, size_t, const void *) \
    X(p5, cl_int, clGetKernelInfo, 5, cl_kernel, cl_uint, size_t, void *, size_t *) \
    X(p6, cl_int, clGetKernelWorkGroupInfo, 6, cl_kernel, cl_device_id, cl_uint, size_t, void *, \
      size_t *) \
    X(p1, cl_int, clReleaseKernel, 1, cl_kernel) \
    X(p9, cl_int, clEnqueueNDRangeKernel, 9, cl_command_queue, cl_kernel, cl_uint, CKE_SIZES, \
      CKE_SIZES, CKE_SIZES, cl_uint, const cl_event *, cl_event *) \
    X(p1, cl_int, clFlush, 1, cl_command_queue) \
    X(p1, cl_int, clFinish, 1, cl_command_queue) \
    X(*p1, cl_int, clWaitForEvents, 2, cl_uint, const cl_event *) \
    X(p5, cl_int, clGetEventInfo, 5, cl_event, cl_uint, size_t, void *, size_t *) \
    X(p5, cl_int, clGetEventProfilingInfo, 5, cl_event, cl_uint, size_t, void *, size_t *) \
    X(p1, cl_int, clRetainEvent, 1, cl_event) \
    X(p1, cl_int, clReleaseEvent, 1, cl_event)
/* clang-format on */

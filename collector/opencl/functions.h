/* The OpenCL functions that the collector intercepts, as rows of X(result, name, number of
 * parameters, their types...). */
#pragma once

#include "collector/opencl/driver.h"

typedef void(CL_CALLBACK *CkeBuildCallback)(cl_program, void *);
typedef void(CL_CALLBACK *CkeNativeKernel)(void *);
typedef void(CL_CALLBACK *CkeSvmFreeCallback)(cl_command_queue, cl_uint, void **, void *);

/* clang-format off */
#define CKE_SIZES const size_t *

/* A command takes its queue first, and its wait list and event after the parameters given. */
#define CKE_COMMAND(X, name, count, ...) \
    X(cl_int, name, count, cl_command_queue, __VA_ARGS__, cl_uint, const cl_event *, cl_event *)
#define CKE_MAP_COMMAND(X, name, count, ...) \
    X(void *, name, count, cl_command_queue, cl_mem, cl_bool, cl_map_flags, __VA_ARGS__, \
      cl_uint, const cl_event *, cl_event *, cl_int *)

/* Those that are only timed; see host-calls.h. */
#define CKE_OPENCL_HOST_CALLS(X) \
    X(cl_int, clBuildProgram, 6, cl_program, cl_uint, const cl_device_id *, const char *, \
      CkeBuildCallback, void *) \
    X(cl_int, clCompileProgram, 9, cl_program, cl_uint, const cl_device_id *, const char *, \
      cl_uint, const cl_program *, const char **, CkeBuildCallback, void *) \
    X(cl_program, clLinkProgram, 9, cl_context, cl_uint, const cl_device_id *, const char *, \
      cl_uint, const cl_program *, CkeBuildCallback, void *, cl_int *) \
    X(cl_mem, clCreateBuffer, 5, cl_context, cl_mem_flags, size_t, void *, cl_int *) \
    X(cl_int, clReleaseMemObject, 1, cl_mem) \
    X(cl_int, clFlush, 1, cl_command_queue)

/* Those that make a memory object, besides clCreateBuffer. */
#define CKE_OPENCL_MEMORY_MAKERS(X) \
    X(cl_mem, clCreateBufferWithProperties, 6, cl_context, const cl_mem_properties *, \
      cl_mem_flags, size_t, void *, cl_int *) \
    X(cl_mem, clCreateSubBuffer, 5, cl_mem, cl_mem_flags, cl_uint, const void *, cl_int *) \
    X(cl_mem, clCreateImage, 6, cl_context, cl_mem_flags, const cl_image_format *, \
      const cl_image_desc *, void *, cl_int *) \
    X(cl_mem, clCreateImageWithProperties, 7, cl_context, const cl_mem_properties *, cl_mem_flags, \
      const cl_image_format *, const cl_image_desc *, void *, cl_int *) \
    X(cl_mem, clCreateImage2D, 8, cl_context, cl_mem_flags, const cl_image_format *, size_t, \
      size_t, size_t, void *, cl_int *) \
    X(cl_mem, clCreateImage3D, 10, cl_context, cl_mem_flags, const cl_image_format *, size_t, \
      size_t, size_t, size_t, size_t, void *, cl_int *) \
    X(cl_mem, clCreatePipe, 6, cl_context, cl_mem_flags, cl_uint, cl_uint, \
      const cl_pipe_properties *, cl_int *) \
    X(cl_mem, clCreateFromGLBuffer, 4, cl_context, cl_mem_flags, cl_GLuint, cl_int *) \
    X(cl_mem, clCreateFromGLRenderbuffer, 4, cl_context, cl_mem_flags, cl_GLuint, cl_int *) \
    CKE_TEXTURE_MAKER(X, clCreateFromGLTexture) \
    CKE_TEXTURE_MAKER(X, clCreateFromGLTexture2D) \
    CKE_TEXTURE_MAKER(X, clCreateFromGLTexture3D)
#define CKE_TEXTURE_MAKER(X, name) \
    X(cl_mem, name, 6, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint, cl_int *)

#define CKE_OPENCL_FUNCTIONS(X) \
    CKE_OPENCL_HOST_CALLS(X) \
    CKE_OPENCL_MEMORY_MAKERS(X) \
    X(cl_int, clRetainMemObject, 1, cl_mem) \
    X(void *, clGetExtensionFunctionAddressForPlatform, 2, cl_platform_id, const char *) \
    X(cl_command_queue, clCreateCommandQueue, 4, cl_context, cl_device_id, \
      cl_command_queue_properties, cl_int *) \
    X(cl_command_queue, clCreateCommandQueueWithProperties, 4, cl_context, cl_device_id, \
      const cl_queue_properties *, cl_int *) \
    X(cl_int, clRetainCommandQueue, 1, cl_command_queue) \
    X(cl_int, clReleaseCommandQueue, 1, cl_command_queue) \
    X(cl_int, clGetCommandQueueInfo, 5, cl_command_queue, cl_uint, size_t, void *, size_t *) \
    X(cl_int, clCreateSubDevices, 5, cl_device_id, const cl_device_partition_property *, cl_uint, \
      cl_device_id *, cl_uint *) \
    X(cl_int, clRetainProgram, 1, cl_program) \
    X(cl_int, clReleaseProgram, 1, cl_program) \
    X(cl_kernel, clCreateKernel, 3, cl_program, const char *, cl_int *) \
    X(cl_int, clCreateKernelsInProgram, 4, cl_program, cl_uint, cl_kernel *, cl_uint *) \
    X(cl_kernel, clCloneKernel, 2, cl_kernel, cl_int *) \
    X(cl_int, clRetainKernel, 1, cl_kernel) \
    X(cl_int, clReleaseKernel, 1, cl_kernel) \
    X(cl_int, clSetKernelArg, 4, cl_kernel, cl_uint, size_t, const void *) \
    X(cl_int, clSetKernelArgSVMPointer, 3, cl_kernel, cl_uint, const void *) \
    X(cl_int, clSetKernelExecInfo, 4, cl_kernel, cl_uint, size_t, const void *) \
    X(void *, clSVMAlloc, 4, cl_context, cl_svm_mem_flags, size_t, cl_uint) \
    X(void, clSVMFree, 2, cl_context, void *) \
    X(cl_event, clCreateUserEvent, 2, cl_context, cl_int *) \
    X(cl_int, clSetUserEventStatus, 2, cl_event, cl_int) \
    X(cl_int, clRetainEvent, 1, cl_event) \
    X(cl_int, clReleaseEvent, 1, cl_event) \
    X(cl_int, clGetEventInfo, 5, cl_event, cl_uint, size_t, void *, size_t *) \
    X(cl_int, clGetEventProfilingInfo, 5, cl_event, cl_uint, size_t, void *, size_t *) \
    X(cl_int, clFinish, 1, cl_command_queue) \
    X(cl_int, clWaitForEvents, 2, cl_uint, const cl_event *) \
    X(cl_int, clEnqueueMarker, 2, cl_command_queue, cl_event *) \
    X(cl_int, clEnqueueBarrier, 1, cl_command_queue) \
    X(cl_int, clEnqueueWaitForEvents, 3, cl_command_queue, cl_uint, const cl_event *) \
    X(cl_int, clEnqueueMarkerWithWaitList, 4, cl_command_queue, cl_uint, const cl_event *, \
      cl_event *) \
    X(cl_int, clEnqueueBarrierWithWaitList, 4, cl_command_queue, cl_uint, const cl_event *, \
      cl_event *) \
    CKE_COMMAND(X, clEnqueueNDRangeKernel, 9, cl_kernel, cl_uint, CKE_SIZES, CKE_SIZES, CKE_SIZES) \
    CKE_COMMAND(X, clEnqueueTask, 5, cl_kernel) \
    CKE_COMMAND(X, clEnqueueNativeKernel, 10, CkeNativeKernel, void *, size_t, cl_uint, \
                const cl_mem *, const void **) \
    CKE_COMMAND(X, clEnqueueReadBuffer, 9, cl_mem, cl_bool, size_t, size_t, void *) \
    CKE_COMMAND(X, clEnqueueWriteBuffer, 9, cl_mem, cl_bool, size_t, size_t, const void *) \
    CKE_COMMAND(X, clEnqueueCopyBuffer, 9, cl_mem, cl_mem, size_t, size_t, size_t) \
    CKE_COMMAND(X, clEnqueueFillBuffer, 9, cl_mem, const void *, size_t, size_t, size_t) \
    CKE_COMMAND(X, clEnqueueReadBufferRect, 14, cl_mem, cl_bool, CKE_SIZES, CKE_SIZES, CKE_SIZES, \
                size_t, size_t, size_t, size_t, void *) \
    CKE_COMMAND(X, clEnqueueWriteBufferRect, 14, cl_mem, cl_bool, CKE_SIZES, CKE_SIZES, CKE_SIZES, \
                size_t, size_t, size_t, size_t, const void *) \
    CKE_COMMAND(X, clEnqueueCopyBufferRect, 13, cl_mem, cl_mem, CKE_SIZES, CKE_SIZES, CKE_SIZES, \
                size_t, size_t, size_t, size_t) \
    CKE_COMMAND(X, clEnqueueReadImage, 11, cl_mem, cl_bool, CKE_SIZES, CKE_SIZES, size_t, size_t, \
                void *) \
    CKE_COMMAND(X, clEnqueueWriteImage, 11, cl_mem, cl_bool, CKE_SIZES, CKE_SIZES, size_t, size_t, \
                const void *) \
    CKE_COMMAND(X, clEnqueueCopyImage, 9, cl_mem, cl_mem, CKE_SIZES, CKE_SIZES, CKE_SIZES) \
    CKE_COMMAND(X, clEnqueueCopyImageToBuffer, 9, cl_mem, cl_mem, CKE_SIZES, CKE_SIZES, size_t) \
    CKE_COMMAND(X, clEnqueueCopyBufferToImage, 9, cl_mem, cl_mem, size_t, CKE_SIZES, CKE_SIZES) \
    CKE_COMMAND(X, clEnqueueFillImage, 8, cl_mem, const void *, CKE_SIZES, CKE_SIZES) \
    CKE_MAP_COMMAND(X, clEnqueueMapBuffer, 10, size_t, size_t) \
    CKE_MAP_COMMAND(X, clEnqueueMapImage, 12, CKE_SIZES, CKE_SIZES, size_t *, size_t *) \
    CKE_COMMAND(X, clEnqueueUnmapMemObject, 6, cl_mem, void *) \
    CKE_COMMAND(X, clEnqueueMigrateMemObjects, 7, cl_uint, const cl_mem *, cl_bitfield) \
    CKE_COMMAND(X, clEnqueueSVMFree, 8, cl_uint, void **, CkeSvmFreeCallback, void *) \
    CKE_COMMAND(X, clEnqueueSVMMemcpy, 8, cl_bool, void *, const void *, size_t) \
    CKE_COMMAND(X, clEnqueueSVMMemFill, 8, void *, const void *, size_t, size_t) \
    CKE_COMMAND(X, clEnqueueSVMMap, 8, cl_bool, cl_map_flags, void *, size_t) \
    CKE_COMMAND(X, clEnqueueSVMUnmap, 5, void *) \
    CKE_COMMAND(X, clEnqueueSVMMigrateMem, 8, cl_uint, const void **, CKE_SIZES, cl_bitfield)

#define CKE_PARAMETERS_1(type) type p1
#define CKE_PARAMETERS_2(type, ...) type p2, CKE_PARAMETERS_1(__VA_ARGS__)
#define CKE_PARAMETERS_3(type, ...) type p3, CKE_PARAMETERS_2(__VA_ARGS__)
#define CKE_PARAMETERS_4(type, ...) type p4, CKE_PARAMETERS_3(__VA_ARGS__)
#define CKE_PARAMETERS_5(type, ...) type p5, CKE_PARAMETERS_4(__VA_ARGS__)
#define CKE_PARAMETERS_6(type, ...) type p6, CKE_PARAMETERS_5(__VA_ARGS__)
#define CKE_PARAMETERS_7(type, ...) type p7, CKE_PARAMETERS_6(__VA_ARGS__)
#define CKE_PARAMETERS_8(type, ...) type p8, CKE_PARAMETERS_7(__VA_ARGS__)
#define CKE_PARAMETERS_9(type, ...) type p9, CKE_PARAMETERS_8(__VA_ARGS__)
#define CKE_PARAMETERS_10(type, ...) type p10, CKE_PARAMETERS_9(__VA_ARGS__)
#define CKE_PARAMETERS_11(type, ...) type p11, CKE_PARAMETERS_10(__VA_ARGS__)
#define CKE_PARAMETERS_12(type, ...) type p12, CKE_PARAMETERS_11(__VA_ARGS__)
#define CKE_PARAMETERS_13(type, ...) type p13, CKE_PARAMETERS_12(__VA_ARGS__)
#define CKE_PARAMETERS_14(type, ...) type p14, CKE_PARAMETERS_13(__VA_ARGS__)

#define CKE_ARGUMENTS_1 p1
#define CKE_ARGUMENTS_2 p2, CKE_ARGUMENTS_1
#define CKE_ARGUMENTS_3 p3, CKE_ARGUMENTS_2
#define CKE_ARGUMENTS_4 p4, CKE_ARGUMENTS_3
#define CKE_ARGUMENTS_5 p5, CKE_ARGUMENTS_4
#define CKE_ARGUMENTS_6 p6, CKE_ARGUMENTS_5
#define CKE_ARGUMENTS_7 p7, CKE_ARGUMENTS_6
#define CKE_ARGUMENTS_8 p8, CKE_ARGUMENTS_7
#define CKE_ARGUMENTS_9 p9, CKE_ARGUMENTS_8
#define CKE_ARGUMENTS_10 p10, CKE_ARGUMENTS_9
#define CKE_ARGUMENTS_11 p11, CKE_ARGUMENTS_10
#define CKE_ARGUMENTS_12 p12, CKE_ARGUMENTS_11
#define CKE_ARGUMENTS_13 p13, CKE_ARGUMENTS_12
#define CKE_ARGUMENTS_14 p14, CKE_ARGUMENTS_13
/* clang-format on */

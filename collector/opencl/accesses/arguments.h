/* The memory that each kernel's arguments name at present.
 *
 * Each function is told of a call that the driver has accepted. */
#pragma once

#include "collector/opencl/call.h"

/* `source` is the kernel that it was cloned from, or NULL. */
void cke_arguments_create(cl_kernel handle, cl_kernel source);
void cke_arguments_retain(cl_kernel handle);
void cke_arguments_release(cl_kernel handle);

void cke_arguments_set(cl_kernel handle, cl_uint index, size_t size, const void *value);
void cke_arguments_set_pointer(cl_kernel handle, cl_uint index, const void *pointer);
void cke_arguments_set_information(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                   const void *value);

/* For CkeWireOperation.accesses, once `launch` has ended. */
uint32_t cke_arguments_accesses(cl_kernel handle, const CkeHostCall *launch);

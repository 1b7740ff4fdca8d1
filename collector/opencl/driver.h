/* The driver's own functions, which never lead back to the collector, and the collector's lock.
 *
 * Drivers run the program's callbacks on their own threads, sometimes under their own locks, and
 * callbacks may enqueue. So the driver is never called under cke_opencl_lock(). */
#pragma once

#include <CL/cl_icd.h>

/* Filled before any hook runs. */
extern cl_icd_dispatch cke_opencl_driver;

#define CKE_FUNCTION_COUNT (sizeof(cl_icd_dispatch) / sizeof(void *))

void *cke_opencl_function(const cl_icd_dispatch *table, size_t index);

/* Has a clGet*Info function read a value into `variable`, which keeps its value on failure. */
#define CKE_QUERY(function, object, name, variable)                                                \
    (cke_opencl_driver.function(object, name, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* The device that a sub-device was cut from, or the device itself. */
cl_device_id cke_query_root_device(cl_device_id device);

/* A new string, or NULL. */
char *cke_query_kernel_name(cl_kernel kernel);

/* Guards the tables of queues, events, programs, kernels and memory. */
void cke_opencl_lock(void);
void cke_opencl_unlock(void);

/* Marks a static variable that a forked child finds zeroed. The linker puts all of them side by
 * side, and hooks.c clears them at once. */
#define CKE_RESET_ON_FORK __attribute__((section("cke_reset")))

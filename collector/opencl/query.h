/* Asks the driver's clGet*Info functions. */
#pragma once

#include "collector/opencl/driver.h"

/* Reads a value of fixed size into `variable`, which keeps its value on failure. */
#define CKE_QUERY(function, object, name, variable)                                                \
    (cke_opencl_driver.function(object, name, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* The device that a sub-device was cut from, or the device itself. */
cl_device_id cke_query_root_device(cl_device_id device);

/* A new string, or NULL. */
char *cke_query_kernel_name(cl_kernel kernel);

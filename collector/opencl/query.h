/* Asks the driver's clGet*Info functions. */
#pragma once

#include "collector/opencl/driver.h"

/* Reads a value of fixed size into `variable`, which keeps its value on failure. */
#define CKE_QUERY(function, object, name, variable)                                                \
    (cke_opencl_driver.function(object, name, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* Follows the calls that decide which memory a command touches. */
#pragma once

#include <CL/cl_icd.h>

/* Unless under --light, puts hooks in the place of the functions of `driver` that make memory
 * objects, programs and kernels, count their references, and set kernel arguments. The program's
 * calls of those functions must then go through `driver`. */
void cke_opencl_watch_memory(cl_icd_dispatch *driver);

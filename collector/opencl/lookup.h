/* Reaches programs that dlopen a loader which ignores layers, as the CUDA toolkit's does. They get
 * the collector's functions in place of the loader's, and so keep the loader that they chose, under
 * whatever name or path. */
#pragma once

/* Where the collector's dlsym jumps to for the names that cke_opencl_entry() knows. */
void *cke_opencl_dlsym(void *handle, const char *name);

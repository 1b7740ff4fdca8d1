/* Gets OpenCL by dlopen and dlsym, as OpenCV does, from the library that OPENCL_LOADER names. */
#include "tests/programs/opencl/forwarded.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *find(const char *name)
{
    static void *loader;
    const char *path = getenv("OPENCL_LOADER");
    if (loader == NULL)
        loader = dlopen(path != NULL ? path : "libOpenCL.so.1", RTLD_NOW);
    void *function = loader != NULL ? dlsym(loader, name) : NULL;
    const char *error = dlerror();
    if (error != NULL) {
        fprintf(stderr, "%s\n", error);
        exit(99);
    }
    return function;
}

#define FORWARD(object, result, name, count, ...)                                                  \
    result name(CKE_PARAMETERS_##count(__VA_ARGS__))                                               \
    {                                                                                              \
        static cl_api_##name function;                                                             \
        if (function == NULL)                                                                      \
            function = find(#name);                                                                \
        return function(CKE_ARGUMENTS_##count);                                                    \
    }

FORWARD(NULL, cl_int, clGetPlatformIDs, 3, cl_uint, cl_platform_id *, cl_uint *)
FORWARDED(FORWARD)

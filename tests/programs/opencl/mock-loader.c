/* An ICD loader that ignores OPENCL_LAYERS, like the CUDA toolkit's. It loads PoCL only. */
#include "tests/programs/opencl/forwarded.h"

#include <dlfcn.h>

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    void *driver = dlopen("libpocl.so.2", RTLD_NOW);
    if (driver == NULL)
        return CL_PLATFORM_NOT_FOUND_KHR;
    void *(*find)(const char *) = dlsym(driver, "clGetExtensionFunctionAddress");
    cl_api_clGetPlatformIDs list = find("clIcdGetPlatformIDsKHR");
    return list(num_entries, platforms, num_platforms);
}

/* Every object starts with its driver's table. */
#define DISPATCH(object, result, name, count, ...)                                                 \
    result name(CKE_PARAMETERS_##count(__VA_ARGS__))                                               \
    {                                                                                              \
        if ((object) == NULL)                                                                      \
            return _Generic((result)0, cl_int : CL_INVALID_VALUE, default : NULL);                 \
        return (*(const cl_icd_dispatch **)(object))->name(CKE_ARGUMENTS_##count);                 \
    }

FORWARDED(DISPATCH)

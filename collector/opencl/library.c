#include "collector/opencl/library.h"

#include "collector/opencl/functions.h"
#include "collector/support/libraries.h"
#include "collector/support/symbols.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A library that has this function is an OpenCL library. */
#define LANDMARK "clEnqueueNDRangeKernel"

/* What the collector calls and does not intercept. */
#define QUERIES(X)                                                                                 \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clGetMemObjectInfo)                                                                          \
    X(clGetImageInfo)                                                                              \
    X(clCreateProgramWithSource)                                                                   \
    X(clGetProgramInfo)                                                                            \
    X(clGetKernelInfo)                                                                             \
    X(clGetKernelArgInfo)                                                                          \
    X(clGetKernelWorkGroupInfo)

static const cl_icd_dispatch *_Atomic bound;

static void *find(void *handle, const char *name)
{
    return cke_next_dlsym()(handle, name);
}

/* Linked programs get what the dynamic linker would have given them without the collector. */
static void *find_function(void *handle, const char *name, bool linked)
{
    void *function = linked ? find(RTLD_NEXT, name) : NULL;
    return function != NULL ? function : find(handle, name);
}

static void bind(const void *address, bool linked)
{
    void *handle = cke_library_open_at(address, RTLD_NODELETE);
    if (handle == NULL || find(handle, LANDMARK) == NULL)
        return;
    cl_icd_dispatch *table = calloc(1, sizeof *table);
    if (table == NULL)
        return;
#define FIND(name) table->name = find_function(handle, #name, linked);
#define FIND_ROW(result, name, ...) FIND(name)
    CKE_OPENCL_FUNCTIONS(FIND_ROW)
    QUERIES(FIND)
    const cl_icd_dispatch *none = NULL;
    if (!atomic_compare_exchange_strong(&bound, &none, table))
        free(table);
}

/* RTLD_NEXT does not see a loader that came with a plug-in, such as a Python extension. The list is
 * walked anew for each object because dlopen must not be called from within the walk. */
void *cke_opencl_library_search(const char *name)
{
    void *function = find(RTLD_NEXT, name);
    char path[PATH_MAX];
    for (unsigned index = 1; cke_library_open_at(function, RTLD_NODELETE) == NULL; index++) {
        if (!cke_library_find_loaded(NULL, index, path)) {
            function = NULL;
            break;
        }
        void *handle = cke_library_open_loaded(path);
        function = handle != NULL ? find(handle, name) : NULL;
        if (handle != NULL)
            dlclose(handle);
    }
    dlerror();
    return function;
}

const cl_icd_dispatch *cke_opencl_library(void)
{
    if (bound == NULL) {
        bind(cke_opencl_library_search(LANDMARK), true);
        dlerror();
    }
    return bound;
}

const cl_icd_dispatch *cke_opencl_library_at(const void *address)
{
    if (bound == NULL)
        bind(address, false);
    return bound;
}

bool cke_opencl_library_defines(const void *address, const char *name)
{
    void *handle = cke_library_open_at(address, 0);
    if (handle == NULL)
        return false;
    bool defines = cke_library_is_same(find(handle, name), address);
    dlclose(handle);
    return defines;
}

#include "collector/opencl/accesses/signatures.h"

#include "collector/opencl/accesses/parameters.h"
#include "collector/opencl/driver.h"
#include "collector/ring/guest.h"
#include "collector/support/map.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t count;
    uint8_t modes[];
} Signature;

/* Kept until its handle is built again. While it has kernels, that cannot happen. */
typedef struct {
    CkeMap signatures; /* by the string of the kernel's name */
    char options[];
} Program;

static CKE_RESET_ON_FORK CkeMap programs;

void cke_signatures_reset(cl_program program, const char *options)
{
    size_t size = strlen(options ? options : "") + 1;
    cke_opencl_lock();
    Program *known = cke_map_remove(&programs, program);
    if (known)
        cke_map_clear(&known->signatures);
    free(known);
    known = cke_map_get_or_add(&programs, program, sizeof *known + size);
    if (known && options)
        memcpy(known->options, options, size);
    cke_opencl_unlock();
}

static bool ask_driver(cl_kernel kernel, uint8_t *modes, size_t count)
{
    cl_api_clGetKernelArgInfo ask = cke_opencl_driver.clGetKernelArgInfo;
    for (cl_uint i = 0; i < count; i++) {
        cl_kernel_arg_address_qualifier space = 0;
        cl_kernel_arg_access_qualifier image = 0;
        cl_kernel_arg_type_qualifier type = 0;
        if (!ask || ask(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL) ||
            ask(kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof image, &image, NULL) ||
            ask(kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL))
            return false;
        if (image != CL_KERNEL_ARG_ACCESS_NONE)
            modes[i] = image == CL_KERNEL_ARG_ACCESS_READ_ONLY ? CKE_ACCESS_READ : CKE_ACCESS_WRITE;
        else if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL)
            modes[i] = type & CL_KERNEL_ARG_TYPE_CONST ? CKE_ACCESS_READ : CKE_ACCESS_WRITE;
        else if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
            modes[i] = CKE_ACCESS_READ;
    }
    return true;
}

static void read_source(cl_program program, const char *options, const char *name, uint8_t *modes,
                        size_t count)
{
    cl_api_clGetProgramInfo ask = cke_opencl_driver.clGetProgramInfo;
    size_t size = 0;
    if (!ask || ask(program, CL_PROGRAM_SOURCE, 0, NULL, &size) != CL_SUCCESS || size <= 1) {
        cke_guest_notice("dependencies", NULL,
                         "some OpenCL programs had no source, so buffers that their kernels only "
                         "read may count as written; "
                         "turn off the cache of binaries (PYOPENCL_NO_CACHE=1, "
                         "OPENCV_OPENCL_CACHE_ENABLE=0), or build with -cl-kernel-arg-info");
        return;
    }
    char *source = calloc(size + 1, 1);
    if (source && ask(program, CL_PROGRAM_SOURCE, size, source, NULL) == CL_SUCCESS)
        cke_parameters_read(source, options, name, modes, count);
    free(source);
}

/* Returns a copy of the program's options if the signature has still to be worked out. */
static char *recall(cl_program program, const void *key, uint8_t *modes, size_t count)
{
    cke_opencl_lock();
    const Program *known = cke_map_get(&programs, program);
    const Signature *signature = known ? cke_map_get(&known->signatures, key) : NULL;
    if (signature && signature->count == count)
        memcpy(modes, signature->modes, count);
    char *options = known && !signature ? strdup(known->options) : NULL;
    cke_opencl_unlock();
    return options;
}

static void remember(cl_program program, const void *key, const uint8_t *modes, size_t count)
{
    cke_opencl_lock();
    Program *known = cke_map_get(&programs, program);
    Signature *signature =
        known && !cke_map_get(&known->signatures, key)
            ? cke_map_get_or_add(&known->signatures, key, sizeof *signature + count)
            : NULL;
    if (signature) {
        signature->count = count;
        memcpy(signature->modes, modes, count);
    }
    cke_opencl_unlock();
}

void cke_signatures_find(cl_kernel kernel, uint8_t *modes, size_t count)
{
    memset(modes, CKE_ACCESS_UNKNOWN, count);
    cl_program program = NULL;
    char *name = cke_query_kernel_name(kernel);
    const void *key = CKE_NUMBER_KEY(cke_guest_string(name));
    char *options = key && CKE_QUERY(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM, program)
                        ? recall(program, key, modes, count)
                        : NULL;
    if (options) {
        /* A query that fails could reach the program through its context's error callback. */
        if (!strstr(options, "-cl-kernel-arg-info") || !ask_driver(kernel, modes, count))
            read_source(program, options, name, modes, count);
        remember(program, key, modes, count);
    }
    free(options);
    free(name);
}

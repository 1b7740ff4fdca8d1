#include "collector/opencl/accesses/watch.h"

#include "collector/opencl/accesses/arguments.h"
#include "collector/opencl/accesses/objects.h"
#include "collector/opencl/accesses/signatures.h"
#include "collector/opencl/functions.h"

static cl_icd_dispatch next;

#define DEFINE_MAKER(result, name, count, ...)                                                     \
    static cl_mem CL_API_CALL watch_##name(CKE_PARAMETERS_##count(__VA_ARGS__))                    \
    {                                                                                              \
        return cke_objects_add(next.name(CKE_ARGUMENTS_##count));                                  \
    }

DEFINE_MAKER(cl_mem, clCreateBuffer, 5, cl_context, cl_mem_flags, size_t, void *, cl_int *)
CKE_OPENCL_MEMORY_MAKERS(DEFINE_MAKER)

static cl_int CL_API_CALL retain_object(cl_mem object)
{
    cke_objects_retain(object);
    return next.clRetainMemObject(object);
}

static cl_int CL_API_CALL release_object(cl_mem object)
{
    cke_objects_release(object);
    return next.clReleaseMemObject(object);
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint device_count,
                                        const cl_device_id *devices, const char *options,
                                        CkeBuildCallback notify, void *data)
{
    /* First, because `notify` may launch its kernels. */
    cke_signatures_reset(program, options);
    return next.clBuildProgram(program, device_count, devices, options, notify, data);
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint device_count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           CkeBuildCallback notify, void *data, cl_int *status)
{
    cl_program program = next.clLinkProgram(context, device_count, devices, options, input_count,
                                            inputs, notify, data, status);
    if (program)
        cke_signatures_reset(program, options);
    return program;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *status)
{
    cl_kernel kernel = next.clCreateKernel(program, name, status);
    if (kernel)
        cke_arguments_create(kernel, NULL);
    return kernel;
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint capacity, cl_kernel *created,
                                         cl_uint *count)
{
    cl_uint own_count = 0;
    if (!count && created)
        count = &own_count;
    cl_int status = next.clCreateKernelsInProgram(program, capacity, created, count);
    for (cl_uint i = 0; status == CL_SUCCESS && created && i < *count && i < capacity; i++)
        cke_arguments_create(created[i], NULL);
    return status;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel source, cl_int *status)
{
    cl_kernel kernel = next.clCloneKernel(source, status);
    if (kernel)
        cke_arguments_create(kernel, source);
    return kernel;
}

static cl_int CL_API_CALL retain_kernel(cl_kernel kernel)
{
    cke_arguments_retain(kernel);
    return next.clRetainKernel(kernel);
}

static cl_int CL_API_CALL release_kernel(cl_kernel kernel)
{
    cke_arguments_release(kernel);
    return next.clReleaseKernel(kernel);
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size,
                                       const void *value)
{
    cl_int status = next.clSetKernelArg(kernel, index, size, value);
    if (status == CL_SUCCESS)
        cke_arguments_set(kernel, index, size, value);
    return status;
}

static cl_int CL_API_CALL set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    cl_int status = next.clSetKernelArgSVMPointer(kernel, index, pointer);
    if (status == CL_SUCCESS)
        cke_arguments_set_pointer(kernel, index, pointer);
    return status;
}

static cl_int CL_API_CALL set_information(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                                          const void *value)
{
    cl_int status = next.clSetKernelExecInfo(kernel, name, size, value);
    if (status == CL_SUCCESS)
        cke_arguments_set_information(kernel, name, size, value);
    return status;
}

/* An old loader lacks the newer functions. */
#define HOOK(function, hook) (driver->function = driver->function ? (hook) : NULL)
#define HOOK_MAKER(result, name, ...) HOOK(name, watch_##name);

void cke_opencl_watch_memory(cl_icd_dispatch *driver)
{
    if (!cke_settings()->buffers || !driver->clGetMemObjectInfo)
        return;
    next = *driver;
    HOOK(clCreateBuffer, watch_clCreateBuffer);
    CKE_OPENCL_MEMORY_MAKERS(HOOK_MAKER)
    HOOK(clRetainMemObject, retain_object);
    HOOK(clReleaseMemObject, release_object);
    HOOK(clBuildProgram, build_program);
    HOOK(clLinkProgram, link_program);
    HOOK(clCreateKernel, create_kernel);
    HOOK(clCreateKernelsInProgram, create_kernels);
    HOOK(clCloneKernel, clone_kernel);
    HOOK(clRetainKernel, retain_kernel);
    HOOK(clReleaseKernel, release_kernel);
    HOOK(clSetKernelArg, set_argument);
    HOOK(clSetKernelArgSVMPointer, set_pointer);
    HOOK(clSetKernelExecInfo, set_information);
}

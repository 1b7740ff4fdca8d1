/* A library for LD_PRELOAD under which the OpenCL device whose name starts with "basic" is broken.
 * BROKEN_DEVICE says how: crash, hang or refuse. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *pfn_notify)(const char *, const void *, size_t,
                                                         void *),
                           void *user_data, cl_int *errcode_ret)
{
    __typeof__(clCreateContext) *next = dlsym(RTLD_NEXT, "clCreateContext");
    const char *fault = getenv("BROKEN_DEVICE");
    char name[256] = "";
    clGetDeviceInfo(devices[0], CL_DEVICE_NAME, sizeof name, name, NULL);
    if (!fault || strncmp(name, "basic", 5) != 0)
        return next(properties, num_devices, devices, pfn_notify, user_data, errcode_ret);
    if (strcmp(fault, "crash") == 0)
        raise(SIGKILL);
    while (strcmp(fault, "hang") == 0)
        pause();
    *errcode_ret = CL_DEVICE_NOT_AVAILABLE;
    return NULL;
}

#include "collector/opencl/query.h"

#include <stdlib.h>

cl_device_id cke_query_root_device(cl_device_id device)
{
    cl_device_id parent = NULL;
    while (CKE_QUERY(clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE, parent) && parent != NULL &&
           parent != device)
        device = parent;
    return device;
}

char *cke_query_kernel_name(cl_kernel kernel)
{
    cl_api_clGetKernelInfo ask = cke_opencl_driver.clGetKernelInfo;
    size_t size = 0;
    if (ask(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *name = calloc(size + 1, 1);
    if (name != NULL)
        ask(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    return name;
}

#include "collector/opencl/sm/driver.h"

#include <stdlib.h>
#include <string.h>

enum {
    NVIDIA_VENDOR_ID = 0x10de
};

cl_icd_dispatch cke_sm_driver;

CkeProbeKind cke_sm_probe_for(cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl_device_type type = 0;
    cl_uint vendor = 0;
    char name[256] = "";
    cke_sm_driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    cke_sm_driver.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    cke_sm_driver.clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    cke_sm_driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);

    if (vendor == NVIDIA_VENDOR_ID && strcmp(name, "NVIDIA CUDA") == 0)
        return CKE_PROBE_NVIDIA;
#ifdef __x86_64__
    if ((type & CL_DEVICE_TYPE_CPU) && strcmp(name, "Portable Computing Language") == 0)
        return CKE_PROBE_POCL;
#endif
    return CKE_PROBE_NONE;
}

char *cke_sm_program_text(cl_program program, cl_program_info name)
{
    size_t size = 0;
    if (cke_sm_driver.clGetProgramInfo(program, name, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *text = calloc(size + 1, 1);
    if (text && size > 0)
        cke_sm_driver.clGetProgramInfo(program, name, size, text, NULL);
    return text;
}

size_t cke_sm_source_size(cl_program program)
{
    size_t size = 0;
    cke_sm_driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    return size;
}

char *cke_sm_program_binaries(cl_program program)
{
    enum {
        MOST_DEVICES = 64
    };
    size_t sizes[MOST_DEVICES] = {0};
    char *binaries[MOST_DEVICES] = {0};
    size_t list_bytes = 0;
    cke_sm_driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes,
                                   &list_bytes);
    size_t total = 0;
    for (size_t index = 0; index < MOST_DEVICES; index++)
        total += sizes[index];
    char *all = total > 0 ? calloc(total + 1, 1) : NULL;
    if (!all)
        return NULL;
    for (size_t index = 0, offset = 0; index < MOST_DEVICES; offset += sizes[index++])
        binaries[index] = sizes[index] > 0 ? all + offset : NULL;
    if (cke_sm_driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, list_bytes, binaries, NULL) !=
        CL_SUCCESS) {
        free(all);
        return NULL;
    }
    for (char *end = all; (end = memchr(end, '\0', total - (size_t)(end - all)));)
        *end = '\n';
    return all;
}

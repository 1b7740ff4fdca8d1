/* A libcuda.so.1 that describes two devices and kernels, and converts green contexts. */
#include "tests/programs/fake_cuda/kernel.h"

#include <cuda.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, len, "Fake GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    memset(uuid, 0xf0 + dev, sizeof *uuid);
    return CUDA_SUCCESS;
}

static CUcontext current;

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = current;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12040
CUresult cuCtxFromGreenCtx(CUcontext *pContext, CUgreenCtx hCtx)
{
    *pContext = (CUcontext)hCtx;
    return CUDA_SUCCESS;
}
#endif

/* Each limit is its own number, so that a mix-up shows. */
CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    (void)dev;
    *pi = (int)attrib;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc)
{
    *name = ((const FakeKernel *)hfunc)->name;
    if (strcmp(*name, "slow") == 0)
        usleep(50000);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize)
{
    const size_t *bytes = ((const FakeKernel *)func)->parameter_bytes;
    *paramOffset = 0;
    for (size_t i = 0; i < paramIndex; i++)
        *paramOffset += bytes[i];
    *paramSize = bytes[paramIndex];
    return *paramSize ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

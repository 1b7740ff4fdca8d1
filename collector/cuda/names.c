#include "collector/cuda/names.h"

#include "collector/ring/guest.h"

#include <stdio.h>
#include <string.h>

/* Calls that only read or set the host's own state, by how their names begin. Frameworks make
 * several for each launch. Queries that may load code, like cudaFuncGetAttributes, are kept. */
static const char *const bookkeeping[] = {
    "cuCtxFromGreenCtx",
    "cuCtxGet",
    "cuCtxPopCurrent",
    "cuCtxPushCurrent",
    "cuCtxSetCurrent",
    "cuDeviceGet",
    "cuDevicePrimaryCtxGetState",
    "cuDriverGet",
    "cuFuncGet",
    "cuGet",
    "cuGreenCtxGet",
    "cuKernelGetAttribute",
    "cuKernelGetName",
    "cuKernelGetParamInfo",
    "cuMemGetAddressRange",
    "cuPointerGet",
    "cuProfiler",
    "cuStreamGet",
    "cuStreamIsCapturing",
    "cuThreadExchangeStreamCaptureMode",
    "cudaDeviceGet",
    "cudaDriverGet",
    "cudaGetDevice",
    "cudaGetDriverEntryPoint",
    "cudaGetError",
    "cudaGetKernel",
    "cudaGetLastError",
    "cudaPeekAtLastError",
    "cudaPointerGet",
    "cudaPopCallConfiguration",
    "cudaProfiler",
    "cudaPushCallConfiguration",
    "cudaRegister",
    "cudaStreamGet",
    "cudaStreamIsCapturing",
    "cudaThreadExchangeStreamCaptureMode",
};

bool cke_cuda_call_is_bookkeeping(const char *name)
{
    for (size_t i = 0; i < sizeof bookkeeping / sizeof *bookkeeping; i++) {
        if (strncmp(name, bookkeeping[i], strlen(bookkeeping[i])) == 0)
            return true;
    }
    return false;
}

/* Its engine asks which devices are in use, to note their current streams. */
bool cke_cuda_call_hints_at_backward(const char *name)
{
    return strcmp(name, "cuDevicePrimaryCtxGetState") == 0;
}

static uint32_t name_from(const char *full)
{
    full += strspn(full, "_");
    if (cke_cuda_call_is_bookkeeping(full))
        return 0;
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(full, "_"), full);
    return cke_guest_string(name);
}

uint32_t cke_cuda_call_name(bool is_driver, uint32_t id, const char *full)
{
    /* Each plus one, so that they start as unknown. */
    static _Atomic uint32_t names[2][CKE_CUDA_MOST_CALL_IDS];
    uint32_t name = id < CKE_CUDA_MOST_CALL_IDS ? names[is_driver][id] - 1 : CKE_CUDA_NAME_UNKNOWN;
    if (name == CKE_CUDA_NAME_UNKNOWN && full) {
        name = name_from(full);
        if (id < CKE_CUDA_MOST_CALL_IDS)
            names[is_driver][id] = name + 1;
    }
    return name;
}

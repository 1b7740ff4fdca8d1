#include "collector/cuda/uses.h"

#include "collector/accesses/allocations.h"
#include "collector/cuda/arguments.h"
#include "collector/cuda/uploads.h"
#include "collector/ring/settings.h"
#include "collector/support/libraries.h"

#include <cupti.h>
#include <dlfcn.h>
#include <string.h>

typedef struct {
    const CkeCudaUse *use;
    const void *parameters;
    const char *kernel_name;
    CkeAccesses *accesses;
} Call;

/* Calls that share a function begin with the same parameters as the one whose struct it reads. */
struct CkeCudaUse {
    const char *name; /* without _ptsz or _ptds */
    void (*follow)(const Call *call);
    enum {
        ALLOCATES,
        RELEASES,
        OPERATES
    } role;
    uint32_t detail; /* CkeBufferFlags, the ends of a copy, or the bytes of a fill's element */
};

enum {
    TO_DEVICE = 1 << 0,
    FROM_DEVICE = 1 << 1,
};

static void allocate(const Call *call)
{
    const cuMemAlloc_v2_params *p = call->parameters;
    if (p->dptr)
        cke_allocations_add(*p->dptr, p->bytesize, call->use->detail);
}

static void allocate_rows(const Call *call)
{
    const cuMemAllocPitch_v2_params *p = call->parameters;
    cke_allocations_add(*p->dptr, *p->pPitch * p->Height, 0);
}

static void allocate_in_graph(const Call *call)
{
    const cuGraphAddMemAllocNode_params *p = call->parameters;
    cke_allocations_add(p->nodeParams->dptr, p->nodeParams->bytesize, 0);
}

static void pin(const Call *call)
{
    const cuMemHostRegister_v2_params *p = call->parameters;
    cke_allocations_add((uintptr_t)p->p, p->bytesize, CKE_BUFFER_HOST);
}

/* Memory of another process or another API, whose size the call does not give. */
static void open_shared(const Call *call)
{
    void *driver = cke_library_open_loaded(CKE_CUDA_DRIVER);
    __typeof__(cuMemGetAddressRange) *ask =
        driver ? dlsym(driver, "cuMemGetAddressRange_v2") : NULL;
    const CUdeviceptr *opened = *(CUdeviceptr *const *)call->parameters;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    if (ask && opened && ask(&base, &bytes, *opened) == CUDA_SUCCESS)
        cke_allocations_add(base, bytes, 0);
}

/* Both kinds of texture over ordinary memory begin with its address. */
static void make_texture(const Call *call)
{
    const CUDA_RESOURCE_DESC *p = ((const cuTexObjectCreate_params *)call->parameters)->pResDesc;
    if (p->resType == CU_RESOURCE_TYPE_LINEAR || p->resType == CU_RESOURCE_TYPE_PITCH2D)
        cke_allocations_alias(p->res.linear.devPtr);
}

/* The driver will refuse a pointer into the middle of an allocation. */
static void release(const Call *call)
{
    const cuMemFree_v2_params *p = call->parameters;
    CkeAllocation found;
    if (cke_allocations_find(p->dptr, &found) && found.address == p->dptr)
        cke_allocations_remove(p->dptr);
}

static void unload(const Call *call)
{
    (void)call;
    cke_cuda_arguments_forget_kernels();
}

/* Device memory that is in no allocation is a variable's, which kernels use by name, unseen. */
static void add_end(const Call *call, uint64_t address, uint64_t bytes, bool is_on_device,
                    CkeAccessMode mode)
{
    CkeAllocation found;
    if (is_on_device && !cke_allocations_find(address, &found))
        call->accesses->is_partial = true;
    else
        cke_accesses_add_range(call->accesses, address, bytes, mode);
}

static void add_copy(const Call *call, uint64_t target, uint64_t source, uint64_t bytes)
{
    cke_cuda_upload_inspect(target, source, bytes);
    add_end(call, target, bytes, call->use->detail & TO_DEVICE, CKE_ACCESS_WRITE);
    add_end(call, source, bytes, call->use->detail & FROM_DEVICE, CKE_ACCESS_READ);
}

static void copy(const Call *call)
{
    const cuMemcpy_params *p = call->parameters;
    add_copy(call, p->dst, p->src, p->ByteCount);
}

static void copy_to_peer(const Call *call)
{
    const cuMemcpyPeer_params *p = call->parameters;
    add_copy(call, p->dstDevice, p->srcDevice, p->ByteCount);
}

/* The start of cuMemcpyBatchAsync_params, which toolkits before 12.8 lack. */
typedef struct {
    const CUdeviceptr *targets;
    const CUdeviceptr *sources;
    const size_t *bytes;
    size_t count;
} Batch;

static void copy_batch(const Call *call)
{
    const Batch *p = call->parameters;
    for (size_t i = 0; i < p->count && !call->accesses->is_partial; i++)
        add_copy(call, p->targets[i], p->sources[i], p->bytes[i]);
}

/* One end of a copy of rows. The gaps between them count as touched. */
typedef struct {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t pitch;
    size_t first_byte; /* of a row */
    size_t first_row;
} Rows;

#define ROWS(p, end, row)                                                                          \
    (Rows)                                                                                         \
    {                                                                                              \
        (p)->end##MemoryType, (p)->end##Host, (p)->end##Device, (p)->end##Pitch,                   \
            (p)->end##XInBytes, (row)                                                              \
    }

static void add_rows(const Call *call, Rows rows, size_t count, size_t width, CkeAccessMode mode)
{
    uint64_t base = rows.type == CU_MEMORYTYPE_HOST ? (uintptr_t)rows.host : rows.device;
    if (rows.type == CU_MEMORYTYPE_ARRAY)
        call->accesses->is_partial = true;
    else if (count > 0)
        add_end(call, base + rows.first_row * rows.pitch + rows.first_byte,
                (count - 1) * rows.pitch + width, rows.type == CU_MEMORYTYPE_DEVICE, mode);
}

static void copy_2d(const Call *call)
{
    const CUDA_MEMCPY2D *p = *(const CUDA_MEMCPY2D *const *)call->parameters;
    add_rows(call, ROWS(p, dst, p->dstY), p->Height, p->WidthInBytes, CKE_ACCESS_WRITE);
    add_rows(call, ROWS(p, src, p->srcY), p->Height, p->WidthInBytes, CKE_ACCESS_READ);
}

static void add_3d(const Call *call, const CUDA_MEMCPY3D *p)
{
    if (p->Depth == 0)
        return;
    add_rows(call, ROWS(p, dst, p->dstZ * p->dstHeight + p->dstY),
             (p->Depth - 1) * p->dstHeight + p->Height, p->WidthInBytes, CKE_ACCESS_WRITE);
    add_rows(call, ROWS(p, src, p->srcZ * p->srcHeight + p->srcY),
             (p->Depth - 1) * p->srcHeight + p->Height, p->WidthInBytes, CKE_ACCESS_READ);
}

/* CUDA_MEMCPY3D_PEER has its contexts where this has reserved fields. */
static void copy_3d(const Call *call)
{
    add_3d(call, *(const CUDA_MEMCPY3D *const *)call->parameters);
}

static void copy_in_graph(const Call *call)
{
    add_3d(call, ((const cuGraphAddMemcpyNode_params *)call->parameters)->copyParams);
}

static void add_fill(const Call *call, CUdeviceptr start, size_t pitch, size_t count, size_t width)
{
    Rows rows = {.type = CU_MEMORYTYPE_DEVICE, .device = start, .pitch = pitch};
    add_rows(call, rows, count, width, CKE_ACCESS_WRITE);
}

static void fill(const Call *call)
{
    const cuMemsetD32_v2_params *p = call->parameters;
    add_fill(call, p->dstDevice, 0, 1, p->N * call->use->detail);
}

static void fill_2d(const Call *call)
{
    const cuMemsetD2D32_v2_params *p = call->parameters;
    add_fill(call, p->dstDevice, p->dstPitch, p->Height, p->Width * call->use->detail);
}

static void fill_in_graph(const Call *call)
{
    const CUDA_MEMSET_NODE_PARAMS *p =
        ((const cuGraphAddMemsetNode_params *)call->parameters)->memsetParams;
    add_fill(call, p->dst, p->pitch, p->height, p->width * p->elementSize);
}

static void add_launch(const Call *call, void *kernel, void **each, void **extra)
{
    CkeCudaArguments arguments = {kernel, call->kernel_name, each, extra};
    cke_cuda_arguments_read(&arguments, call->accesses);
}

static void launch(const Call *call)
{
    const cuLaunchKernel_params *p = call->parameters;
    add_launch(call, p->f, p->kernelParams, p->extra);
}

static void launch_extended(const Call *call)
{
    const cuLaunchKernelEx_params *p = call->parameters;
    add_launch(call, p->f, p->kernelParams, p->extra);
}

static void launch_cooperative(const Call *call)
{
    const cuLaunchCooperativeKernel_params *p = call->parameters;
    add_launch(call, p->f, p->kernelParams, NULL);
}

static void launch_in_graph(const Call *call)
{
    const CUDA_KERNEL_NODE_PARAMS *p =
        ((const cuGraphAddKernelNode_v2_params *)call->parameters)->nodeParams;
    CkeCudaArguments arguments = {p->func ? (void *)p->func : (void *)p->kern, NULL,
                                  p->kernelParams, p->extra};
    cke_cuda_arguments_read(&arguments, call->accesses);
}

/* A reservation of addresses is one allocation, because a buffer may span its mappings. */
static const CkeCudaUse uses[] = {
    {"cuMemAlloc_v2", allocate, ALLOCATES},
    {"cuMemAllocAsync", allocate, ALLOCATES},
    {"cuMemAllocFromPoolAsync", allocate, ALLOCATES},
    {"cuMemAddressReserve", allocate, ALLOCATES},
    {"cuMemAllocManaged", allocate, ALLOCATES, CKE_BUFFER_MANAGED},
    {"cuMemAllocHost_v2", allocate, ALLOCATES, CKE_BUFFER_HOST},
    {"cuMemHostAlloc", allocate, ALLOCATES, CKE_BUFFER_HOST},
    {"cuMemHostAlloc_v2", allocate, ALLOCATES, CKE_BUFFER_HOST},
    {"cuMemAllocPitch_v2", allocate_rows, ALLOCATES},
    {"cuGraphAddMemAllocNode", allocate_in_graph, ALLOCATES},
    {"cuMemHostRegister_v2", pin, ALLOCATES},
    {"cuIpcOpenMemHandle", open_shared, ALLOCATES},
    {"cuIpcOpenMemHandle_v2", open_shared, ALLOCATES},
    {"cuMemPoolImportPointer", open_shared, ALLOCATES},
    {"cuExternalMemoryGetMappedBuffer", open_shared, ALLOCATES},
    {"cuGraphicsResourceGetMappedPointer_v2", open_shared, ALLOCATES},
    {"cuTexObjectCreate", make_texture, ALLOCATES},

    {"cuMemFree_v2", release, RELEASES},
    {"cuMemFreeAsync", release, RELEASES},
    {"cuMemAddressFree", release, RELEASES},
    {"cuMemFreeHost", release, RELEASES},
    {"cuMemHostUnregister", release, RELEASES},
    {"cuIpcCloseMemHandle", release, RELEASES},
    {"cuModuleUnload", unload, RELEASES},
    {"cuLibraryUnload", unload, RELEASES},
    {"cuCtxDestroy_v2", unload, RELEASES},
    {"cuDevicePrimaryCtxRelease", unload, RELEASES},
    {"cuDevicePrimaryCtxRelease_v2", unload, RELEASES},
    {"cuDevicePrimaryCtxReset", unload, RELEASES},
    {"cuDevicePrimaryCtxReset_v2", unload, RELEASES},

    {"cuLaunchKernel", launch, OPERATES},
    {"cuLaunchKernelEx", launch_extended, OPERATES},
    {"cuLaunchCooperativeKernel", launch_cooperative, OPERATES},
    {"cuGraphAddKernelNode_v2", launch_in_graph, OPERATES},
    {"cuMemcpy", copy, OPERATES},
    {"cuMemcpyAsync", copy, OPERATES},
    {"cuMemcpyHtoD_v2", copy, OPERATES, TO_DEVICE},
    {"cuMemcpyHtoDAsync_v2", copy, OPERATES, TO_DEVICE},
    {"cuMemcpyDtoH_v2", copy, OPERATES, FROM_DEVICE},
    {"cuMemcpyDtoHAsync_v2", copy, OPERATES, FROM_DEVICE},
    {"cuMemcpyDtoD_v2", copy, OPERATES, TO_DEVICE | FROM_DEVICE},
    {"cuMemcpyDtoDAsync_v2", copy, OPERATES, TO_DEVICE | FROM_DEVICE},
    {"cuMemcpyPeer", copy_to_peer, OPERATES, TO_DEVICE | FROM_DEVICE},
    {"cuMemcpyPeerAsync", copy_to_peer, OPERATES, TO_DEVICE | FROM_DEVICE},
    {"cuMemcpyBatchAsync", copy_batch, OPERATES},
    {"cuMemcpyBatchAsync_v2", copy_batch, OPERATES},
    {"cuMemcpy2D_v2", copy_2d, OPERATES},
    {"cuMemcpy2DUnaligned_v2", copy_2d, OPERATES},
    {"cuMemcpy2DAsync_v2", copy_2d, OPERATES},
    {"cuMemcpy3D_v2", copy_3d, OPERATES},
    {"cuMemcpy3DAsync_v2", copy_3d, OPERATES},
    {"cuMemcpy3DPeer", copy_3d, OPERATES},
    {"cuMemcpy3DPeerAsync", copy_3d, OPERATES},
    {"cuGraphAddMemcpyNode", copy_in_graph, OPERATES},
    {"cuMemsetD8_v2", fill, OPERATES, 1},
    {"cuMemsetD8Async", fill, OPERATES, 1},
    {"cuMemsetD16_v2", fill, OPERATES, 2},
    {"cuMemsetD16Async", fill, OPERATES, 2},
    {"cuMemsetD32_v2", fill, OPERATES, 4},
    {"cuMemsetD32Async", fill, OPERATES, 4},
    {"cuMemsetD2D8_v2", fill_2d, OPERATES, 1},
    {"cuMemsetD2D8Async", fill_2d, OPERATES, 1},
    {"cuMemsetD2D16_v2", fill_2d, OPERATES, 2},
    {"cuMemsetD2D16Async", fill_2d, OPERATES, 2},
    {"cuMemsetD2D32_v2", fill_2d, OPERATES, 4},
    {"cuMemsetD2D32Async", fill_2d, OPERATES, 4},
    {"cuGraphAddMemsetNode", fill_in_graph, OPERATES},
};

const CkeCudaUse *cke_cuda_use_find(const char *driver_call)
{
    const char *suffix = strstr(driver_call, "_pt");
    size_t length = suffix ? (size_t)(suffix - driver_call) : strlen(driver_call);
    for (size_t i = 0; cke_settings()->buffers && i < CKE_COUNT(uses); i++) {
        if (strncmp(uses[i].name, driver_call, length) == 0 && !uses[i].name[length])
            return &uses[i];
    }
    return NULL;
}

bool cke_cuda_use_is_operation(const CkeCudaUse *use)
{
    return use->role == OPERATES;
}

/* Before a release returns, another thread may be given the same address or handle. */
void cke_cuda_use_enter(const CkeCudaUse *use, const void *parameters)
{
    if (use->role == RELEASES && parameters)
        use->follow(&(Call){use, parameters});
}

uint32_t cke_cuda_use_leave(const CkeCudaUse *use, const void *parameters, const char *kernel_name)
{
    if (use->role == RELEASES || !parameters)
        return 0;
    CkeAccesses accesses;
    cke_accesses_begin(&accesses);
    use->follow(&(Call){use, parameters, kernel_name, &accesses});
    return cke_accesses_id(&accesses);
}

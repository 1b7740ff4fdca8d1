/* Steps that give buffers to kernels. The allocation of N KiB is at the address AT(N). */
#include "tests/programs/cuda_feed/feed.h"
#include "tests/programs/fake_cuda/kernel.h"

#define AT(kib) ((CUdeviceptr)(kib) << 32)
#define NODE(graph, index) ((uint64_t)(graph) << 32 | (index))

/* pass(const float *, float *) */
static const FakeKernel pass = {"_Z4passPKfPf", {8, 8}};

static uint32_t correlation;

static void call(const char *name, const void *parameters, CUresult result)
{
    void (*tell)(const char *, const void *, uint32_t, CUresult) = fake("fake_cupti_call");
    tell(name, parameters, ++correlation, result);
}

static void allocate(void)
{
    for (size_t kib = 1; kib <= 3; kib++)
        call("cuMemAlloc_v2", &(cuMemAlloc_v2_params){&(CUdeviceptr){AT(kib)}, kib * 1024},
             CUDA_SUCCESS);
}

static void call_launch(const FakeKernel *kernel, void **each, void **extra, CUresult result)
{
    cuLaunchKernel_params parameters = {(CUfunction)kernel, .kernelParams = each, .extra = extra};
    call("cuLaunchKernel", &parameters, result);
}

static void launch(const FakeKernel *kernel, void **each, void **extra)
{
    call_launch(kernel, each, extra, CUDA_SUCCESS);
    add_launch(correlation, BLOCKING, correlation * UINT64_C(100), correlation * 100 + 50);
}

/* Its frame is realigned and of no fixed size, as some of cuBLAS's are. */
__attribute__((noinline)) static void launch_pass(CUdeviceptr in, CUdeviceptr out)
{
    _Alignas(64) void *each[] = {&in, &out};
    volatile char *scratch = __builtin_alloca(1 + (in & 1));
    *scratch = 0;
    launch(&pass, each, NULL);
}

static void arguments(void)
{
    static const FakeKernel by_value = {"_Z8by_valuei5Views", {4, 32}};
    launch_pass(AT(1), AT(2) + 16);
    launch(&by_value, (void *[]){&(int){7}, (uint64_t[]){5, AT(3), AT(3) + 3072, AT(1) + 8}}, NULL);
    launch_pass(AT(1), AT(4));
    launch(&pass, NULL,
           (void *[]){CU_LAUNCH_PARAM_BUFFER_SIZE, &(size_t){16}, CU_LAUNCH_PARAM_BUFFER_POINTER,
                      (CUdeviceptr[]){AT(2), AT(3)}, CU_LAUNCH_PARAM_END});
    call("cuMemFree_v2", &(CUdeviceptr){AT(1) + 8}, CUDA_ERROR_INVALID_VALUE);
    launch_pass(AT(1), 0);
    call("cuMemFree_v2", &(CUdeviceptr){AT(1)}, CUDA_SUCCESS);
    launch_pass(AT(1), AT(2));
}

static void upload(CUdeviceptr target, const void *source, size_t bytes)
{
    call("cuMemcpyHtoD_v2", &(cuMemcpyHtoD_v2_params){target, source, bytes}, CUDA_SUCCESS);
}

static void pass_each(void)
{
    for (size_t kib = 1; kib <= 3; kib++)
        launch_pass(AT(kib), AT(kib) + 512);
}

/* AT(4) is in no allocation. As a source, it stands for a variable, which the host cannot read. */
static void upload_numbers(void)
{
    upload(AT(1), (uint64_t[]){7, AT(4), AT(2)}, 23);
    upload(AT(2), (const void *)AT(4), 64);
}

static void upload_struct(void)
{
    upload(AT(1) + 64, (uint64_t[]){7, AT(2) + 8}, 16);
}

static void upload_to_variable(void)
{
    upload(AT(4), (uint64_t[]){7, AT(2) + 8}, 16);
}

static void make_textures(void)
{
    CUDA_RESOURCE_DESC rows = {CU_RESOURCE_TYPE_PITCH2D, .res.pitch2D.devPtr = AT(3)};
    CUDA_RESOURCE_DESC array = {CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = (CUarray)AT(1)};
    call("cuTexObjectCreate", &(cuTexObjectCreate_params){.pResDesc = &rows}, CUDA_SUCCESS);
    call("cuTexObjectCreate", &(cuTexObjectCreate_params){.pResDesc = &array}, CUDA_SUCCESS);
}

/* The driver takes 50 ms to describe this kernel. */
static void slow_kernel(void)
{
    static const FakeKernel slow = {"slow"};
    launch(&slow, NULL, NULL);
    launch(&slow, NULL, NULL);
}

/* Each would crash a collector that followed the pointer 8. */
static void bad_pointers(void)
{
    static FakeKernel reused = {"same", {8, 8}};
    CUdeviceptr buffer = AT(2);
    call_launch((FakeKernel *)8, (void **)8, NULL, CUDA_ERROR_INVALID_HANDLE);
    launch(&reused, (void *[]){&buffer, &buffer}, NULL);
    call("cuModuleUnload", &(CUmodule){NULL}, CUDA_SUCCESS);
    reused = (FakeKernel){"same", {8}};
    launch(&reused, (void *[]){&buffer, (void *)8}, NULL);
    reused = (FakeKernel){"another"};
    launch(&reused, (void **)8, NULL);
}

/* Graph 1 is captured, and has the executable graphs 2 and 3. */
static void capture_graph(void)
{
    void (*capture)(uint64_t) = fake("fake_cupti_capture");
    void (*clone)(uint64_t, uint64_t) = fake("fake_cupti_clone");
    capture(NODE(1, 0));
    call_launch(&pass, (void *[]){&(CUdeviceptr){AT(1)}, &(CUdeviceptr){AT(2)}}, NULL,
                CUDA_SUCCESS);
    capture(NODE(1, 1));
    call("cuMemcpyDtoDAsync_v2", &(cuMemcpyDtoDAsync_v2_params){AT(3), AT(2) + 4, 100},
         CUDA_SUCCESS);
    for (uint32_t graph = 2; graph <= 3; graph++) {
        clone(NODE(graph, 0), NODE(1, 0));
        clone(NODE(graph, 1), NODE(1, 1));
    }
}

static void replay_graphs(void)
{
    call("cuGraphExecUpdate_v2", &(uintptr_t){3}, CUDA_SUCCESS);
    for (uint32_t graph = 2; graph <= 3; graph++) {
        add_node(++correlation, NODE(graph, 0));
        add_node(++correlation, NODE(graph, 1));
    }
}

const Step launch_steps[] = {
    STEP(allocate),      STEP(arguments),          STEP(pass_each),     STEP(upload_numbers),
    STEP(upload_struct), STEP(upload_to_variable), STEP(make_textures), STEP(slow_kernel),
    STEP(bad_pointers),  STEP(capture_graph),      STEP(replay_graphs), {0},
};

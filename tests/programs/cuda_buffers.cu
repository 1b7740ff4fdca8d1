/* Gives buffers to kernels and transfers in every way, and prints a checksum. The sizes of the
 * allocations are all different, so that a test can tell them apart. A line that a test looks for
 * ends with its label. */
#include "tests/programs/cuda_program.cuh"

#include <cuda.h>
#include <thread>

constexpr int N = 256;

struct Views {
    int count;
    const float *in;
    double factor;
    float *out;
};

__device__ float variable[N];

__global__ void twice(const float *__restrict__ in, float *__restrict__ out)
{
    out[threadIdx.x] = 2 * in[threadIdx.x] + 1;
}

template <typename T, int Step> __global__ void shifted(T scale, const T *in, T *const out)
{
    out[threadIdx.x] = scale * in[threadIdx.x] + Step;
}

__global__ void in_struct(Views views)
{
    views.out[threadIdx.x] = views.in[threadIdx.x] * views.factor;
}

__global__ void indirect(float *const *rows)
{
    rows[0][threadIdx.x] += 1;
}

extern "C" __global__ void unmangled(const float *in, float *out)
{
    out[threadIdx.x] = in[threadIdx.x] + 3;
}

__global__ void through(const Views *views, float *out)
{
    out[threadIdx.x] = views->in[threadIdx.x];
}

__global__ void sample(cudaTextureObject_t texture, float *out)
{
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}

__global__ void keep(const float *in)
{
    variable[threadIdx.x] = in[threadIdx.x];
}

__device__ const float *stored;

__global__ void bare(int)
{
}

/* Its size in KiB is its name in the tests. */
static float *allocate(int kib)
{
    float *memory;
    CHECK(cudaMalloc(&memory, kib * 1024));
    CHECK(cudaMemset(memory, 0, kib * 1024));
    CHECK(cudaDeviceSynchronize());
    return memory;
}

static void print_sum(const float *memory)
{
    std::vector<float> values(N);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(values.data(), memory, N * sizeof(float), cudaMemcpyDeviceToHost));
    double sum = 0;
    for (float value : values)
        sum += value;
    printf("%g\n", sum);
}

static void parameters(int)
{
    float *a = allocate(2), *b = allocate(3), *symbol;
    float **rows = reinterpret_cast<float **>(allocate(4));
    CHECK(cudaMemcpy(rows, &b, sizeof b, cudaMemcpyHostToDevice));
    CHECK(cudaGetSymbolAddress(reinterpret_cast<void **>(&symbol), variable));
    twice<<<1, N>>>(a, b + N);
    shifted<float, 2><<<1, N>>>(2, b + N, a);
    Views views;
    memset(&views, 0, sizeof views);
    views.in = a;
    views.factor = 3;
    views.out = b;
    in_struct<<<1, N>>>(views);
    indirect<<<1, N>>>(rows);
    unmangled<<<1, N>>>(b, a);
    bare<<<1, 1>>>(1);
    twice<<<1, N>>>(a, symbol);
    print_sum(a);
}

static void aliases(int)
{
    float *a = allocate(2), *b = allocate(3), *c = allocate(4), *d = allocate(5), *symbol;
    Views views = {N, a}, *described = reinterpret_cast<Views *>(allocate(6));
    CHECK(cudaMemcpy(described, &views, sizeof views, cudaMemcpyDefault));
    through<<<1, N>>>(described, b);

    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {c, cudaCreateChannelDesc<float>(), N * sizeof *c};
    cudaTextureDesc reading = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
    twice<<<1, N>>>(b, c);
    sample<<<1, N>>>(texture, a);

    CHECK(cudaMemcpyToSymbol(stored, &d, sizeof d));
    twice<<<1, N>>>(a, d);
    keep<<<1, N>>>(a);
    CHECK(cudaGetSymbolAddress(reinterpret_cast<void **>(&symbol), variable));
    CHECK(cudaMemcpy(a, symbol, N * sizeof *a, cudaMemcpyDefault));
    twice<<<1, N>>>(a, b);
    print_sum(b);
}

static void memories(int)
{
    float *a = allocate(2), *managed, *pinned, *pooled, *pitched;
    size_t pitch;
    CHECK(cudaMallocManaged(&managed, 5 * 1024));
    CHECK(cudaMallocHost(&pinned, 6 * 1024));
    CHECK(cudaMallocAsync(&pooled, 7 * 1024, 0));
    CHECK(cudaMallocPitch(&pitched, &pitch, 1024, 8));
    twice<<<1, N>>>(a, managed);
    cudaLaunchConfig_t configuration = {1, N};
    CHECK(cudaLaunchKernelEx(&configuration, twice, managed, pinned));
    void *arguments[] = {&pinned, &pooled};
    CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(twice), 1, N, arguments));
    twice<<<1, N>>>(pooled, pitched);
    CHECK(cudaFree(a));
    a = allocate(2);
    twice<<<1, N>>>(pitched, a);
    print_sum(a);
}

static void transfers(int)
{
    float *a = allocate(2), *b = allocate(3), *pinned;
    CHECK(cudaMallocHost(&pinned, 6 * 1024));
    memset(pinned, 0, 6 * 1024);
    CHECK(cudaMemcpyAsync(a + 1, pinned + 2, 100, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyAsync(b, a + 4, 200, cudaMemcpyDefault));
    CHECK(cudaMemsetAsync(b + 8, 0, 300));
    CHECK(cudaMemcpy2DAsync(pinned, 512, b, 256, 100, 4, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpyToSymbol(variable, pinned, 500));
    print_sum(b);
}

static void replay(cudaGraphExec_t graph, cudaStream_t stream)
{
    CHECK(cudaGraphLaunch(graph, stream)); /* replay */
    CHECK(cudaStreamSynchronize(stream));
}

/* With a count, the first kernel's arguments are changed before the last replay. */
static void graph(int changes)
{
    float *a = allocate(2), *b = allocate(3), *c = allocate(4);
    cudaStream_t stream = create_streams(1)[0];
    cudaGraph_t captured;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    twice<<<1, N, 0, stream>>>(a, b);                /* first node */
    shifted<float, 2><<<1, N, 0, stream>>>(2, b, c); /* second node */
    CHECK(cudaMemcpyAsync(a, c, 1024, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaStreamEndCapture(stream, &captured));

    cudaGraphNode_t nodes[3], added;
    size_t count = 3;
    CHECK(cudaGraphGetNodes(captured, nodes, &count));
    void *arguments[] = {&a, &c};
    cudaKernelNodeParams kernel = {reinterpret_cast<void *>(unmangled), 1, N, 0, arguments};
    CHECK(cudaGraphAddKernelNode(&added, captured, nodes, count, &kernel)); /* added node */
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, captured));
    replay(executable, stream);
    if (changes) {
        kernel.func = reinterpret_cast<void *>(twice);
        CHECK(cudaGraphExecKernelNodeSetParams(executable, nodes[0], &kernel));
    }
    CHECK(cudaGraphDestroy(captured));
    replay(executable, stream);
    CHECK(cudaGraphExecDestroy(executable));
    print_sum(c);
}

static void threads(int launches)
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++) {
        workers.emplace_back([=] {
            float *own = allocate(2 + i);
            for (int launch = 0; launch < launches; launch++)
                twice<<<1, N, 0, cudaStreamPerThread>>>(own, own + N); /* in a thread */
            CHECK(cudaStreamSynchronize(cudaStreamPerThread));
            CHECK(cudaFree(own));
        });
    }
    for (std::thread &worker : workers)
        worker.join();
}

/* Kernels of one name and different parameters, likely under one handle. The last has its arguments
 * packed. */
static void reload(int)
{
    float *a = allocate(2), *b = allocate(3);
    for (int round = 0; round < 3; round++) {
        char source[200];
        snprintf(source, sizeof source,
                 ".version 7.0\n.target sm_70\n.address_size 64\n"
                 ".visible .entry again(.param .u64 a%s) { ret; }",
                 round == 1 ? "" : ", .param .u64 b");
        CUmodule module;
        CUfunction function;
        CHECK(DRIVER(cuModuleLoadData)(&module, source));
        CHECK(DRIVER(cuModuleGetFunction)(&function, module, "again"));
        void *each[] = {&a, round == 1 ? reinterpret_cast<void *>(8) : &b};
        float *packed[] = {a, b};
        size_t bytes = sizeof packed;
        void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                         &bytes, CU_LAUNCH_PARAM_END};
        CHECK(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, nullptr,
                                     round == 2 ? nullptr : each, round == 2 ? extra : nullptr));
        CHECK(cudaDeviceSynchronize());
        CHECK(DRIVER(cuModuleUnload)(module));
    }
    print_sum(a);
}

static void stubs(int)
{
    float *a = allocate(2);
    twice<<<1, N>>>(a, a + N);                /* stub 1 */
    bare<<<1, 1>>>(1);                        /* stub 2 */
    shifted<float, 2><<<1, N>>>(2, a, a + N); /* stub 3 */
    unmangled<<<1, N>>>(a + N, a);            /* stub 4 */
    print_sum(a);
}

static void calls(int)
{
    float *memory, value;
    CHECK(cudaMalloc(&memory, 4096));                                 /* cudaMalloc */
    CHECK(cudaMemset(memory, 0, 4096));                               /* cudaMemset */
    twice<<<1, N>>>(memory, memory + N);                              /* cudaLaunchKernel */
    CHECK(cudaStreamSynchronize(0));                                  /* cudaStreamSynchronize */
    CHECK(cudaMemcpy(&value, memory + N, 4, cudaMemcpyDeviceToHost)); /* cudaMemcpy */
    CHECK(cudaDeviceSynchronize());                                   /* cudaDeviceSynchronize */
    CHECK(cudaFree(memory));                                          /* cudaFree */
    printf("%g\n", value);
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"parameters", parameters}, {"memories", memories}, {"transfers", transfers},
        {"graph", graph},           {"threads", threads},   {"reload", reload},
        {"stubs", stubs},           {"calls", calls},       {"aliases", aliases}};
    return run_scenario(scenarios, argc, argv);
}

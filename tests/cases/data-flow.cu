/* Small kernels whose buffers decide what more streams can gain. The first argument is the pattern:
 *
 *   apart      four kernels with buffers of their own
 *   constant   four kernels that share only an input
 *   chain      each of four kernels reads what the one before it wrote
 *   diamond    one kernel, then two that read its result, then one that reads both of theirs
 *   streaming  four kernels that each copy 256 MiB, and so share the memory's bandwidth. They have
 *              66 blocks, or 16 with --narrow, or 33 large ones with --dense
 *   handoff    the diamond, with its middle kernels on two streams and host waits for order
 *   items      for each of three items, two kernels that pass on a temporary buffer
 * Fixed: a stream for each kernel, and the events that keep the result right. */
#include "workload.h"

const int BLOCKS = 33, THREADS = 256, N = BLOCKS * THREADS, ROUNDS = 40000;

__device__ float settle(float start, float rate, int rounds)
{
    float values[8], sum = 0;
    for (int j = 0; j < 8; j++)
        values[j] = start + j;
#pragma unroll 8
    for (int round = 0; round < rounds; round++)
        for (int j = 0; j < 8; j++)
            values[j] = values[j] * rate + 1e-4f;
    for (int j = 0; j < 8; j++)
        sum += values[j];
    return sum / 8;
}

__global__ void prepare(const float *in, float *out, int rounds)
{
    GRID_STRIDE(i, N)
        out[i] = settle(in[i], 0.99999f, rounds);
}

__global__ void encode_a(const float *in, float *out, int rounds)
{
    GRID_STRIDE(i, N)
        out[i] = settle(in[N - 1 - i], 0.99998f, rounds);
}

__global__ void encode_b(const float *in, float *out, int rounds)
{
    GRID_STRIDE(i, N)
        out[i] = settle(in[(i + N / 2) % N], 0.99997f, rounds);
}

__global__ void merge(const float *a, const float *b, float *out, int rounds)
{
    GRID_STRIDE(i, N)
        out[i] = settle(a[i] - 0.5f * b[N - 1 - i], 0.99996f, rounds);
}

struct Program {
    bool fixed;
    std::vector<cudaStream_t> streams = make_streams(4);
    std::vector<cudaEvent_t> events = make_events(4);
    std::vector<float *> in, out;

    cudaStream_t stream(int i) const
    {
        return streams[fixed ? i : 0];
    }

    void follow(int later, int earlier) const
    {
        if (!fixed)
            return;
        CHECK(cudaEventRecord(events[earlier], streams[earlier]));
        CHECK(cudaStreamWaitEvent(streams[later], events[earlier]));
    }

    void side_by_side(bool one_input) const
    {
        auto input = [&](int i) { return in[one_input ? 0 : i]; };
        prepare<<<BLOCKS, THREADS, 0, stream(0)>>>(input(0), out[0], ROUNDS);
        encode_a<<<BLOCKS, THREADS, 0, stream(1)>>>(input(1), out[1], ROUNDS);
        encode_b<<<BLOCKS, THREADS, 0, stream(2)>>>(input(2), out[2], ROUNDS);
        merge<<<BLOCKS, THREADS, 0, stream(3)>>>(input(3), input(3), out[3], ROUNDS);
    }

    void chain() const
    {
        prepare<<<BLOCKS, THREADS, 0, stream(0)>>>(in[0], out[0], ROUNDS);
        follow(1, 0);
        encode_a<<<BLOCKS, THREADS, 0, stream(1)>>>(out[0], out[1], ROUNDS);
        follow(2, 1);
        encode_b<<<BLOCKS, THREADS, 0, stream(2)>>>(out[1], out[2], ROUNDS);
        follow(3, 2);
        merge<<<BLOCKS, THREADS, 0, stream(3)>>>(out[2], in[0], out[3], ROUNDS);
    }

    void diamond() const
    {
        prepare<<<BLOCKS, THREADS, 0, stream(0)>>>(in[0], out[0], ROUNDS / 2);
        follow(1, 0);
        encode_a<<<BLOCKS, THREADS, 0, stream(0)>>>(out[0], out[1], 2 * ROUNDS);
        encode_b<<<BLOCKS, THREADS, 0, stream(1)>>>(out[0], out[2], 2 * ROUNDS);
        follow(0, 1);
        merge<<<BLOCKS, THREADS, 0, stream(0)>>>(out[1], out[2], out[3], ROUNDS / 2);
    }

    void handoff() const
    {
        prepare<<<BLOCKS, THREADS, 0, streams[0]>>>(in[0], out[0], ROUNDS / 2);
        encode_a<<<BLOCKS, THREADS, 0, streams[0]>>>(out[0], out[1], 2 * ROUNDS);
        CHECK(cudaStreamSynchronize(streams[0]));
        encode_b<<<BLOCKS, THREADS, 0, streams[1]>>>(out[0], out[2], 2 * ROUNDS);
        CHECK(cudaStreamSynchronize(streams[1]));
        merge<<<BLOCKS, THREADS, 0, streams[0]>>>(out[1], out[2], out[3], ROUNDS / 2);
    }

    void items() const
    {
        for (int i = 1; i < 4; i++) {
            float *between;
            CHECK(cudaMallocAsync(&between, N * sizeof *between, stream(i)));
            prepare<<<BLOCKS, THREADS, 0, stream(i)>>>(in[i], between, ROUNDS);
            encode_a<<<BLOCKS, THREADS, 0, stream(i)>>>(between, out[i], ROUNDS);
            CHECK(cudaFreeAsync(between, stream(i)));
        }
    }

    void streaming(int floats, int blocks, int threads) const
    {
        for (int i = 0; i < 4; i++)
            stream_copy<<<blocks, threads, 0, stream(i)>>>((float4 *)in[i], (float4 *)out[i],
                                                           floats / 4);
    }
};

int main(int argc, char **argv)
{
    auto is = [&](const char *pattern) { return argc > 1 && !strcmp(argv[1], pattern); };
    if (!is("apart") && !is("constant") && !is("chain") && !is("diamond") && !is("streaming") &&
        !is("handoff") && !is("items")) {
        fprintf(stderr, "usage: data-flow apart|constant|chain|diamond|streaming|handoff|items "
                        "[--fixed] [--narrow|--dense] [--checksum]\n");
        return 2;
    }
    const int floats = is("streaming") ? 64 * MB : N;
    Program program = {flag(argc, argv)};
    for (int i = 0; i < 4; i++) {
        program.in.push_back(is("streaming") ? device_floats(floats)
                                             : to_device(noise(N, 1, i + 1)));
        program.out.push_back(device_floats(floats));
    }
    cudaMemPool_t pool;
    uint64_t kept_bytes = UINT64_MAX;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
    CHECK(cudaDeviceSynchronize());

    run_steps(20, [&](int) {
        if (is("apart") || is("constant"))
            program.side_by_side(is("constant"));
        else if (is("chain"))
            program.chain();
        else if (is("items"))
            program.items();
        else if (is("streaming") && flag(argc, argv, "--dense"))
            program.streaming(floats, BLOCKS, 1024);
        else if (is("streaming"))
            program.streaming(floats, flag(argc, argv, "--narrow") ? 16 : 66, THREADS);
        else if (is("diamond") || program.fixed)
            program.diamond();
        else
            program.handoff();
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    });
    print_checksum(argc, argv, program.out[3], N);
}

/* CUDA loads a kernel at its first launch, and loading waits for the kernels that are running.
 * Fixed: it is loaded beforehand. */
#include "samples/cuda/sample.cuh"

int main(int argc, char **argv)
{
    Sample sample = sample_open(sample_parse_options(argc, argv, 2, 20000));
    if (sample.fixed)
        sample_load((const void *)spin_again);

    spin<<<BLOCKS, THREADS, 0, sample.streams[0]>>>(sample.kernel_ns);
    for (int i = 1; i < sample.queues; i++)
        spin_again<<<BLOCKS, THREADS, 0, sample.streams[i]>>>(sample.kernel_ns);
    return sample_close(sample);
}

/* A blocking read after each kernel holds the host until that kernel has ended. Fixed: the results
 * are read after all kernels are enqueued. */
#include "samples/opencl/sample.h"

int main(int argc, char **argv)
{
    Sample sample = sample_open(argc, argv);
    int jobs = sample.options.queues;
    sample_create_queues(&sample, jobs, 0);
    int batch = sample.options.fixed ? jobs : 1;

    for (int first = 0; first < jobs; first += batch) {
        for (int job = first; job < first + batch; job++)
            sample_spin(&sample, sample.queues[job], job, 1, NULL, NULL);
        for (int job = first; job < first + batch; job++) {
            cl_uint runs;
            CHECK(clEnqueueReadBuffer(sample.queues[job], sample.counters[job], CL_TRUE, 0,
                                      sizeof runs, &runs, 0, NULL, NULL));
        }
    }
    return sample_close(&sample);
}

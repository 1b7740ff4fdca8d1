/* The host calls clFinish after each kernel. Fixed: it waits once, at the end. */
#include "samples/opencl/sample.h"

int main(int argc, char **argv)
{
    Sample sample = sample_open(argc, argv);
    int jobs = sample.options.queues;
    sample_create_queues(&sample, jobs, 0);

    for (int job = 0; job < jobs; job++) {
        sample_spin(&sample, sample.queues[job], job, 1, NULL, NULL);
        if (!sample.options.fixed)
            CHECK(clFinish(sample.queues[job]));
    }
    return sample_close(&sample);
}

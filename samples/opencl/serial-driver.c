/* An out-of-order queue allows overlap but does not promise it: NVIDIA's driver runs it in order,
 * while PoCL does not. Fixed: an in-order queue for each kernel. */
#include "samples/opencl/sample.h"

int main(int argc, char **argv)
{
    Sample sample = sample_open(argc, argv);
    int jobs = sample.options.queues;
    if (sample.options.fixed)
        sample_create_queues(&sample, jobs, 0);
    else
        sample_create_queues(&sample, 1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

    for (int job = 0; job < jobs; job++)
        sample_spin(&sample, sample.queues[job % sample.queue_count], job, 1, NULL, NULL);
    return sample_close(&sample);
}

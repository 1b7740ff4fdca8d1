/* Independent small kernels on one in-order queue run one after the other, although the device has
 * room for all of them. Fixed: a queue for each. */
#include "samples/opencl/sample.h"

int main(int argc, char **argv)
{
    Sample sample = sample_open(argc, argv);
    int jobs = sample.options.queues;
    sample_create_queues(&sample, sample.options.fixed ? jobs : 1, 0);

    for (int job = 0; job < jobs; job++)
        sample_spin(&sample, sample.queues[job % sample.queue_count], job, 1, NULL, NULL);
    return sample_close(&sample);
}

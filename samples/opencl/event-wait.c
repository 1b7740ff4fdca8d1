/* Each kernel's wait list names the kernel before it, which makes one chain of the queues. Fixed:
 * no wait lists. */
#include "samples/opencl/sample.h"

int main(int argc, char **argv)
{
    Sample sample = sample_open(argc, argv);
    int jobs = sample.options.queues;
    sample_create_queues(&sample, jobs, 0);
    cl_event done[SAMPLE_MAX_QUEUES];

    for (int job = 0; job < jobs; job++) {
        const cl_event *after = job > 0 && !sample.options.fixed ? &done[job - 1] : NULL;
        sample_spin(&sample, sample.queues[job], job, 1, after, &done[job]);
    }
    for (int job = 0; job < jobs; job++)
        CHECK(clReleaseEvent(done[job]));
    return sample_close(&sample);
}

/* Threads with a queue each share a kernel object, and hold its lock until their work is done.
 * Fixed: they hold it only while they enqueue. */
#include "samples/host.h"
#include "samples/opencl/sample.h"

#include <pthread.h>

#define ROUNDS 8

static Sample sample;
static pthread_mutex_t kernel_lock = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *data)
{
    cl_command_queue *queue = data;
    for (int round = 0; round < ROUNDS; round++) {
        sample_work_on_host(sample.options.kernel_ns / 20);
        pthread_mutex_lock(&kernel_lock);
        sample_spin(&sample, *queue, (int)(queue - sample.queues), 1, NULL, NULL);
        if (!sample.options.fixed)
            CHECK(clFinish(*queue));
        pthread_mutex_unlock(&kernel_lock);
        if (sample.options.fixed)
            CHECK(clFinish(*queue));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    sample = sample_open(argc, argv);
    int jobs = sample.options.queues;
    sample_create_queues(&sample, jobs, 0);

    pthread_t threads[SAMPLE_MAX_QUEUES];
    for (int job = 0; job < jobs; job++)
        CHECK(pthread_create(&threads[job], NULL, serve, &sample.queues[job]));
    for (int job = 0; job < jobs; job++)
        CHECK(pthread_join(threads[job], NULL));
    return sample_close(&sample);
}

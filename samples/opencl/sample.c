#include "samples/opencl/sample.h"

#include "kernels/spin.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_PLATFORMS 16
#define GROUP_SIZE 32

void sample_check(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
    exit(1);
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return NULL;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    return NULL;
}

static void build_kernel(Sample *sample)
{
    cl_int status;
    const char *source = cke_spin_cl;
    sample->program = clCreateProgramWithSource(sample->context, 1, &source, NULL, &status);
    sample_check(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(sample->program, 1, &sample->device, "", NULL, NULL));
    sample->spin = clCreateKernel(sample->program, "spin", &status);
    sample_check(status, "clCreateKernel");
}

cl_device_id sample_choose_device(void)
{
    cl_device_id gpu = find_device(CL_DEVICE_TYPE_GPU);
    cl_device_id device = gpu ? gpu : find_device(CL_DEVICE_TYPE_ALL);
    if (!device) {
        fputs("No OpenCL device was found; install a driver, such as pocl-opencl-icd\n", stderr);
        exit(1);
    }
    return device;
}

Sample sample_open(int argc, char **argv)
{
    Sample sample = {.device = sample_choose_device()};
    bool gpu = find_device(CL_DEVICE_TYPE_GPU);
    CHECK(clGetDeviceInfo(sample.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof sample.compute_units,
                          &sample.compute_units, NULL));
    int queues = sample.compute_units < 4 ? 2 : 4;
    sample.options = sample_parse_options(argc, argv, queues, gpu ? 10000 : 20000);

    cl_int status;
    sample.context = clCreateContext(NULL, 1, &sample.device, NULL, NULL, &status);
    sample_check(status, "clCreateContext");
    build_kernel(&sample);
    for (int i = 0; i < sample.options.queues; i++) {
        /* Without contents: NVIDIA would upload them in the first launch that uses the buffer, and
         * hold that launch until all earlier kernels have ended. */
        sample.counters[i] =
            clCreateBuffer(sample.context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, &status);
        sample_check(status, "clCreateBuffer");
    }
    return sample;
}

void sample_create_queues(Sample *sample, int count, cl_command_queue_properties properties)
{
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
    for (; sample->queue_count < count; sample->queue_count++) {
        cl_int status;
        sample->queues[sample->queue_count] =
            clCreateCommandQueueWithProperties(sample->context, sample->device, list, &status);
        sample_check(status, "clCreateCommandQueueWithProperties");
    }
}

void sample_spin(Sample *sample, cl_command_queue queue, int job, size_t groups,
                 const cl_event *after, cl_event *done)
{
    cl_ulong duration_ns = sample->options.kernel_ns;
    size_t local = GROUP_SIZE;
    size_t global = groups * local;
    CHECK(clSetKernelArg(sample->spin, 0, sizeof(cl_mem), &sample->counters[job]));
    CHECK(clSetKernelArg(sample->spin, 1, sizeof duration_ns, &duration_ns));
    CHECK(clEnqueueNDRangeKernel(queue, sample->spin, 1, NULL, &global, &local, after ? 1 : 0,
                                 after, done));
    CHECK(clFlush(queue));
    sample->launches++;
}

int sample_close(Sample *sample)
{
    for (int i = 0; i < sample->queue_count; i++)
        CHECK(clFinish(sample->queues[i]));
    for (int i = 0; i < sample->queue_count; i++)
        CHECK(clReleaseCommandQueue(sample->queues[i]));
    for (int i = 0; i < sample->options.queues; i++)
        CHECK(clReleaseMemObject(sample->counters[i]));
    CHECK(clReleaseKernel(sample->spin));
    CHECK(clReleaseProgram(sample->program));
    CHECK(clReleaseContext(sample->context));
    printf("ran %u kernels on %d queue%s\n", sample->launches, sample->queue_count,
           sample->queue_count == 1 ? "" : "s");
    return 0;
}

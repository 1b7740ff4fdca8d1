#include "samples/matrix-chain/device.h"
#include "samples/opencl/sample.h"

#include <stdio.h>

static cl_context context;
static cl_command_queue queues[CHAIN_QUEUES];
static cl_kernel multiply;
static cl_kernel reduce;

static void build_kernels(cl_device_id device)
{
    cl_int status;
    const char *source = cke_chain_cl;
    char options[64];
    snprintf(options, sizeof options, "-D SIDE=%d -D BATCH=%d", CHAIN_SIDE, CHAIN_BATCH);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    sample_check(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    multiply = clCreateKernel(program, "multiply", &status);
    sample_check(status, "clCreateKernel");
    reduce = clCreateKernel(program, "reduce", &status);
    sample_check(status, "clCreateKernel");
}

const char *device_open(void)
{
    static char name[256];
    cl_int status;
    cl_device_id device = sample_choose_device();
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    sample_check(status, "clCreateContext");
    for (int queue = 0; queue < CHAIN_QUEUES; queue++) {
        queues[queue] = clCreateCommandQueueWithProperties(context, device, NULL, &status);
        sample_check(status, "clCreateCommandQueueWithProperties");
    }
    build_kernels(device);
    return name;
}

Buffer device_upload(const Matrix *matrices, size_t count)
{
    cl_int status;
    size_t bytes = count * sizeof *matrices;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    sample_check(status, "clCreateBuffer");
    CHECK(clEnqueueWriteBuffer(queues[0], buffer, CL_TRUE, 0, bytes, matrices, 0, NULL, NULL));
    device_finish(0);
    return buffer;
}

Matrix device_read_first(Buffer buffer)
{
    Matrix matrix;
    CHECK(
        clEnqueueReadBuffer(queues[0], buffer, CL_TRUE, 0, sizeof matrix, &matrix, 0, NULL, NULL));
    return matrix;
}

static void launch(int queue, cl_kernel kernel, Buffer target, Buffer source, cl_uint number,
                   size_t groups, size_t local)
{
    size_t global = groups * local;
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &target));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &source));
    CHECK(clSetKernelArg(kernel, 2, sizeof number, &number));
    CHECK(clEnqueueNDRangeKernel(queues[queue], kernel, 1, NULL, &global, &local, 0, NULL, NULL));
}

void device_multiply(int queue, Buffer product, Buffer matrices, unsigned index)
{
    launch(queue, multiply, product, matrices, index, 1, CHAIN_CELLS);
}

void device_reduce(Buffer products, Buffer matrices, unsigned count, unsigned blocks)
{
    launch(0, reduce, products, matrices, count, blocks, CHAIN_REDUCE_THREADS);
}

void device_finish(int queue)
{
    CHECK(clFinish(queues[queue]));
}

/* opencl_buffers SCENARIO [BUILD-OPTIONS [binary]]
 *
 * Names memory in each way that OpenCL has, on one queue. test_opencl_buffers.py says what each
 * command touches. Every buffer has a size of its own, by which the test knows it. */
#include "tests/programs/opencl/session.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *source =
    "kernel void copy(global const int *from, global int *const to) { *to = *from; }\n"
    "kernel void scale(constant int *by, global int *x, ulong n, local int *l) { *x *= *by; }\n"
    "#define INPUT global const int *\n"
    "kernel void hidden(INPUT from, global int *to) { *to = *from; }\n"
    "kernel void paint(read_only image2d_t from, write_only image2d_t to) {\n"
    "    write_imagei(to, (int2)0, read_imagei(from, (int2)0));\n"
    "}\n";

static Session session;
static cl_command_queue queue;
static cl_program program;
static cl_int status;
static _Alignas(4096) char host[1 << 14];

#define MADE(call)                                                                                 \
    ({                                                                                             \
        __auto_type made = (call);                                                                 \
        CHECK(status);                                                                             \
        made;                                                                                      \
    })
#define ENQUEUE(function, ...) CHECK(function(queue, __VA_ARGS__, 0, NULL, NULL))

static cl_mem buffer(cl_mem_flags flags, size_t bytes, void *memory)
{
    return MADE(clCreateBuffer(session.context, flags, bytes, memory, &status));
}

static cl_mem part(cl_mem parent, size_t offset, size_t bytes)
{
    return MADE(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){offset, bytes}, &status));
}

static cl_mem image(size_t width)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, 4};
    return MADE(clCreateImage(session.context, 0, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32},
                              &shape, NULL, &status));
}

static cl_kernel kernel_with(const char *name, cl_mem first, cl_mem second)
{
    cl_kernel kernel = MADE(clCreateKernel(program, name, &status));
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &first));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &second));
    return kernel;
}

static void launch_last(cl_kernel kernel)
{
    session_launch(queue, kernel, NULL, NULL);
    CHECK(clFinish(queue));
    CHECK(clReleaseKernel(kernel));
}

#define RELEASE(...) release((cl_mem[]){__VA_ARGS__, NULL})

static void release(const cl_mem *objects)
{
    CHECK(clFinish(queue));
    while (*objects)
        CHECK(clReleaseMemObject(*objects++));
}

static void directions(void)
{
    cl_mem a = buffer(0, 100, NULL);
    cl_mem b = buffer(0, 200, NULL);
    cl_mem input = buffer(CL_MEM_READ_ONLY, 300, NULL);
    cl_mem output = buffer(CL_MEM_WRITE_ONLY, 400, NULL);
    cl_mem from = image(8);
    cl_mem to = image(16);
    launch_last(kernel_with("copy", a, b));
    launch_last(kernel_with("copy", a, a));
    launch_last(kernel_with("hidden", a, b));
    launch_last(kernel_with("hidden", input, output));
    launch_last(kernel_with("paint", from, to));
    /* The value looks like an address, and reading there would crash. */
    cl_kernel scale = kernel_with("scale", a, b);
    CHECK(clSetKernelArg(scale, 2, sizeof(cl_ulong), &(cl_ulong){0x5eca7e5000}));
    CHECK(clSetKernelArg(scale, 3, sizeof(cl_mem), NULL));
    launch_last(scale);
    RELEASE(a, b, input, output, from, to);
}

static void lifetimes(void)
{
    cl_mem a = buffer(0, 100, NULL);
    cl_mem b = buffer(0, 200, NULL);
    CHECK(clRetainMemObject(a));
    CHECK(clReleaseMemObject(a));
    cl_kernel kernel = kernel_with("copy", a, b);
    CHECK(clRetainKernel(kernel));
    CHECK(clReleaseKernel(kernel));
    cl_kernel clone = MADE(clCloneKernel(kernel, &status));
    CHECK(clSetKernelArg(clone, 0, sizeof(cl_mem), &b));
    if (clSetKernelArg(kernel, 0, 1, &b) == CL_SUCCESS)
        abort();
    launch_last(kernel);
    launch_last(clone);
    for (int i = 0; i < 20; i++) {
        cl_mem brief = buffer(0, 300, NULL);
        launch_last(kernel_with("copy", a, brief));
        RELEASE(brief);
    }
    RELEASE(a, b);
}

static void parts(void)
{
    cl_mem whole = buffer(0, 4096, NULL);
    cl_mem first = part(whole, 0, 1024);
    cl_mem second = part(whole, 2048, 512);
    launch_last(kernel_with("copy", first, second));
    ENQUEUE(clEnqueueFillBuffer, second, "", 1, 16, 32);
    ENQUEUE(clEnqueueCopyBuffer, whole, second, 8, 64, 24);
    ENQUEUE(clEnqueueCopyBufferRect, whole, whole, (size_t[]){4, 1, 0}, (size_t[]){0, 64, 0},
            (size_t[]){8, 3, 1}, 32, 0, 32, 0);
    RELEASE(first, second, whole);
}

static void host_memory(void)
{
    cl_mem a = buffer(0, 100, NULL);
    cl_mem b = buffer(0, 200, NULL);
    ENQUEUE(clEnqueueReadBuffer, a, CL_FALSE, 0, 64, host + 64);
    ENQUEUE(clEnqueueWriteBuffer, b, CL_FALSE, 8, 112, host + 48);
    cl_mem first = buffer(CL_MEM_USE_HOST_PTR, 4096, host + 4096);
    cl_mem same = buffer(CL_MEM_USE_HOST_PTR, 1024, host + 4096);
    launch_last(kernel_with("copy", a, first));
    launch_last(kernel_with("copy", same, b));
    cl_mem pixels = image(8);
    ENQUEUE(clEnqueueReadImage, pixels, CL_TRUE, (size_t[3]){0}, (size_t[]){2, 3, 1}, 128, 0,
            host + 8192);
    for (cl_map_flags flags = CL_MAP_READ; flags <= CL_MAP_WRITE; flags++) {
        void *mapped =
            MADE(clEnqueueMapBuffer(queue, b, CL_TRUE, flags, 16, 40, 0, NULL, NULL, &status));
        ENQUEUE(clEnqueueUnmapMemObject, b, mapped);
    }
    RELEASE(a, b, first, same, pixels);
}

static void shared_memory(void)
{
    char *a = clSVMAlloc(session.context, CL_MEM_READ_WRITE, 1000, 0);
    char *b = clSVMAlloc(session.context, CL_MEM_READ_WRITE, 2000, 0);
    char *indirect = clSVMAlloc(session.context, CL_MEM_READ_WRITE, 3000, 0);
    cl_kernel kernel = MADE(clCreateKernel(program, "copy", &status));
    CHECK(clSetKernelArgSVMPointer(kernel, 0, a));
    CHECK(clSetKernelArgSVMPointer(kernel, 1, b + 128));
    session_launch(queue, kernel, NULL, NULL);
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof indirect, &indirect));
    launch_last(kernel);
    ENQUEUE(clEnqueueSVMMemcpy, CL_TRUE, b + 8, a + 16, 24);
    cl_mem over = buffer(CL_MEM_USE_HOST_PTR, 512, a);
    ENQUEUE(clEnqueueFillBuffer, over, "", 1, 4, 12);
    RELEASE(over);
    clSVMFree(session.context, a);
    clSVMFree(session.context, b);
    clSVMFree(session.context, indirect);
}

static void reload_from_binary(const char *options)
{
    size_t size = 0;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    CHECK(clReleaseProgram(program));
    program = MADE(clCreateProgramWithBinary(session.context, 1, &session.device, &size,
                                             (const unsigned char **)&binary, NULL, &status));
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    free(binary);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"directions", directions},
                     {"lifetimes", lifetimes},
                     {"parts", parts},
                     {"host", host_memory},
                     {"shared", shared_memory}};
    const char *options = argc > 2 ? argv[2] : "";
    session = session_open();
    queue = session_queue(&session, 0);
    program = MADE(clCreateProgramWithSource(session.context, 1, &source, NULL, &status));
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    if (argc > 3)
        reload_from_binary(options);
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    }
    char seen[256] = "";
    CHECK(clGetProgramBuildInfo(program, session.device, CL_PROGRAM_BUILD_OPTIONS, sizeof seen,
                                seen, NULL));
    puts(seen);
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
    session_close(&session);
    return 0;
}

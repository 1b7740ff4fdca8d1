/* Runs every kernel of an OpenCL source, and prints all that the program can see of the result.
 *
 *   run_kernels [-b OPTIONS] [-m MODE] [-r REPEATS] [-q QUEUES] [-p] FILE GLOBAL[/LOCAL]...
 *
 * Sizes look like 64x8x2. A kernel takes no arguments, a buffer of a word for each work-item, or
 * that and local memory. Each queue has its own buffer, which -p prints. MODE is how the kernels
 * come about: binary, link, callback, rebuild, clone, or partition (a sub-device for each queue);
 * inspect only looks at the binary.
 * CKEPROF_TEST_PLATFORM picks the platform by a part of its name. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST = 16,
    TEXT_BYTES = 1 << 16
};

static const char *options = "";
static const char *mode = "";
static long repeats = 1;
static long queue_count = 1;
static bool prints;
static cl_device_id devices[MOST];
static cl_uint device_count = 1;
static cl_context context;
static cl_command_queue queues[MOST];

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        printf("%s failed: %d\n", what, status);
        exit(1);
    }
}

static unsigned long long hash(const void *bytes, size_t size)
{
    unsigned long long value = 14695981039346656037ULL;
    for (size_t index = 0; index < size; index++)
        value = (value ^ ((const unsigned char *)bytes)[index]) * 1099511628211ULL;
    return value;
}

static void open_device(void)
{
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    const char *wanted = getenv("CKEPROF_TEST_PLATFORM");
    check(clGetPlatformIDs(MOST, platforms, &count), "platforms");
    for (cl_uint index = 0; index < count && !devices[0]; index++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[index], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, wanted ? wanted : "Portable"))
            clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 1, devices, NULL);
    }
    if (strcmp(mode, "partition") == 0) {
        const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
        check(clCreateSubDevices(devices[0], halves, MOST, devices, &device_count), "partition");
    }
    cl_int status = CL_SUCCESS;
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, &status);
    check(status, "context");
    for (long index = 0; index < queue_count; index++)
        queues[index] = clCreateCommandQueue(context, devices[index % device_count], 0, NULL);
}

/* Also says whether the binary holds anything of the profiler's. */
static cl_program reload(cl_program program, bool wanted)
{
    size_t sizes[MOST] = {0};
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    unsigned char *binaries[MOST] = {malloc(sizes[0])};
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL),
          "binary");
    printf("binary is %s\n", memmem(binaries[0], sizes[0], "cke_", 4) ? "stamped" : "clean");
    if (wanted) {
        clReleaseProgram(program);
        program = clCreateProgramWithBinary(context, 1, devices, sizes,
                                            (const unsigned char **)binaries, NULL, NULL);
        check(clBuildProgram(program, 0, NULL, options, NULL, NULL), "build from binary");
    }
    free(binaries[0]);
    return program;
}

static void CL_CALLBACK say_built(cl_program program, void *data)
{
    (void)program;
    (void)data;
    puts("built");
}

static cl_program build(const char *source)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (strcmp(mode, "link") == 0) {
        check(clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL), "compile");
        cl_program linked = clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, NULL);
        clReleaseProgram(program);
        return linked;
    }
    if (strcmp(mode, "rebuild") == 0)
        check(clBuildProgram(program, 0, NULL, "-DSALT=99", NULL, NULL), "first build");
    check(clBuildProgram(program, 0, NULL, options,
                         strcmp(mode, "callback") == 0 ? say_built : NULL, NULL),
          "build");

    static char text[TEXT_BYTES];
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL);
    printf("source %llx\n", hash(text, strlen(text)));
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL);
    printf("options %s\n", text);
    clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    printf("log is %s\n", strstr(text, "cke_") ? "stamped" : "clean");
    bool wants_binary = strcmp(mode, "binary") == 0;
    return wants_binary || strcmp(mode, "inspect") == 0 ? reload(program, wants_binary) : program;
}

static cl_uint parse_sizes(const char *text, size_t sizes[3])
{
    cl_uint count = 0;
    char *end = NULL;
    do {
        sizes[count++] = strtoul(text, &end, 10);
        text = end + 1;
    } while (count < 3 && *end == 'x');
    return count;
}

static void print_buffer(long queue, cl_mem buffer, cl_uint *words, size_t count)
{
    check(clEnqueueReadBuffer(queues[queue], buffer, CL_TRUE, 0, count * sizeof *words, words, 0,
                              NULL, NULL),
          "read");
    printf("output %llx", hash(words, count * sizeof *words));
    for (size_t index = 0; prints && index < count; index++)
        printf(" %u", words[index]);
    putchar('\n');
}

static void launch(cl_kernel kernel, cl_uint arguments, const char *range)
{
    size_t global[3] = {1, 1, 1};
    size_t local[3];
    const size_t offset[3] = {5, 0, 0};
    const char *slash = strchr(range, '/');
    cl_uint dimensions = parse_sizes(range, global);
    if (slash)
        parse_sizes(slash + 1, local);
    size_t count = global[0] * global[1] * global[2];
    cl_uint *words = calloc(count, sizeof *words);
    cl_mem buffers[MOST] = {0};
    for (long queue = 0; queue < queue_count; queue++)
        buffers[queue] =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *words, words, NULL);

    for (long number = 0; number < repeats * queue_count; number++) {
        long queue = number % queue_count;
        if (arguments > 0)
            check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[queue]), "argument");
        cl_int status = clEnqueueNDRangeKernel(queues[queue], kernel, dimensions, offset, global,
                                               slash ? local : NULL, 0, NULL, NULL);
        if (status != CL_SUCCESS)
            printf("launch failed: %d\n", status);
        clFlush(queues[queue]);
    }
    for (long queue = 0; queue < queue_count; queue++) {
        print_buffer(queue, buffers[queue], words, count);
        clReleaseMemObject(buffers[queue]);
    }
    free(words);
}

static void run(cl_kernel kernel, char **ranges)
{
    char name[256] = "";
    cl_uint arguments = 0;
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
    printf("%s takes %u; one more gives %d\n", name, arguments,
           clSetKernelArg(kernel, arguments, sizeof arguments, &arguments));
    if (arguments > 1)
        check(clSetKernelArg(kernel, 1, 4096 * sizeof(cl_uint), NULL), "local memory");
    if (strcmp(mode, "clone") == 0) {
        cl_kernel original = kernel;
        kernel = clCloneKernel(original, NULL);
        clReleaseKernel(original);
    }
    clRetainKernel(kernel);
    clReleaseKernel(kernel);
    for (; *ranges; ranges++)
        launch(kernel, arguments, *ranges);
    clReleaseKernel(kernel);
}

int main(int argc, char **argv)
{
    for (int letter = 0; (letter = getopt(argc, argv, "b:m:r:q:p")) != -1;) {
        options = letter == 'b' ? optarg : options;
        mode = letter == 'm' ? optarg : mode;
        repeats = letter == 'r' ? strtol(optarg, NULL, 10) : repeats;
        queue_count = letter == 'q' ? strtol(optarg, NULL, 10) : queue_count;
        prints |= letter == 'p';
    }
    static char source[TEXT_BYTES];
    FILE *file = optind < argc ? fopen(argv[optind], "r") : NULL;
    if (!file || fread(source, 1, sizeof source - 1, file) == 0 || fclose(file) != 0)
        return 2;

    open_device();
    cl_program program = build(source);
    cl_kernel kernels[MOST];
    cl_uint count = 0;
    check(clCreateKernelsInProgram(program, MOST, kernels, &count), "kernels");
    clReleaseProgram(program);
    for (cl_uint index = 0; index < count; index++)
        run(kernels[index], argv + optind + 1);
    for (long index = 0; index < queue_count; index++)
        clReleaseCommandQueue(queues[index]);
    clReleaseContext(context);
    return 0;
}

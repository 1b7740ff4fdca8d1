/* A layer that gives the device a worse clock, as CLOCK_FAULT says: "zero", "reversed", or the
 * parts per million by which it drifts, from an origin of its own. Says how many launches it saw.
 */
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *below;
static const char *fault;
static long launches;

static cl_int CL_API_CALL get_time(cl_event event, cl_profiling_info name, size_t room, void *value,
                                   size_t *size)
{
    cl_int status = below->clGetEventProfilingInfo(event, name, room, value, size);
    cl_ulong *time_ns = value;
    if (status != CL_SUCCESS || time_ns == NULL || fault == NULL)
        return status;
    if (strcmp(fault, "zero") == 0)
        *time_ns = 0;
    else if (strcmp(fault, "reversed") == 0)
        *time_ns -= name == CL_PROFILING_COMMAND_END ? 1000000000 : 0;
    else
        *time_ns += (cl_ulong)(1e15 + (double)*time_ns * strtod(fault, NULL) / 1e6);
    return status;
}

static cl_int CL_API_CALL count_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t *offset, const size_t *global,
                                       const size_t *local, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event)
{
    launches++;
    return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                         wait_count, waits, event);
}

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "the layer saw %ld launches\n", launches);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret != NULL)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch layer = {.clGetEventProfilingInfo = get_time,
                                          .clEnqueueNDRangeKernel = count_launch};
    (void)num_entries;
    below = target_dispatch;
    fault = getenv("CLOCK_FAULT");
    *layer_dispatch_ret = &layer;
    *num_entries_ret = sizeof layer / sizeof(void *);
    return CL_SUCCESS;
}

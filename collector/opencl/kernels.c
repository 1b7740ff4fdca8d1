#include "collector/opencl/kernels.h"

#include "collector/opencl/accesses/arguments.h"
#include "collector/opencl/command.h"
#include "collector/opencl/functions.h"
#include "collector/support/map.h"

#include <stdlib.h>

/* What a launch would otherwise have to ask the driver for. */
typedef struct {
    uint32_t name;
    uint32_t local_bytes;
    cl_device_id device; /* that local_bytes is true of; NULL when it must be asked for again */
} Facts;

static CKE_RESET_ON_FORK CkeMap kernels;

static uint32_t ask_name(cl_kernel kernel)
{
    char *name = cke_query_kernel_name(kernel);
    uint32_t id = cke_guest_string(name);
    free(name);
    return id;
}

static void remember(cl_kernel kernel, const Facts *facts)
{
    cke_opencl_lock();
    Facts *known = cke_map_get_or_add(&kernels, kernel, sizeof *known);
    if (known != NULL)
        *known = *facts;
    cke_opencl_unlock();
}

static Facts facts_of(cl_kernel kernel, cl_device_id device)
{
    cke_opencl_lock();
    const Facts *known = cke_map_get(&kernels, kernel);
    Facts facts = known != NULL ? *known : (Facts){0};
    cke_opencl_unlock();
    if (facts.device == device)
        return facts;
    if (facts.name == 0)
        facts.name = ask_name(kernel);
    cl_ulong local_bytes = 0;
    cke_opencl_driver.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                               sizeof local_bytes, &local_bytes, NULL);
    facts.local_bytes = (uint32_t)local_bytes;
    facts.device = device;
    remember(kernel, &facts);
    return facts;
}

/* Without a local size the driver picks one and does not tell, so the blocks stay unknown, unless
 * there is only one work-item. */
static void describe(CkeCommand *command, const CkeRangeRequest *request)
{
    CkeWireOperation *operation = &command->operation;
    Facts facts = facts_of(request->kernel, command->queue->device_handle);
    operation->name = facts.name;
    operation->shared_bytes = facts.local_bytes;
    operation->accesses = cke_arguments_accesses(request->kernel, &command->call);
    const size_t *sizes = request->local;
    if (sizes == NULL && request->global != NULL && request->dimensions == 1 &&
        request->global[0] == 1)
        sizes = request->global;
    for (cl_uint i = 0; request->global != NULL && i < 3; i++) {
        size_t global = i < request->dimensions ? request->global[i] : 1;
        if (sizes == NULL) {
            operation->header.flags |= CKE_WIRE_GLOBAL_SIZE;
            operation->global[i] = global;
            continue;
        }
        size_t local = i < request->dimensions ? sizes[i] : 1;
        size_t groups = local > 0 ? (global + local - 1) / local : 0;
        operation->block[i] = (uint32_t)local;
        operation->grid[i] = groups <= UINT32_MAX ? (uint32_t)groups : 0;
    }
}

/* True if --sm has launched the kernel's twin in its place. */
static bool begin_launch(CkeCommand *command, const char *name, CkeRangeRequest *request)
{
    cke_command_begin(command, name, request->queue, request->wait_count, request->waits,
                      request->event);
    request->event = command->event;
    if (command->queue != NULL && command->call.id != 0)
        command->stamps = cke_opencl_sm_enqueue(request);
    return command->stamps != NULL;
}

static cl_int finish_launch(CkeCommand *command, const CkeRangeRequest *request, cl_int status)
{
    if (cke_command_end(command, status))
        describe(command, request);
    return cke_command_finish(command);
}

static cl_int CL_API_CALL launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t *offset, const size_t *global,
                                       const size_t *local, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event)
{
    CkeRangeRequest request = {queue, kernel,     dimensions, offset, global,
                               local, wait_count, waits,      event};
    CkeCommand command;
    cl_int status = CL_SUCCESS;
    if (!begin_launch(&command, "clEnqueueNDRangeKernel", &request))
        status = cke_opencl_driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                          local, wait_count, waits, command.event);
    return finish_launch(&command, &request, status);
}

static cl_int CL_API_CALL launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                      const cl_event *waits, cl_event *event)
{
    static const size_t one = 1;
    CkeRangeRequest request = {queue, kernel, 1, NULL, &one, &one, wait_count, waits, event};
    CkeCommand command;
    cl_int status = CL_SUCCESS;
    if (!begin_launch(&command, "clEnqueueTask", &request))
        status = cke_opencl_driver.clEnqueueTask(queue, kernel, wait_count, waits, command.event);
    return finish_launch(&command, &request, status);
}

CKE_COMMAND_HOOK(clEnqueueNativeKernel,
                 (CkeNativeKernel function, void *data, size_t bytes, cl_uint count,
                  const cl_mem *buffers, const void **places),
                 (function, data, bytes, count, buffers, places), false,
                 command.operation.name = cke_guest_string("native kernel"))

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size,
                                       const void *value)
{
    bool may_be_local = value == NULL;
    if (may_be_local) {
        cke_opencl_lock();
        Facts *facts = cke_map_get(&kernels, kernel);
        if (facts != NULL)
            facts->device = NULL;
        cke_opencl_unlock();
    }
    return cke_opencl_driver.clSetKernelArg(kernel, index, size, value);
}

/* Any release may be the last, after which the handle can name another kernel. */
static cl_int CL_API_CALL release(cl_kernel kernel)
{
    cke_opencl_lock();
    free(cke_map_remove(&kernels, kernel));
    cke_opencl_unlock();
    return cke_opencl_driver.clReleaseKernel(kernel);
}

void cke_opencl_install_kernels(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueNDRangeKernel = launch_range;
    hooks->clEnqueueTask = launch_task;
    hooks->clEnqueueNativeKernel = record_clEnqueueNativeKernel;
    hooks->clSetKernelArg = set_argument;
    hooks->clReleaseKernel = release;
}

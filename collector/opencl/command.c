#include "collector/opencl/command.h"

#include "collector/opencl/collect.h"
#include "collector/opencl/events.h"

#include <errno.h>

void cke_command_begin(CkeCommand *command, const char *name, cl_command_queue queue,
                       cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    *command = (CkeCommand){.event = event, .program_event = event};
    if (!cke_capture_is_on())
        return;
    command->queue = cke_queue_get(queue);
    command->call = cke_call_begin(name);
    if (command->queue == NULL || command->call.id == 0)
        return;
    if (event == NULL)
        command->event = &command->own_event;
    /* Before the driver runs, because programs let it write the new event over the old. */
    cke_event_add_waits(&command->call, CKE_SYNC_WAIT_LIST, command->queue, wait_count, waits);
}

bool cke_command_end(CkeCommand *command, cl_int status)
{
    command->status = status;
    command->call.awaited = status == CL_SUCCESS && command->call.id != 0;
    command->call.flags = command->blocking ? CKE_CALL_BLOCKING : 0;
    cke_call_end(&command->call, status);
    return command->call.awaited && command->queue != NULL;
}

/* Returns the queue's count of launches, with this one. */
static uint64_t keep_operation(const CkeCommand *command, bool *is_behind)
{
    CkePending pending = {.event = *command->event,
                          .stamps = command->stamps,
                          .launched_ns = command->call.end_ns,
                          .operation = command->operation};
    CkeWireOperation *operation = &pending.operation;
    operation->header = (CkeWireHeader){CKE_WIRE_OPERATION, CKE_API_OPENCL, CKE_CLOCK_DEVICE,
                                        .flags = operation->header.flags | CKE_WIRE_AWAITED};
    operation->queue = command->queue->id;
    operation->call = cke_call_reference(&command->call);
    operation->earliest_ns = command->call.start_ns;
    if (command->program_event != NULL)
        cke_opencl_driver.clRetainEvent(pending.event);
    uint64_t launch = cke_collect_later(command->queue, &pending, is_behind);
    if (launch != 0)
        return launch;
    cke_opencl_driver.clReleaseEvent(pending.event);
    cke_guest_loss(CKE_API_OPENCL, "operations launched when memory had run out", 1, true);
    return cke_collect_launch_count(command->queue);
}

static void follow(const CkeCommand *command)
{
    bool is_behind = false;
    CkeOrigin origin = {.queue = command->queue,
                        .call = cke_call_reference(&command->call),
                        .start_ns = command->call.start_ns,
                        .launches = command->call.awaited
                                        ? keep_operation(command, &is_behind)
                                        : cke_collect_launch_count(command->queue)};
    if (command->program_event != NULL)
        cke_event_add(*command->program_event, &origin);
    if (command->blocking)
        cke_event_collect(&origin, command->call.end_ns);
    if (is_behind)
        cke_collect_some(command->queue);
    if (command->blocking || is_behind)
        cke_call_add_overhead(&command->call);
}

cl_int cke_command_finish(CkeCommand *command)
{
    int saved_errno = errno;
    if (command->queue != NULL && command->status == CL_SUCCESS)
        follow(command);
    cke_queue_release(command->queue, 1);
    errno = saved_errno;
    return command->status;
}

cl_int cke_command_finish_as(CkeCommand *command, CkeSyncKind kind, cl_int status)
{
    command->status = cke_call_end(&command->call, status);
    if (command->queue != NULL && status == CL_SUCCESS)
        cke_call_add_sync(&command->call, kind, command->queue->id, 0);
    return cke_command_finish(command);
}

/* What every clEnqueue* hook does around its call of the driver. CKE_COMMAND_HOOK shows the order.
 *
 * The program's arguments are read only after the driver has accepted them. */
#pragma once

#include "collector/opencl/call.h"
#include "collector/opencl/queues.h"
#include "collector/opencl/sm/sm.h"

typedef struct {
    CkeHostCall call;
    CkeClQueue *queue; /* NULL outside a capture */
    cl_event *event;   /* to pass to the driver */
    cl_event *program_event;
    cl_event own_event;
    cl_int status;
    bool blocking;              /* set before cke_command_end() */
    CkeStamps *stamps;          /* set before cke_command_finish() */
    CkeWireOperation operation; /* only its shape and its accesses are the hook's to fill in */
} CkeCommand;

void cke_command_begin(CkeCommand *command, const char *name, cl_command_queue queue,
                       cl_uint wait_count, const cl_event *waits, cl_event *event);

/* Whether an operation was launched and is being recorded. */
bool cke_command_end(CkeCommand *command, cl_int status);

/* Returns the driver's status. */
cl_int cke_command_finish(CkeCommand *command);

/* In place of those two, for a command that orders others and does no work that can be timed. It
 * may pass the program's own event pointer to the driver. */
cl_int cke_command_finish_as(CkeCommand *command, CkeSyncKind kind, cl_int status);

#define CKE_LIST(...) __VA_ARGS__

/* Defines record_NAME, the hook of a command that needs no more than this. `parameters` and
 * `arguments` are those between the queue and the wait list, in parentheses. `describe` fills in
 * command.operation. */
#define CKE_COMMAND_HOOK(name, parameters, arguments, is_blocking, describe)                       \
    static cl_int CL_API_CALL record_##name(cl_command_queue queue, CKE_LIST parameters,           \
                                            cl_uint wait_count, const cl_event *waits,             \
                                            cl_event *event)                                       \
    {                                                                                              \
        CkeCommand command;                                                                        \
        cke_command_begin(&command, #name, queue, wait_count, waits, event);                       \
        command.blocking = is_blocking;                                                            \
        cl_int status =                                                                            \
            cke_opencl_driver.name(queue, CKE_LIST arguments, wait_count, waits, command.event);   \
        if (cke_command_end(&command, status))                                                     \
            (describe);                                                                            \
        return cke_command_finish(&command);                                                       \
    }

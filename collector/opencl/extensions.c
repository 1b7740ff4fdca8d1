#include "collector/opencl/extensions.h"

#include "collector/opencl/accesses/objects.h"
#include "collector/opencl/command.h"

#include <stdatomic.h>
#include <string.h>

/* Each platform has functions of its own, and so needs hooks of its own. */
#define PLATFORMS(X) X(0) X(1) X(2) X(3)
#define MOST_PLATFORMS 4

/* The extension is provisional, so the headers' names for its types have changed. */
typedef cl_int(CL_API_CALL *EnqueueCommandBuffer)(cl_uint, cl_command_queue *, void *, cl_uint,
                                                  const cl_event *, cl_event *);

static void *_Atomic enqueue_functions[MOST_PLATFORMS];
static void *_Atomic create_functions[MOST_PLATFORMS];

/* A command buffer's event does not span its commands, so it is counted and not drawn. */
static cl_int enqueue_command_buffer(EnqueueCommandBuffer enqueue, cl_uint queue_count,
                                     cl_command_queue *queues, void *buffer, cl_uint wait_count,
                                     const cl_event *waits, cl_event *event)
{
    CkeCommand command;
    cke_command_begin(&command, "clEnqueueCommandBufferKHR",
                      queue_count > 0 && queues != NULL ? queues[0] : NULL, wait_count, waits,
                      event);
    cl_int status = enqueue(queue_count, queues, buffer, wait_count, waits, event);
    if (status == CL_SUCCESS && command.call.id != 0)
        cke_guest_loss(CKE_API_OPENCL, "OpenCL command buffers, whose commands cannot be timed", 1,
                       false);
    return cke_command_finish_as(&command, CKE_SYNC_MARKER, status);
}

#define DEFINE(platform)                                                                           \
    static cl_int CL_API_CALL enqueue_##platform(cl_uint queue_count, cl_command_queue *queues,    \
                                                 void *buffer, cl_uint wait_count,                 \
                                                 const cl_event *waits, cl_event *event)           \
    {                                                                                              \
        return enqueue_command_buffer((EnqueueCommandBuffer)enqueue_functions[platform],           \
                                      queue_count, queues, buffer, wait_count, waits, event);      \
    }                                                                                              \
    static cl_command_queue CL_API_CALL create_##platform(                                         \
        cl_context context, cl_device_id device, const cl_queue_properties *list, cl_int *status)  \
    {                                                                                              \
        return cke_queue_create(                                                                   \
            (cl_api_clCreateCommandQueueWithProperties)create_functions[platform], context,        \
            device, list, status);                                                                 \
    }

PLATFORMS(DEFINE)

#define ENQUEUE_HOOK(platform) (void *)enqueue_##platform,
#define CREATE_HOOK(platform) (void *)create_##platform,

static const struct {
    const char *name;
    void *_Atomic *functions;
    void *hooks[MOST_PLATFORMS];
} extensions[] = {
    {"clEnqueueCommandBufferKHR", enqueue_functions, {PLATFORMS(ENQUEUE_HOOK)}},
    {"clCreateCommandQueueWithPropertiesKHR", create_functions, {PLATFORMS(CREATE_HOOK)}},
};

static void *hook_for(const char *name, void *function)
{
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        for (size_t slot = 0; slot < MOST_PLATFORMS && !strcmp(name, extensions[i].name); slot++) {
            void *held = NULL;
            if (atomic_compare_exchange_strong(&extensions[i].functions[slot], &held, function) ||
                held == function)
                return extensions[i].hooks[slot];
        }
    }
    return NULL;
}

static void *CL_API_CALL get_address(cl_platform_id platform, const char *name)
{
    void *function = cke_opencl_driver.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (function == NULL)
        return NULL;
    cke_objects_note_lookup(name);
    void *hook = hook_for(name, function);
    if (hook == NULL && strncmp(name, "clEnqueue", strlen("clEnqueue")) == 0)
        cke_guest_notice("opencl", NULL,
                         "the program looked up the extension function %s; any commands that it "
                         "enqueued with it are not in the trace",
                         name);
    return hook != NULL ? hook : function;
}

void cke_opencl_install_extensions(cl_icd_dispatch *hooks)
{
    hooks->clGetExtensionFunctionAddressForPlatform = get_address;
}

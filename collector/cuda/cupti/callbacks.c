#include "collector/cuda/cupti/callbacks.h"

#include "collector/cuda/cupti/calls.h"
#include "collector/cuda/cupti/details.h"
#include "collector/cuda/cupti/functions.h"
#include "collector/cuda/cupti/managed.h"
#include "collector/cuda/cupti/streams.h"
#include "collector/cuda/cupti/values.h"
#include "collector/cuda/cupti/wait_records.h"
#include "collector/cuda/green.h"
#include "collector/cuda/marks.h"
#include "collector/cuda/tracker.h"
#include "collector/ring/guest.h"
#include "collector/support/libraries.h"
#include "collector/support/threads.h"

#include <errno.h>
#include <string.h>

#define PATIENCE_SECONDS 3

static CkeCudaTracker tracker;

/* The callbacks that are CKE_CALLBACK_FOR_WORK. */
static struct {
    pthread_mutex_t lock;
    CUpti_SubscriberHandle subscriber; /* NULL while all callbacks are off */
    CUpti_CallbackId calls[CKE_CUDA_MOST_CALL_IDS];
    size_t count;
    bool are_on;
} for_work = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A forked child cannot use CUDA, and may have been born with the tracker's lock held. */
static bool is_forked_child;

typedef struct {
    const char *name; /* it also fits with more suffixes, such as _v2 or _ptsz */
    /* A letter for each of the first parameters, which are as wide as pointers:
     *   s a stream   c a context   g a green context   f the flags of a recording   . any other
     *   e an event   E where a new event is put        n the parameters of a graph's node */
    const char *parameters;
    CkeCudaAction action;
    /* These may be NULL. */
    void (*after)(const CUpti_CallbackData *data, CkeWireSync sync); /* in place of sending it */
    void (*before)(const CUpti_CallbackData *data);                  /* except during a capture */
    void (*start)(const CkeCupti *cupti); /* for a feature that the program is about to use */
} Rule;

/* CUgraphNodeParams, which toolkits before 12.2 lack, as it is for an event's node. */
typedef struct {
    CUgraphNodeType type;
    int reserved[3];
    CUevent event;
} NodeParameters;

static void start_green(const CkeCupti *cupti)
{
    (void)cupti;
    cke_cuda_green_start();
}

/* The first row that fits a name counts. A query that succeeds tells the host as much as a wait. */
static const Rule rules[] = {
    {"cuEventRecord", "es", CKE_CUDA_RECORD},
    {"cuEventRecordWithFlags", "esf", CKE_CUDA_RECORD},
    {"cuStreamWaitEvent", "se", CKE_CUDA_STREAM_WAITS},
    {"cuEventSynchronize", "e", CKE_CUDA_HOST_WAITS_FOR_EVENT},
    {"cuEventQuery", "e", CKE_CUDA_HOST_WAITS_FOR_EVENT},
    {"cuStreamSynchronize", "s", CKE_CUDA_HOST_WAITS_FOR_STREAM},
    {"cuStreamQuery", "s", CKE_CUDA_HOST_WAITS_FOR_STREAM},
    {"cuCtxSynchronize_v2", "c", CKE_CUDA_HOST_WAITS_FOR_CONTEXT},
    {"cuCtxSynchronize", "", CKE_CUDA_HOST_WAITS_FOR_CONTEXT},
    {"cuStreamBeginCapture", "s", CKE_CUDA_BEGIN_CAPTURE},
    {"cuStreamBeginCaptureToGraph", "s", CKE_CUDA_BEGIN_CAPTURE},
    {"cuStreamBeginRecaptureToGraph", "s", CKE_CUDA_BEGIN_CAPTURE},
    {"cuStreamEndCapture", "s", CKE_CUDA_END_CAPTURE},
    {"cuEventDestroy", "e", CKE_CUDA_DESTROY_EVENT},
    {"cuEventCreate", "E", CKE_CUDA_CREATE_EVENT},
    {"cuCtxRecordEvent", "ce", CKE_CUDA_RECORD_IN_CONTEXT},
    {"cuCtxWaitEvent", "ce", CKE_CUDA_CONTEXT_WAITS},
    {"cuGreenCtxRecordEvent", "ge", CKE_CUDA_RECORD_IN_CONTEXT},
    {"cuGreenCtxWaitEvent", "ge", CKE_CUDA_CONTEXT_WAITS},
    {"cuGreenCtxCreate", "", .start = start_green},
    {"cuGraphLaunch", "", CKE_CUDA_LAUNCH_GRAPH},
    {"cuGraphAddEventRecordNode", "....e", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuGraphEventRecordNodeSetEvent", ".e", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuGraphExecEventRecordNodeSetEvent", "..e", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuGraphAddNode_v2", ".....n", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuGraphAddNode", "....n", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuGraphNodeSetParams", ".n", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuGraphExecNodeSetParams", "..n", CKE_CUDA_PUT_EVENT_IN_GRAPH},
    {"cuStreamWriteValue32", "s", CKE_CUDA_ENQUEUE, cke_cuda_values_write},
    {"cuStreamWriteValue64", "s", CKE_CUDA_ENQUEUE, cke_cuda_values_write},
    {"cuStreamWaitValue32", "s", CKE_CUDA_ENQUEUE, cke_cuda_values_wait},
    {"cuStreamWaitValue64", "s", CKE_CUDA_ENQUEUE, cke_cuda_values_wait},
    {"cuStreamBatchMemOp", "s", CKE_CUDA_ENQUEUE, cke_cuda_values_batch},
    {"cuLaunchHostFunc", "s", CKE_CUDA_ENQUEUE, cke_cuda_functions_enqueued,
     cke_cuda_functions_wrap_launch},
    {"cuStreamAddCallback", "s", CKE_CUDA_ENQUEUE, cke_cuda_functions_enqueued,
     cke_cuda_functions_wrap_callback},
    {"cuMemPrefetchAsync_v2", "....s", CKE_CUDA_ENQUEUE},
    {"cuMemPrefetchAsync", "...s", CKE_CUDA_ENQUEUE},
    {"cuMemAllocManaged", "", .start = cke_cuda_managed_start},
    {"cuLibraryGetManaged", "", .start = cke_cuda_managed_start},
};

/* The only call of the runtime that is followed, and only where wait_records.h says so. */
static const Rule runtime_wait = {"cudaDeviceSynchronize", "", CKE_CUDA_HOST_WAITS_FOR_CONTEXT};

static const Rule *_Atomic rule_of_call[CKE_CUDA_MOST_CALL_IDS];

/* NULL also where the call has no such parameter. */
static void *parameter(const Rule *rule, const CUpti_CallbackData *data, char letter)
{
    const char *place = strchr(rule->parameters, letter);
    return place ? ((void *const *)data->functionParams)[place - rule->parameters] : NULL;
}

/* Follows pointers, so only after the call has succeeded. */
static CUevent event_of(const Rule *rule, const CUpti_CallbackData *data)
{
    const CUevent *created = parameter(rule, data, 'E');
    const NodeParameters *node = parameter(rule, data, 'n');
    /* A later version of the call may have its parameters elsewhere. */
    if (node && strcmp(rule->name, data->functionName) == 0)
        return node->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ? node->event : NULL;
    return created ? *created : parameter(rule, data, 'e');
}

static uint64_t ask_queue(const CkeCupti *cupti, CUcontext context, CUstream stream,
                          bool per_thread)
{
    uint32_t id = 0;
    CUptiResult result = cupti->get_stream_id(context, stream, per_thread, &id);
    return result == CUPTI_SUCCESS ? cke_cuda_queue_id(id) : 0;
}

static uint64_t queue_of_stream(const CkeCupti *cupti, const CUpti_CallbackData *data,
                                CUstream stream)
{
    bool is_default = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    bool per_thread =
        stream == CU_STREAM_PER_THREAD || (!stream && strstr(data->functionName, "_ptsz"));
    CUcontext context =
        is_default && !per_thread ? cke_cuda_green_current(data->context) : data->context;
    uint64_t queue = is_default ? ask_queue(cupti, context, NULL, per_thread)
                                : ask_queue(cupti, NULL, stream, false);
    if (!queue)
        cke_guest_loss(CKE_API_CUDA, "streams of waits that CUPTI could not name", 1, false);
    return queue;
}

/* A context is named by its default stream. */
static uint64_t queue_of(const CkeCupti *cupti, const Rule *rule, const CUpti_CallbackData *data)
{
    if (strchr(rule->parameters, 's'))
        return queue_of_stream(cupti, data, parameter(rule, data, 's'));
    if (strchr(rule->parameters, 'g'))
        return ask_queue(cupti, cke_cuda_green_context(parameter(rule, data, 'g')), NULL, false);
    if (!strchr(rule->parameters, 'c') && rule->action != CKE_CUDA_HOST_WAITS_FOR_CONTEXT)
        return 0;
    CUcontext context = parameter(rule, data, 'c');
    return ask_queue(cupti, context ? context : cke_cuda_green_current(data->context), NULL, false);
}

/* Before the call returns, another thread may record its event again, or be given the handle of
 * the event that it destroys. So the event is looked up, or forgotten, now. */
static void enter(const CkeCupti *cupti, const Rule *rule, const CUpti_CallbackData *data)
{
    CkeCudaStep step = {.action = rule->action, .event = parameter(rule, data, 'e')};
    bool records = step.action == CKE_CUDA_RECORD || step.action == CKE_CUDA_RECORD_IN_CONTEXT;
    *data->correlationData = 0;
    if (step.action == CKE_CUDA_DESTROY_EVENT)
        cke_cuda_tracker_follow(&tracker, &step, &(CkeWireSync){0});
    else if (step.event && !records)
        *data->correlationData = cke_cuda_tracker_event(&tracker, step.event).recording;
    /* Any stream's capture counts, because the call's own stream may be a bad handle. */
    if (rule->before && !cke_cuda_tracker_is_capturing(&tracker))
        rule->before(data);
    if (rule->start)
        rule->start(cupti);
    if (step.action == CKE_CUDA_HOST_WAITS_FOR_CONTEXT)
        cke_cuda_device_waits_cover(cke_cuda_call_id(data->correlationId));
}

static bool is_external(const Rule *rule, const CUpti_CallbackData *data)
{
    const cuEventRecordWithFlags_params *parameters = data->functionParams;
    return strchr(rule->parameters, 'f') && (parameters->flags & CU_EVENT_RECORD_EXTERNAL);
}

static bool is_timed(const Rule *rule, const CUpti_CallbackData *data)
{
    const cuEventCreate_params *parameters = data->functionParams;
    return rule->action == CKE_CUDA_CREATE_EVENT && !(parameters->Flags & CU_EVENT_DISABLE_TIMING);
}

/* cudaDeviceSynchronize and the driver's call within it have one id, and are one wait. */
static bool is_repeated(const CkeCudaStep *step)
{
    static _Thread_local uint64_t last_call;
    if (step->action != CKE_CUDA_HOST_WAITS_FOR_CONTEXT)
        return false;
    bool is_same = step->call == last_call;
    last_call = step->call;
    return is_same;
}

/* The program's handles are looked at only once the driver has accepted them. */
static void leave(const CkeCupti *cupti, const Rule *rule, const CUpti_CallbackData *data)
{
    if (rule->action == CKE_CUDA_NOTHING || rule->action == CKE_CUDA_DESTROY_EVENT ||
        !cke_cuda_action_took_effect(rule->action, *(const int *)data->functionReturnValue))
        return;
    CkeCudaStep step = {.action = rule->action,
                        .call = cke_cuda_call_id(data->correlationId),
                        .queue = queue_of(cupti, rule, data),
                        .event = event_of(rule, data),
                        .recording = rule->before ? 0 : *data->correlationData,
                        .is_timed = is_timed(rule, data),
                        .is_external = is_external(rule, data)};
    CkeWireSync sync;
    bool is_dependency = cke_cuda_tracker_follow(&tracker, &step, &sync);
    if (step.action == CKE_CUDA_BEGIN_CAPTURE || step.action == CKE_CUDA_END_CAPTURE)
        cke_cuda_callbacks_follow_recording(cupti);
    if (!is_dependency || is_repeated(&step))
        return;
    if (rule->after)
        rule->after(data, sync);
    else
        cke_cuda_call_send_sync(&sync);
}

/* Neither call is part of its own capture. */
static void follow_marks(CUpti_CallbackId call, const CUpti_CallbackData *data)
{
    if (call == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart && data->callbackSite == CUPTI_API_EXIT)
        cke_cuda_mark_profiler(true);
    if (call == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop && data->callbackSite == CUPTI_API_ENTER)
        cke_cuda_mark_profiler(false);
}

void cke_cuda_callbacks_receive(void *cupti, CUpti_CallbackDomain domain, CUpti_CallbackId call,
                                const void *details)
{
    /* An exit handler may call CUDA when a signal has interrupted this with the lock held. */
    static _Thread_local volatile bool is_inside;
    bool is_known = domain == CUPTI_CB_DOMAIN_DRIVER_API && call < CKE_CUDA_MOST_CALL_IDS;
    const Rule *rule = is_known ? rule_of_call[call] : NULL;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API &&
        cke_cuda_device_wait_may_be_overlooked(cupti, call))
        rule = &runtime_wait;
    if (is_inside || is_forked_child)
        return;
    is_inside = true;
    int saved_errno = errno;
    const CUpti_CallbackData *data = details;
    if (is_known)
        follow_marks(call, data);
    cke_cuda_details_receive(cupti, domain, call, details);
    if (rule && data->callbackSite == CUPTI_API_ENTER)
        enter(cupti, rule, data);
    else if (rule)
        leave(cupti, rule, data);
    errno = saved_errno;
    is_inside = false;
}

static const Rule *find_rule(const char *name)
{
    for (const Rule *rule = rules; rule < rules + CKE_COUNT(rules); rule++) {
        size_t length = strlen(rule->name);
        if (strncmp(rule->name, name, length) == 0 && (!name[length] || name[length] == '_'))
            return rule;
    }
    return NULL;
}

static void note_fork(void)
{
    is_forked_child = true;
}

typedef struct {
    CUpti_SubscriberHandle subscriber;
    bool enable;
} Change;

static CUptiResult switch_callback(const CkeCupti *cupti, CUpti_CallbackId call, const char *name,
                                   const void *data)
{
    const Change *change = data;
    rule_of_call[call] = find_rule(name);
    CkeCallbackNeed need = cke_cuda_details_want(call, name);
    if (change->enable && need == CKE_CALLBACK_FOR_WORK && !rule_of_call[call])
        for_work.calls[for_work.count++] = call;
    if (need != CKE_CALLBACK_ALWAYS && !rule_of_call[call])
        return CKE_CALL_PASSED_OVER;
    return cupti->enable_callback(change->enable, change->subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                  call);
}

static void switch_for_work(const CkeCupti *cupti, bool enable)
{
    for (size_t i = 0; for_work.subscriber && for_work.are_on != enable && i < for_work.count; i++)
        cupti->enable_callback(enable, for_work.subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                               for_work.calls[i]);
    for_work.are_on = enable && for_work.subscriber;
}

void cke_cuda_callbacks_follow_recording(const CkeCupti *cupti)
{
    if (!cke_thread_lock(&for_work.lock, PATIENCE_SECONDS))
        return;
    switch_for_work(cupti,
                    cke_cuda_calls_are_recorded() || cke_cuda_tracker_is_capturing(&tracker));
    if (!cke_cuda_calls_are_recorded())
        cke_cuda_details_switch_hints(cupti);
    pthread_mutex_unlock(&for_work.lock);
}

CUptiResult cke_cuda_callbacks_switch_marks(const CkeCupti *cupti,
                                            CUpti_SubscriberHandle subscriber, bool enable)
{
    CUptiResult result = cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                                CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    return result != CUPTI_SUCCESS
               ? result
               : cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                        CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
}

CUptiResult cke_cuda_callbacks_switch(const CkeCupti *cupti, CUpti_SubscriberHandle subscriber,
                                      bool enable)
{
    if (enable)
        pthread_atfork(NULL, NULL, note_fork);
    const CUpti_CallbackId wait = CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020;
    /* If this is refused, the wait is taken from the call's activity record. */
    if (cke_cuda_device_wait_may_be_overlooked(cupti, wait))
        cupti->enable_callback(enable, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, wait);
    cke_cuda_details_switch(cupti, subscriber, enable);
    CUptiResult result =
        cke_cuda_calls_switch_each(cupti, switch_callback, &(Change){subscriber, enable});
    pthread_mutex_lock(&for_work.lock);
    switch_for_work(cupti, false);
    for_work.subscriber = enable ? subscriber : NULL;
    pthread_mutex_unlock(&for_work.lock);
    return result;
}

bool cke_cuda_callbacks_saw_recordings(void)
{
    return cke_cuda_tracker_has_recordings(&tracker);
}

#include "collector/cuda/sm/waits.h"

#include "collector/cuda/sm/calls.h"
#include "collector/cuda/sm/modules.h"
#include "collector/cuda/sm/queues.h"
#include "collector/ring/guest.h"

static CkeCudaTracker tracker;

static void follow(CkeCudaStep step)
{
    CkeWireSync sync;
    step.call = cke_sm_call()->id;
    if (cke_cuda_tracker_follow(&tracker, &step, &sync) && sync.call && !cke_sm_call()->is_outside)
        cke_guest_send(&sync, sizeof sync);
}

/* For a whole context the driver records and waits on a stream of its own, which we do not name. */
static uint64_t queue_of(const Sanitizer_EventData *data)
{
    const void *scope = cke_sm_call()->scope;
    return scope ? cke_sm_queue_of_context(data, scope)
                 : cke_sm_queue_id(data->context, data->hStream, false);
}

void cke_sm_waits_add_event(Sanitizer_CallbackId id, const Sanitizer_EventData *data)
{
    const CkeSmCall *call = cke_sm_call();
    CkeCudaStep step = {.event = data->event, .is_external = call->records_externally};
    if (id == SANITIZER_CBID_EVENTS_CREATED) {
        step.action = CKE_CUDA_CREATE_EVENT;
    } else if (id == SANITIZER_CBID_EVENTS_DESTROYED) {
        step.action = CKE_CUDA_DESTROY_EVENT;
    } else if (id == SANITIZER_CBID_EVENTS_RECORD) {
        step.action = call->scope ? CKE_CUDA_RECORD_IN_CONTEXT : CKE_CUDA_RECORD;
        step.queue = queue_of(data);
    } else if (id == SANITIZER_CBID_EVENTS_STREAM_WAIT) {
        CkeCudaEvent event = cke_cuda_tracker_event(&tracker, data->event);
        step.action = call->scope ? CKE_CUDA_CONTEXT_WAITS : CKE_CUDA_STREAM_WAITS;
        step.recording = event.recording;
        /* Asking names the stream, which a wait for nothing is no reason to do. */
        step.queue = event.recording || event.is_captured ? queue_of(data) : 0;
    } else if (id == SANITIZER_CBID_EVENTS_SYNCHRONIZE) {
        step.action = CKE_CUDA_HOST_WAITS_FOR_EVENT;
        step.recording = cke_cuda_tracker_event(&tracker, data->event).recording;
    }
    follow(step);
}

void cke_sm_waits_add_host_wait(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *data)
{
    const CkeSmCall *call = cke_sm_call();
    const CkeSmContext *context = cke_sm_context_find(data->context);
    bool is_for_stream = id == SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED;
    if (!call->id || !context ||
        (!is_for_stream && id != SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED))
        return;
    CkeSmWait wait = {.context = context->id, .start_ns = call->start_ns, .end_ns = cke_host_now()};
    if (is_for_stream)
        wait.queue = cke_sm_queue_id(data->context, data->hStream, false);
    follow((CkeCudaStep){.action = is_for_stream ? CKE_CUDA_HOST_WAITS_FOR_STREAM
                                                 : CKE_CUDA_HOST_WAITS_FOR_CONTEXT,
                         .queue = wait.queue});
    cke_sm_drain_note_wait(wait);
}

/* The stream is the first parameter of all these calls. A capture that begins on a per-thread
 * default stream goes unseen, because only the streams that the program created can be looked up.
 */
void cke_sm_waits_add_capture(CkeCudaAction action, const Sanitizer_CallbackData *data)
{
    if (!data->functionParams || !data->functionReturnValue ||
        !cke_cuda_action_took_effect(action, *(const int *)data->functionReturnValue))
        return;
    uint64_t queue = cke_sm_queue_find(*(const CUstream *)data->functionParams);
    if (queue)
        follow((CkeCudaStep){.action = action, .queue = queue});
}

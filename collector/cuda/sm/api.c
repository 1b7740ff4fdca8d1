#include "collector/cuda/sm/api.h"

#include "collector/cuda/marks.h"
#include "collector/cuda/names.h"
#include "collector/cuda/sm/calls.h"
#include "collector/cuda/sm/launches.h"
#include "collector/cuda/sm/queues.h"
#include "collector/cuda/sm/waits.h"
#include "collector/cuda/uses.h"
#include "collector/ring/capture.h"
#include "collector/ring/guest.h"
#include "collector/stacks/stack.h"

#include <generated_cuda_meta.h>

/* The ids of driver calls that early toolkits of CUDA 12 lack. */
enum {
    CAPTURE_TO_GRAPH = 720,
    CAPTURE_TO_GRAPH_PER_THREAD = 721,
    CREATE_GREEN = 743,
    RECORD_IN_GREEN = 749,
    WAIT_IN_GREEN = 750,
    RECORD_IN_CONTEXT = 755,
    WAIT_IN_CONTEXT = 756,
};

/* The variants for per-thread default streams have the same parameters. */
static void note_parameters(CkeSmCall *call, Sanitizer_CallbackId id, const void *parameters)
{
    const cuLaunchKernel_params *plain = parameters;
    const cuLaunchKernelEx_params *extended = parameters;
    const cuLaunchCooperativeKernel_params *cooperative = parameters;
    const cuEventRecordWithFlags_params *record = parameters;
    switch (id) {
    case SANITIZER_CBID_DRIVER_API_cuLaunchKernel:
    case SANITIZER_CBID_DRIVER_API_cuLaunchKernel_ptsz:
        call->dynamic_shared_bytes = plain->sharedMemBytes;
        break;
    case SANITIZER_CBID_DRIVER_API_cuLaunchKernelEx:
    case SANITIZER_CBID_DRIVER_API_cuLaunchKernelEx_ptsz:
        call->dynamic_shared_bytes = extended->config ? extended->config->sharedMemBytes : 0;
        break;
    case SANITIZER_CBID_DRIVER_API_cuLaunchCooperativeKernel:
    case SANITIZER_CBID_DRIVER_API_cuLaunchCooperativeKernel_ptsz:
        call->dynamic_shared_bytes = cooperative->sharedMemBytes;
        break;
    case SANITIZER_CBID_DRIVER_API_cuEventRecordWithFlags:
    case SANITIZER_CBID_DRIVER_API_cuEventRecordWithFlags_ptsz:
        call->records_externally = record->flags & CU_EVENT_RECORD_EXTERNAL;
        break;
    case RECORD_IN_GREEN:
    case WAIT_IN_GREEN:
    case RECORD_IN_CONTEXT:
    case WAIT_IN_CONTEXT:
        call->scope = *(void *const *)parameters;
        break;
    default:
        break;
    }
}

/* What a driver call needs is worked out from its name, once. */
typedef struct {
    _Atomic bool is_known;
    _Atomic bool hints_at_backward;
    const CkeCudaUse *_Atomic use;
} Plan;

static const Plan *plan_of(Sanitizer_CallbackId id, const Sanitizer_CallbackData *data)
{
    static Plan plans[CKE_CUDA_MOST_CALL_IDS];
    Plan *plan = &plans[id < CKE_CUDA_MOST_CALL_IDS ? id : 0];
    if (plan != plans && !plan->is_known && data->functionName) {
        plan->use = cke_cuda_use_find(data->functionName);
        plan->hints_at_backward = cke_cuda_call_hints_at_backward(data->functionName);
        plan->is_known = true;
    }
    return plan;
}

static void enter_driver(Sanitizer_CallbackId id, const Sanitizer_CallbackData *data)
{
    const Plan *plan = plan_of(id, data);
    if (id == SANITIZER_CBID_DRIVER_API_cuProfilerStart ||
        id == SANITIZER_CBID_DRIVER_API_cuProfilerStop)
        cke_cuda_mark_profiler(id == SANITIZER_CBID_DRIVER_API_cuProfilerStart);
    if (plan->hints_at_backward)
        cke_stack_take_hint();
    if (plan->use)
        cke_cuda_use_enter(plan->use, data->functionParams);
}

static void enter(CkeSmCall *call, bool is_driver, Sanitizer_CallbackId id,
                  const Sanitizer_CallbackData *data)
{
    static _Atomic uint64_t last_id;
    if (is_driver)
        enter_driver(id, data);
    if (!call->id) {
        uint32_t name = cke_cuda_call_name(is_driver, id, data->functionName);
        if (!name || name == CKE_CUDA_NAME_UNKNOWN)
            return;
        bool is_outside = !cke_capture_is_on();
        uint32_t stack = is_outside ? 0 : cke_stack_take();
        *call = (CkeSmCall){.id = ++last_id,
                            .is_outside = is_outside,
                            .name = name,
                            .stack = stack,
                            .start_ns = cke_host_now()};
    }
    call->depth++;
    if (is_driver && data->functionParams)
        note_parameters(call, id, data->functionParams);
}

static void finish(CkeSmCall *call, const Sanitizer_CallbackData *data)
{
    /* The runtime's codes for these two are the driver's. */
    int status = data->functionReturnValue ? *(const int *)data->functionReturnValue : 0;
    bool failed = status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY;
    if (failed)
        cke_sm_launches_discard(call);

    bool awaited = call->first_launch && !call->first_launch->next;
    CkeWireCall record = {
        .header = {CKE_WIRE_CALL, CKE_API_CUDA, CKE_CLOCK_HOST, awaited ? CKE_WIRE_AWAITED : 0, 0},
        .id = call->id,
        .start_ns = call->start_ns,
        .end_ns = cke_host_now(),
        .name = call->name,
        .tid = cke_guest_tid(),
        .flags = failed ? CKE_CALL_FAILED : 0,
        .stack = call->stack,
    };
    if (!call->is_outside)
        cke_guest_send(&record, sizeof record);
    cke_sm_launches_submit(call, awaited);
    *call = (CkeSmCall){0};
}

static void leave_driver(Sanitizer_CallbackId id, const Sanitizer_CallbackData *data)
{
    const CkeCudaUse *use = plan_of(id, data)->use;
    const CUresult *result = data->functionReturnValue;
    bool has_succeeded = result && *result == CUDA_SUCCESS;
    if (use && has_succeeded && !(cke_sm_call()->is_outside && cke_cuda_use_is_operation(use)))
        cke_sm_call()->accesses = cke_cuda_use_leave(use, data->functionParams, data->symbolName);
    switch (id) {
    case CREATE_GREEN:
        if (has_succeeded)
            cke_sm_queue_add_green(**(CkeGreen *const *)data->functionParams);
        break;
    case SANITIZER_CBID_DRIVER_API_cuStreamBeginCapture:
    case SANITIZER_CBID_DRIVER_API_cuStreamBeginCapture_ptsz:
    case SANITIZER_CBID_DRIVER_API_cuStreamBeginCapture_v2:
    case SANITIZER_CBID_DRIVER_API_cuStreamBeginCapture_v2_ptsz:
    case CAPTURE_TO_GRAPH:
    case CAPTURE_TO_GRAPH_PER_THREAD:
        cke_sm_waits_add_capture(CKE_CUDA_BEGIN_CAPTURE, data);
        break;
    case SANITIZER_CBID_DRIVER_API_cuStreamEndCapture:
    case SANITIZER_CBID_DRIVER_API_cuStreamEndCapture_ptsz:
        cke_sm_waits_add_capture(CKE_CUDA_END_CAPTURE, data);
        break;
    default:
        break;
    }
}

void cke_sm_api_receive(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                        const Sanitizer_CallbackData *data)
{
    CkeSmCall *call = cke_sm_call();
    bool is_driver = domain == SANITIZER_CB_DOMAIN_DRIVER_API;
    if (data->callbackSite == SANITIZER_API_ENTER) {
        enter(call, is_driver, id, data);
        return;
    }
    if (is_driver)
        leave_driver(id, data);
    cke_sm_queue_describe_created();
    if (call->id && --call->depth == 0)
        finish(call, data);
}

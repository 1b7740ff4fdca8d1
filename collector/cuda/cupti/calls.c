#include "collector/cuda/cupti/calls.h"

#include "collector/ring/guest.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

uint64_t cke_cuda_call_id(uint32_t correlation)
{
    static _Atomic int64_t latest;
    if (correlation == CUPTI_CORRELATION_ID_UNKNOWN)
        return 0;
    int64_t known = atomic_load_explicit(&latest, memory_order_relaxed);
    int64_t nearest = known + (int32_t)(correlation - (uint32_t)known);
    int64_t id = nearest > 0 ? nearest : correlation;
    atomic_store_explicit(&latest, id, memory_order_relaxed);
    return (uint64_t)id;
}

static atomic_bool is_recording;

void cke_cuda_calls_set_recording(bool is_on)
{
    is_recording = is_on;
}

bool cke_cuda_calls_are_recorded(void)
{
    return is_recording;
}

void cke_cuda_call_send_sync(const CkeWireSync *sync)
{
    if (is_recording && cke_host_now() >= cke_settings()->from_ns)
        cke_guest_send(sync, sizeof *sync);
}

/* Without its leading underscores, but with its suffixes; NULL when CUPTI knows no such call. */
static const char *full_name(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                             CUpti_CallbackId call)
{
    const char *name = NULL;
    if (cupti->get_callback_name(domain, call, &name) != CUPTI_SUCCESS || !name)
        return NULL;
    return name + strspn(name, "_");
}

uint32_t cke_cuda_calls_look_up(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                                CUpti_CallbackId call)
{
    bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    uint32_t name = cke_cuda_call_name(is_driver, call, NULL);
    if (name != CKE_CUDA_NAME_UNKNOWN)
        return name;
    const char *full = full_name(cupti, domain, call);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "CUDA call %u", call);
    return cke_cuda_call_name(is_driver, call, full ? full : numbered);
}

static void silence(const CkeCupti *cupti, CUpti_CallbackDomain domain, CkeCuptiSwitchCall *enable)
{
    for (CUpti_CallbackId call = 1; enable && call < CKE_CUDA_MOST_CALL_IDS; call++) {
        const char *name = full_name(cupti, domain, call);
        if (name && cke_cuda_call_is_bookkeeping(name))
            enable(call, 0);
    }
}

void cke_cuda_calls_silence(const CkeCupti *cupti)
{
    silence(cupti, CUPTI_CB_DOMAIN_RUNTIME_API, cupti->enable_runtime_call);
    silence(cupti, CUPTI_CB_DOMAIN_DRIVER_API, cupti->enable_driver_call);
}

CUptiResult cke_cuda_calls_switch_each(const CkeCupti *cupti, CkeCallSwitch *change,
                                       const void *data)
{
    CUptiResult verdict = CUPTI_ERROR_INVALID_PARAMETER;
    for (CUpti_CallbackId call = 1; call < CKE_CUDA_MOST_CALL_IDS; call++) {
        const char *name = full_name(cupti, CUPTI_CB_DOMAIN_DRIVER_API, call);
        CUptiResult result = name ? change(cupti, call, name, data) : CKE_CALL_PASSED_OVER;
        if (result == CUPTI_SUCCESS)
            verdict = result;
        else if (result != CKE_CALL_PASSED_OVER)
            return result;
    }
    return verdict;
}

static CUptiResult switch_record(const CkeCupti *cupti, CUpti_CallbackId call, const char *name,
                                 const void *enable)
{
    if (cke_cuda_call_is_bookkeeping(name))
        return CKE_CALL_PASSED_OVER;
    return cupti->enable_driver_call(call, *(const bool *)enable);
}

CUptiResult cke_cuda_calls_switch_driver(const CkeCupti *cupti, bool enable)
{
    return cke_cuda_calls_switch_each(cupti, switch_record, &enable);
}

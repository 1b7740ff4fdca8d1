#include "collector/cuda/sm/calls.h"

#include "collector/ring/guest.h"

static _Thread_local CkeSmCall current;

CkeSmCall *cke_sm_call(void)
{
    return &current;
}

int64_t cke_sm_call_send_overhead(CkeOverheadKind kind, int64_t start_ns)
{
    int64_t now_ns = cke_host_now();
    if (current.id && !current.is_outside)
        cke_guest_overhead(CKE_API_CUDA, kind, current.id,
                           start_ns > current.start_ns ? start_ns : current.start_ns, now_ns);
    return now_ns;
}

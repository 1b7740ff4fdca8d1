#include "collector/cuda/cupti/managed.h"

#include "collector/cuda/device.h"
#include "collector/ring/guest.h"

#include <stdatomic.h>

#define TO_DEVICE CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD
#define TO_HOST CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH

typedef enum {
    UNUSED,
    STARTING,
    STARTED,
    STOPPED,
} State;

/* No lock, because CUPTI may wait for its callbacks in the thread that stops. */
static _Atomic State state;
static atomic_bool is_wanted;

/* Records come late, so they go by their own times. */
static _Atomic int64_t kept_until_ns;

static CUptiResult enable(const CkeCupti *cupti)
{
    const CUpti_ActivityUnifiedMemoryCounterScope scope =
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
    CUpti_ActivityUnifiedMemoryCounterConfig wanted[] = {
        {.scope = scope, .kind = TO_DEVICE, .enable = 1},
        {.scope = scope, .kind = TO_HOST, .enable = 1},
    };
    CUptiResult result = cupti->configure_migrations(wanted, sizeof wanted / sizeof *wanted);
    if (result != CUPTI_SUCCESS)
        return result;
    return cupti->enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void cke_cuda_managed_start(const CkeCupti *cupti)
{
    is_wanted = true;
    State expected = UNUSED;
    if (!atomic_compare_exchange_strong(&state, &expected, STARTING))
        return;
    CUptiResult result = enable(cupti);
    expected = STARTING;
    if (result != CUPTI_SUCCESS)
        cke_guest_notice("cupti", NULL,
                         "CUPTI cannot record the migrations of managed memory here (%s), so page "
                         "faults will look like slow kernels",
                         cke_cupti_result_name(cupti, result));
    else if (!atomic_compare_exchange_strong(&state, &expected, STARTED))
        cupti->disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void cke_cuda_managed_allow(const CkeCupti *cupti, bool is_allowed)
{
    if (!is_allowed && atomic_exchange(&state, STOPPED) == STARTED)
        cupti->disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    if (is_allowed && atomic_compare_exchange_strong(&state, &(State){STOPPED}, UNUSED) &&
        is_wanted)
        cke_cuda_managed_start(cupti);
}

void cke_cuda_managed_keep(bool is_on)
{
    kept_until_ns = is_on ? INT64_MAX : cke_clock_read(CLOCK_REALTIME);
}

void cke_cuda_managed_translate(const CUpti_ActivityUnifiedMemoryCounter2 *record)
{
    bool to_host = record->counterKind == TO_HOST;
    bool is_outside =
        cke_settings()->trigger != CKE_TRIGGER_NONE && (int64_t)record->start > kept_until_ns;
    if ((!to_host && record->counterKind != TO_DEVICE) || is_outside)
        return;
    /* CUPTI's cause PREFETCH is the driver's own guess at the pages around a fault. */
    bool was_asked_for = record->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER;
    CkeWireMigration migration = {
        .header = {.type = CKE_WIRE_MIGRATION, .api = CKE_API_CUDA, .clock = CKE_CLOCK_REALTIME},
        .start_ns = (int64_t)record->start,
        .end_ns = (int64_t)record->end,
        .bytes = (int64_t)record->value,
        .device = cke_cuda_device_send(to_host ? record->srcId : record->dstId, 0),
        .flags =
            (to_host ? CKE_MIGRATION_TO_HOST : 0) | (was_asked_for ? CKE_MIGRATION_PREFETCHED : 0),
    };
    cke_guest_send(&migration, sizeof migration);
}

#include "collector/cuda/cupti/functions.h"

#include "collector/cuda/clock.h"
#include "collector/cuda/cupti/calls.h"
#include "collector/ring/guest.h"

#include <stdatomic.h>

/* With more than this many waiting to run, the others run untimed. */
#define SLOT_COUNT 16384
#define MOST_TRIES 8

/* In place of a slot's number, for a call outside a capture. */
#define NOT_WANTED (SLOT_COUNT + 1)

/* The function may run before its call returns. Whichever ends last sends the record and frees the
 * slot. So a call that failed, or was captured into a graph unnoticed, keeps its slot for good, and
 * the wrapper still works however often the driver runs it. */
enum {
    TAKEN = 1 << 0,
    ENQUEUED = 1 << 1,
    RAN = 1 << 2,
};

typedef struct {
    atomic_uint state;
    CUhostFn function;
    CUstreamCallback callback;
    void *data;
    CkeWireHostFunction record;
} Slot;

static Slot slots[SLOT_COUNT];

/* Puts the slot in place of the program's own data. NULL when none is free, or wanted. */
static Slot *take_slot(const CUpti_CallbackData *call, void **data)
{
    static atomic_uint next;
    if (!cke_cuda_calls_are_recorded()) {
        *call->correlationData = NOT_WANTED;
        return NULL;
    }
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        unsigned index = next++ % SLOT_COUNT;
        Slot *slot = &slots[index];
        unsigned unused = 0;
        if (!atomic_compare_exchange_strong(&slot->state, &unused, TAKEN))
            continue;
        slot->data = *data;
        *data = slot;
        *call->correlationData = index + 1;
        return slot;
    }
    return NULL;
}

static void reach(Slot *slot, unsigned stage)
{
    if ((atomic_fetch_or(&slot->state, stage) | stage) != (TAKEN | ENQUEUED | RAN))
        return;
    CkeWireHostFunction record = slot->record;
    slot->state = 0;
    cke_guest_send(&record, sizeof record);
}

static void begin(Slot *slot)
{
    slot->record.header = (CkeWireHeader){.type = CKE_WIRE_HOST_FUNCTION, .api = CKE_API_CUDA};
    slot->record.tid = cke_guest_tid();
    slot->record.start_ns = cke_cuda_clock_now(&slot->record.header.clock);
}

static void end(Slot *slot)
{
    slot->record.end_ns = cke_cuda_clock_now(&slot->record.header.clock);
    reach(slot, RAN);
}

static void run_function(void *data)
{
    Slot *slot = data;
    begin(slot);
    slot->function(slot->data);
    end(slot);
}

static void run_callback(CUstream stream, CUresult status, void *data)
{
    Slot *slot = data;
    begin(slot);
    slot->callback(stream, status, slot->data);
    end(slot);
}

void cke_cuda_functions_wrap_launch(const CUpti_CallbackData *data)
{
    cuLaunchHostFunc_params *parameters = (void *)data->functionParams;
    Slot *slot = parameters->fn ? take_slot(data, &parameters->userData) : NULL;
    if (!slot)
        return;
    slot->function = parameters->fn;
    parameters->fn = run_function;
}

void cke_cuda_functions_wrap_callback(const CUpti_CallbackData *data)
{
    cuStreamAddCallback_params *parameters = (void *)data->functionParams;
    Slot *slot = parameters->callback ? take_slot(data, &parameters->userData) : NULL;
    if (!slot)
        return;
    slot->callback = parameters->callback;
    parameters->callback = run_callback;
}

void cke_cuda_functions_enqueued(const CUpti_CallbackData *data, CkeWireSync sync)
{
    uint64_t number = *data->correlationData;
    if (number == 0 || number > SLOT_COUNT) {
        if (number != NOT_WANTED && cke_cuda_calls_are_recorded() &&
            cke_host_now() >= cke_settings()->from_ns)
            cke_guest_loss(CKE_API_CUDA, "host functions that could not be timed", 1, false);
        return;
    }
    Slot *slot = &slots[number - 1];
    slot->record.call = sync.call;
    slot->record.queue = sync.queue;
    reach(slot, ENQUEUED);
}

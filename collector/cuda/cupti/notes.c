#include "collector/cuda/cupti/notes.h"

#include "collector/ring/guest.h"

#include <stdatomic.h>

#define SLOT_COUNT (1 << 20)

/* The correlation id, above the note's own. */
static _Atomic uint64_t slots[CKE_NOTE_COUNT][SLOT_COUNT];

void cke_cuda_note_put(CkeCudaNote note, uint32_t correlation, uint32_t id)
{
    if (id)
        atomic_store_explicit(&slots[note][correlation % SLOT_COUNT],
                              (uint64_t)correlation << 32 | id, memory_order_release);
}

uint32_t cke_cuda_note_get(CkeCudaNote note, uint32_t correlation)
{
    static atomic_bool was_late;
    uint64_t slot =
        atomic_load_explicit(&slots[note][correlation % SLOT_COUNT], memory_order_acquire);
    int32_t age = (int32_t)((uint32_t)(slot >> 32) - correlation);
    if (slot && age > 0 && !atomic_exchange(&was_late, true))
        cke_guest_notice("stacks", NULL,
                         "some CUDA work has no stack or no buffers, because a million more calls "
                         "were made before CUPTI reported it");
    return age == 0 ? (uint32_t)slot : 0;
}

#include "collector/stacks/repeats.h"

#include "collector/ring/guest.h"
#include "collector/support/map.h"
#include "collector/support/symbols.h"

#include <stdlib.h>
#include <string.h>

#define MOST_BYTES (8 << 20)
#define MOST_WITH_ONE_KEY 8

typedef struct Repeat {
    struct Repeat *next; /* with the same key */
    uint32_t id;
    uint16_t count;
    uint16_t place; /* in that list, from its end */
    CkeReturn returns[];
} Repeat;

static struct {
    CkeMap by_key;
    size_t bytes;
} known;

/* From the inside out, so that it reads only frames that are there. It is not sanitized, because
 * they are other functions'. */
CKE_BEFORE_SANITIZERS static bool is_current(const Repeat *repeat)
{
    for (uint32_t i = 0; i < repeat->count; i++) {
        if (*repeat->returns[i].slot != repeat->returns[i].address)
            return false;
    }
    return true;
}

uint32_t cke_repeats_find(uint64_t key)
{
    const Repeat *repeat = cke_map_get(&known.by_key, CKE_NUMBER_KEY(key));
    while (repeat && !is_current(repeat))
        repeat = repeat->next;
    return repeat ? repeat->id : 0;
}

void cke_repeats_add(uint64_t key, const CkeTrail *trail, uint32_t id)
{
    Repeat *next = cke_map_get(&known.by_key, CKE_NUMBER_KEY(key));
    size_t bytes = trail->count * sizeof *trail->returns;
    bool has_room = known.bytes < MOST_BYTES && (!next || next->place + 1 < MOST_WITH_ONE_KEY);
    Repeat *repeat = id && trail->is_whole && has_room ? malloc(sizeof *repeat + bytes) : NULL;
    if (!repeat)
        return;
    *repeat = (Repeat){next, id, trail->count, next ? next->place + 1 : 0};
    memcpy(repeat->returns, trail->returns, bytes);
    if (cke_map_put(&known.by_key, CKE_NUMBER_KEY(key), repeat))
        known.bytes += sizeof *repeat + bytes;
    else
        free(repeat);
}

void cke_repeats_forget(void)
{
    for (size_t i = 0; i < known.by_key.capacity; i++) {
        Repeat *first = known.by_key.slots[i].value;
        for (Repeat *other; first && (other = first->next); free(other))
            first->next = other->next;
    }
    cke_map_clear(&known.by_key);
    known.bytes = 0;
}

void cke_repeats_abandon_in_child(void)
{
    cke_guest_abandon(&known, sizeof known);
}

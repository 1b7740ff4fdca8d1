#include "viewer/timeline/residency.h"

#include <string.h>

/* More kernels than any SM can hold; it bounds the work on a trace that claims otherwise. */
enum {
    MAX_RESIDENTS = 64,
};

typedef struct {
    uint32_t operation;
    int64_t until_ns;
} Resident;

typedef struct {
    CkeResidency *residencies;
    uint32_t residency_count;
    Resident residents[MAX_RESIDENTS];
    unsigned count;
    int64_t since_ns; /* when the residents last changed */
} Sweep;

static void close_stretch(Sweep *sweep, int64_t end_ns, bool keep_empty)
{
    if (sweep->count > 0 && (end_ns > sweep->since_ns || keep_empty)) {
        CkeResidency residency = {.start_ns = sweep->since_ns, .end_ns = end_ns};
        unsigned first = sweep->count - MIN(sweep->count, CKE_RESIDENCY_KERNELS);
        for (unsigned i = 0; i < CKE_RESIDENCY_KERNELS; i++)
            residency.operations[i] =
                first + i < sweep->count ? sweep->residents[first + i].operation : CKE_NONE;
        sweep->residencies[sweep->residency_count++] = residency;
    }
    sweep->since_ns = end_ns;
}

static void remove_resident(Sweep *sweep, unsigned index)
{
    sweep->count--;
    memmove(&sweep->residents[index], &sweep->residents[index + 1],
            (sweep->count - index) * sizeof(Resident));
}

static void depart_until(Sweep *sweep, int64_t time_ns)
{
    while (sweep->count > 0) {
        unsigned next = 0;
        for (unsigned i = 1; i < sweep->count; i++)
            if (sweep->residents[i].until_ns < sweep->residents[next].until_ns)
                next = i;
        if (sweep->residents[next].until_ns > time_ns)
            return;
        close_stretch(sweep, sweep->residents[next].until_ns, false);
        remove_resident(sweep, next);
    }
}

static void arrive(Sweep *sweep, const CkeBlock *block)
{
    for (unsigned i = 0; i < sweep->count; i++) {
        if (sweep->residents[i].operation == block->operation) {
            sweep->residents[i].until_ns = MAX(sweep->residents[i].until_ns, block->end_ns);
            return;
        }
    }
    close_stretch(sweep, block->start_ns, false);
    if (sweep->count == MAX_RESIDENTS)
        remove_resident(sweep, 0);
    sweep->residents[sweep->count++] = (Resident){block->operation, block->end_ns};
    /* A block shorter than the clock's step must still show. */
    if (block->end_ns == block->start_ns)
        close_stretch(sweep, block->end_ns, true);
}

uint32_t cke_residencies_find(const CkeTrace *trace, const uint32_t *blocks, uint32_t count,
                              CkeResidency *residencies)
{
    Sweep sweep = {.residencies = residencies};
    for (uint32_t i = 0; i < count; i++) {
        const CkeBlock *block = &trace->blocks[blocks[i]];
        depart_until(&sweep, block->start_ns);
        arrive(&sweep, block);
    }
    depart_until(&sweep, INT64_MAX);
    return sweep.residency_count;
}

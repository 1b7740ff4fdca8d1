#include "analysis/explain/facts/outputs.h"

#include "analysis/explain/thresholds.h"

enum {
    PLACES = 32, /* the bits of a mask */
};

/* The launches of one kernel with one number of buffers. An operator that works in place has fewer.
 */
typedef struct {
    uint64_t key;
    uint32_t outputs;
    uint32_t launches;
    double takes_result[PLACES]; /* how often; half where it is unknown which one is the result */
} Signature;

struct CkeOutputs {
    const CkeFootprints *footprints;
    GHashTable *signatures;
};

static uint64_t key_of(const CkeTrace *trace, const CkeOperation *operation)
{
    return (uint64_t)trace->shapes[operation->shape].name << 32 |
           cke_operation_accesses(trace, operation).count;
}

static Signature *signature_of(const CkeOutputs *outputs, const CkeOperation *operation)
{
    uint64_t key = key_of(outputs->footprints->trace, operation);
    return g_hash_table_lookup(outputs->signatures, &key);
}

static uint32_t bit_of(uint32_t place)
{
    return place < PLACES ? 1U << place : 0;
}

/* Those on the device. */
static uint32_t places_with(const CkeTrace *trace, CkeAccessSet set, CkeAccessMode mode)
{
    uint32_t places = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        CkeAccess access = trace->accesses[set.first + i];
        if (access.mode == mode && !(trace->buffers[access.buffer].flags & CKE_BUFFER_HOST))
            places |= bit_of(i);
    }
    return places;
}

static void propose(CkeOutputs *outputs, const CkeOperation *operation, bool *used)
{
    const CkeTrace *trace = outputs->footprints->trace;
    CkeAccessSet set = cke_operation_accesses(trace, operation);
    Signature *signature = signature_of(outputs, operation);
    if (!signature) {
        signature = g_new0(Signature, 1);
        signature->key = key_of(trace, operation);
        g_hash_table_add(outputs->signatures, signature);
    }
    uint32_t written = places_with(trace, set, CKE_ACCESS_WRITE);
    uint32_t may_be_written = written | places_with(trace, set, CKE_ACCESS_UNKNOWN);
    if (operation->kind != CKE_KIND_KERNEL || places_with(trace, set, CKE_ACCESS_READ))
        signature->outputs |= written;
    for (uint32_t i = 0; i < set.count; i++) {
        CkeAccess access = trace->accesses[set.first + i];
        CkeCells cells = cke_footprint_of(outputs->footprints, access).cells;
        if (!used[cells.begin])
            signature->outputs |= bit_of(i) & may_be_written;
        uint32_t end = trace->buffers[access.buffer].bytes ? cells.end : cells.begin + 1;
        for (uint32_t cell = cells.begin; cell < end; cell++)
            used[cell] = true;
    }
}

typedef struct {
    uint32_t *makers; /* by cell: the operation whose result may begin there, plus 1 */
    bool *is_used;    /* by that number: something has used a result of it */
} Results;

static uint32_t *maker_of(const CkeOutputs *outputs, const Results *results, uint32_t access)
{
    const CkeFootprints *footprints = outputs->footprints;
    return &results->makers[cke_footprint_of(footprints, footprints->trace->accesses[access])
                                .cells.begin];
}

static void count_results_taken(const CkeOutputs *outputs, const Results *results, uint32_t index)
{
    const CkeTrace *trace = outputs->footprints->trace;
    CkeAccessSet set = cke_operation_accesses(trace, &trace->operations[index]);
    Signature *signature = signature_of(outputs, &trace->operations[index]);
    signature->launches++;
    for (uint32_t i = 0; i < MIN(set.count, PLACES); i++) {
        uint32_t maker = *maker_of(outputs, results, set.first + i);
        if (!(signature->outputs & bit_of(i)) || !maker || results->is_used[maker])
            continue;
        uint32_t ways = 0;
        for (uint32_t other = set.first; other < set.first + set.count; other++)
            ways += *maker_of(outputs, results, other) == maker;
        if (ways == 1)
            signature->takes_result[i] +=
                signature_of(outputs, &trace->operations[maker - 1])->outputs ? 1 : 0.5;
    }
    for (uint32_t i = 0; i < set.count; i++) {
        uint32_t *maker = maker_of(outputs, results, set.first + i);
        results->is_used[*maker] |= *maker != index + 1;
        bool is_result = signature->outputs ? signature->outputs & bit_of(i)
                                            : cke_access_may_write(trace->accesses[set.first + i]);
        *maker = is_result ? index + 1 : 0;
    }
}

static void withdraw(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    Signature *signature = key;
    for (uint32_t i = 0; i < PLACES; i++) {
        if (signature->takes_result[i] * CKE_DOMINANCE > signature->launches)
            signature->outputs &= ~bit_of(i);
    }
}

CkeOutputs *cke_outputs_learn(const CkeFootprints *footprints)
{
    const CkeTrace *trace = footprints->trace;
    CkeOutputs *outputs = g_new(CkeOutputs, 1);
    *outputs =
        (CkeOutputs){footprints, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    if (!trace->access_set_count)
        return outputs;
    g_autofree bool *used = g_new0(bool, footprints->cell_count);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (cke_is_pooled(trace, &trace->operations[i]))
            propose(outputs, &trace->operations[i], used);
    }
    g_autofree uint32_t *makers = g_new0(uint32_t, footprints->cell_count);
    g_autofree bool *is_used = g_new0(bool, (size_t)trace->operation_count + 1);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (cke_is_pooled(trace, &trace->operations[i]))
            count_results_taken(outputs, &(Results){makers, is_used}, i);
    }
    g_hash_table_foreach(outputs->signatures, withdraw, NULL);
    return outputs;
}

void cke_outputs_free(CkeOutputs *outputs)
{
    if (!outputs)
        return;
    g_hash_table_unref(outputs->signatures);
    g_free(outputs);
}

uint32_t cke_outputs_of(const CkeOutputs *outputs, uint32_t operation)
{
    const CkeTrace *trace = outputs->footprints->trace;
    const CkeOperation *ran = &trace->operations[operation];
    return cke_is_pooled(trace, ran) ? signature_of(outputs, ran)->outputs : 0;
}

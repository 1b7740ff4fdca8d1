#include "schema/trace.h"

#include <stdlib.h>
#include <string.h>

void cke_trace_free(CkeTrace *trace)
{
    if (!trace)
        return;
    void *arrays[] = {
        trace->path,       trace->devices,     trace->processes,       trace->threads,
        trace->queues,     trace->shapes,      trace->strings,         trace->operations,
        trace->blocks,     trace->calls,       trace->ranges,          trace->syncs,
        trace->overheads,  trace->losses,      trace->notices,         trace->captures,
        trace->pauses,     trace->breaks,      trace->first_breaks,    trace->host_functions,
        trace->migrations, trace->frames,      trace->stacks,          trace->buffers,
        trace->accesses,   trace->access_sets, trace->captured_stacks,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    g_free(trace->collectives);
    g_free(trace->part.shapes);
    g_hash_table_unref(trace->meta);
    g_string_chunk_free(trace->text);
    g_free(trace);
}

const char *cke_trace_meta(const CkeTrace *trace, const char *key)
{
    return g_hash_table_lookup(trace->meta, key);
}

bool cke_trace_is_imported(const CkeTrace *trace)
{
    const char *source = cke_trace_meta(trace, "source");
    return source && !g_str_equal(source, "ckeprof");
}

CkeInterval cke_trace_span(const CkeTrace *trace)
{
    if (cke_trace_is_part(trace))
        return trace->part.span;
    if (trace->operation_count == 0)
        return (CkeInterval){0, 0};
    CkeInterval span = {INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        span.start_ns = MIN(span.start_ns, trace->operations[i].start_ns);
        span.end_ns = MAX(span.end_ns, trace->operations[i].end_ns);
    }
    return span;
}

static int compare_with_captured(const void *id, const void *captured)
{
    uint32_t wanted = *(const uint32_t *)id;
    uint32_t found = ((const CkeCapturedStack *)captured)->operation_id;
    return (wanted > found) - (wanted < found);
}

uint32_t cke_operation_captured_stack(const CkeTrace *trace, const CkeOperation *operation)
{
    if (trace->captured_stack_count == 0)
        return CKE_NO_STACK;
    const CkeCapturedStack *captured =
        bsearch(&operation->id, trace->captured_stacks, trace->captured_stack_count,
                sizeof *captured, compare_with_captured);
    return captured ? captured->stack : CKE_NO_STACK;
}

char *cke_process_getenv(const CkeProcess *process, const char *name)
{
    g_auto(GStrv) variables = g_strsplit(process->environment, "\n", -1);
    return g_strdup(g_environ_getenv(variables, name));
}

const char *cke_kind_name(CkeKind kind)
{
    static const char *const names[CKE_KIND_COUNT] = {"kernel", "h2d", "d2h", "d2d",
                                                      "p2p",    "h2h", "fill"};
    return names[kind];
}

const char *cke_kind_label(CkeKind kind)
{
    static const char *const labels[CKE_KIND_COUNT] = {
        [CKE_KIND_KERNEL] = "unnamed kernel",
        [CKE_KIND_H2D] = "copy to device",
        [CKE_KIND_D2H] = "copy to host",
        [CKE_KIND_D2D] = "copy on device",
        [CKE_KIND_P2P] = "copy to peer",
        [CKE_KIND_H2H] = "copy on host",
        [CKE_KIND_FILL] = "fill",
    };
    return labels[kind];
}

const char *cke_memory_name(CkeMemory memory)
{
    static const char *const names[CKE_MEMORY_COUNT] = {"", "pageable", "pinned", "device",
                                                        "managed"};
    return names[memory];
}

static int64_t volume(const uint32_t sides[3])
{
    guint64 product = 0;
    if (!g_uint64_checked_mul(&product, (guint64)sides[0] * sides[1], sides[2]))
        return INT64_MAX;
    return (int64_t)MIN(product, (guint64)INT64_MAX);
}

int64_t cke_shape_blocks(const CkeShape *shape)
{
    return volume(shape->grid);
}

int64_t cke_shape_threads_per_block(const CkeShape *shape)
{
    return volume(shape->block);
}

guint cke_shape_hash(const void *shape)
{
    uint64_t words[11];
    G_STATIC_ASSERT(sizeof words == sizeof(CkeShape));
    memcpy(words, shape, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ (hash >> 29) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

gboolean cke_shape_equal(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(CkeShape)) == 0;
}

/* Small traces for tests, written through the real writer and read back by the real loader.
 *
 *     g_autoptr(CkeBuilder) builder = cke_builder_new();
 *     uint32_t stream = CKE_QUEUE(builder, .flags = CKE_QUEUE_BLOCKING);
 *     CKE_KERNEL(builder, stream, "gemm", 100, 200, .call = CKE_CALL(builder, "launch", 10, 15),
 *                .shape.grid = {132, 1, 1});
 *     CKE_TRANSFER(builder, stream, CKE_KIND_D2H, 200, 250, .shape.bytes = 4096);
 *     cke_builder_sync(builder, CKE_SYNC_HOST_QUEUE, CKE_CALL(builder, "wait", 20, 255), stream,
 * 0); g_autoptr(CkeTrace) trace = cke_builder_load(builder);
 *
 * A new builder has device 0 (an H100), process 0 and thread 0. Whatever has no shorthand here goes
 * through `builder->writer`, whose cke_writer_set_device() also replaces device 0. */
#pragma once

#include "schema/loader.h"
#include "schema/writer.h"

typedef struct {
    CkeWriter *writer;
    int64_t last_call;
    uint32_t queue_count;
    GArray *buffers; /* CkeBuffer, by number */
} CkeBuilder;

/* Device 0, to copy and change. */
extern const CkeDevice cke_builder_h100;

CkeBuilder *cke_builder_new(void);
/* Writes to `path`, which is whole once cke_builder_load() was called and the builder is freed. */
CkeBuilder *cke_builder_new_file(const char *path);
void cke_builder_free(CkeBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeBuilder, cke_builder_free)

/* Finishes the trace and loads all of it. Once for each builder. */
CkeTrace *cke_builder_load(CkeBuilder *builder);

/* Without a name, it is "stream N". Returns its id, which is also its index when loaded. */
uint32_t cke_builder_queue(CkeBuilder *builder, CkeQueue queue);
#define CKE_QUEUE(builder, ...) cke_builder_queue(builder, (CkeQueue){__VA_ARGS__})

/* Returns its id; they count up from 1. Takes `.thread` and `.flags`. */
int64_t cke_builder_call(CkeBuilder *builder, const char *name, CkeCall call);
#define CKE_CALL(builder, name, start, end, ...)                                                   \
    cke_builder_call(builder, name, (CkeCall){.start_ns = (start), .end_ns = (end), __VA_ARGS__})

typedef struct {
    uint32_t queue;
    CkeKind kind;
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    int64_t call;            /* 0 for none */
    uint32_t channel;        /* 0 for none */
    CkeShape shape;          /* but for its kind and name */
    uint32_t accesses;       /* from CKE_ACCESSES(), or 0 for none */
    uint32_t captured_stack; /* from cke_writer_add_stack(), or 0 for none */
} CkeBuiltOperation;

/* Returns a buffer that is the whole of a new allocation. */
uint32_t cke_builder_buffer(CkeBuilder *builder, int64_t bytes);
/* Returns another in the allocation of `buffer`. With 0 for `bytes`, it is a bare pointer. */
uint32_t cke_builder_buffer_within(CkeBuilder *builder, uint32_t buffer, int64_t offset,
                                   int64_t bytes);

/* CKE_ACCESSES(builder, {input, CKE_ACCESS_READ}, {output, CKE_ACCESS_WRITE}) */
#define CKE_ACCESSES(builder, ...) CKE_FLAGGED_ACCESSES(builder, 0, __VA_ARGS__)
#define CKE_FLAGGED_ACCESSES(builder, flags, ...)                                                  \
    cke_writer_add_accesses((builder)->writer, (CkeAccess[]){__VA_ARGS__},                         \
                            sizeof((CkeAccess[]){__VA_ARGS__}) / sizeof(CkeAccess), flags)

/* Returns its id (CkeOperation.id, and what cke_writer_add_block() takes); they count from 0. */
uint32_t cke_builder_operation(CkeBuilder *builder, CkeBuiltOperation built);
#define CKE_KERNEL(builder, on, named, start, end, ...)                                            \
    cke_builder_operation(                                                                         \
        builder,                                                                                   \
        (CkeBuiltOperation){                                                                       \
            .queue = (on), .name = (named), .start_ns = (start), .end_ns = (end), __VA_ARGS__})
#define CKE_TRANSFER(builder, on, of_kind, start, end, ...)                                        \
    cke_builder_operation(                                                                         \
        builder,                                                                                   \
        (CkeBuiltOperation){                                                                       \
            .queue = (on), .kind = (of_kind), .start_ns = (start), .end_ns = (end), __VA_ARGS__})

/* `queue` may be CKE_NONE, and `target` is a call or 0. */
void cke_builder_sync(CkeBuilder *builder, CkeSyncKind kind, int64_t call, uint32_t queue,
                      int64_t target);

/* On thread 0. */
void cke_builder_range(CkeBuilder *builder, const char *name, int64_t start_ns, int64_t end_ns);

void cke_builder_block(CkeBuilder *builder, uint32_t kernel, uint32_t block, uint32_t sm,
                       int64_t start_ns, int64_t end_ns);

/* The loaded operation that has this id. */
const CkeOperation *cke_built_operation(const CkeTrace *trace, uint32_t id);

/* For CKE_ACCESSES(). */
#define READS(buffer)                                                                              \
    {                                                                                              \
        buffer, CKE_ACCESS_READ                                                                    \
    }
#define WRITES(buffer)                                                                             \
    {                                                                                              \
        buffer, CKE_ACCESS_WRITE                                                                   \
    }
#define USES(buffer)                                                                               \
    {                                                                                              \
        buffer, CKE_ACCESS_UNKNOWN                                                                 \
    }

#include "tests/support/builder.h"

const CkeDevice cke_builder_h100 = {
    .name = "NVIDIA H100",
    .api = "cuda",
    .vendor = "NVIDIA",
    .sm_count = 132,
    .compute_major = 9,
    .warp_size = 32,
    .threads_per_sm = 2048,
    .blocks_per_sm = 32,
    .registers_per_sm = 65536,
    .shared_bytes_per_sm = 233472,
    .copy_engines = 3,
};

static CkeBuilder *builder_new(CkeWriter *writer)
{
    CkeBuilder *builder = g_new0(CkeBuilder, 1);
    builder->writer = writer;
    builder->buffers = g_array_new(FALSE, TRUE, sizeof(CkeBuffer));
    cke_writer_set_device(writer, &cke_builder_h100);
    cke_writer_add_process(writer, &(CkeProcess){.pid = 100, .name = "app"});
    cke_writer_add_thread(writer, &(CkeThread){.tid = 100});
    return builder;
}

CkeBuilder *cke_builder_new(void)
{
    extern const char cke_views_sql[];
    CkeWriter *writer = cke_writer_create_in_memory();
    g_assert_cmpint(sqlite3_exec(cke_writer_database(writer), cke_views_sql, NULL, NULL, NULL), ==,
                    SQLITE_OK);
    return builder_new(writer);
}

CkeBuilder *cke_builder_new_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    CkeWriter *writer = cke_writer_create(path, true, &error);
    g_assert_no_error(error);
    return builder_new(writer);
}

void cke_builder_free(CkeBuilder *builder)
{
    cke_writer_free(builder->writer);
    g_array_unref(builder->buffers);
    g_free(builder);
}

CkeTrace *cke_builder_load(CkeBuilder *builder)
{
    g_autoptr(GError) error = NULL;
    cke_writer_finish(builder->writer, &error);
    g_assert_no_error(error);
    CkeTrace *trace =
        cke_trace_load_database(cke_writer_database(builder->writer), "test.ckeprof", NULL, &error);
    g_assert_no_error(error);
    return trace;
}

uint32_t cke_builder_queue(CkeBuilder *builder, CkeQueue queue)
{
    g_autofree char *name = g_strdup_printf("stream %u", builder->queue_count++);
    if (!queue.name)
        queue.name = name;
    return cke_writer_add_queue(builder->writer, &queue);
}

int64_t cke_builder_call(CkeBuilder *builder, const char *name, CkeCall call)
{
    call.name = cke_writer_add_string(builder->writer, name);
    cke_writer_add_call(builder->writer, ++builder->last_call, &call);
    return builder->last_call;
}

static uint32_t add_buffer(CkeBuilder *builder, CkeBuffer buffer)
{
    uint32_t number = cke_writer_add_buffer(builder->writer, &buffer);
    g_array_set_size(builder->buffers, MAX(builder->buffers->len, number + 1));
    g_array_index(builder->buffers, CkeBuffer, number) = buffer;
    return number;
}

uint32_t cke_builder_buffer(CkeBuilder *builder, int64_t bytes)
{
    return add_buffer(builder, (CkeBuffer){.allocation = cke_writer_add_allocation(builder->writer),
                                           .allocation_bytes = bytes,
                                           .bytes = bytes});
}

uint32_t cke_builder_buffer_within(CkeBuilder *builder, uint32_t buffer, int64_t offset,
                                   int64_t bytes)
{
    CkeBuffer within = g_array_index(builder->buffers, CkeBuffer, buffer);
    within.offset = offset;
    within.bytes = bytes;
    return add_buffer(builder, within);
}

uint32_t cke_builder_operation(CkeBuilder *builder, CkeBuiltOperation built)
{
    built.shape.kind = built.kind;
    built.shape.name =
        cke_writer_add_string(builder->writer, built.name ? built.name : cke_kind_name(built.kind));
    CkeOperation operation = {
        .start_ns = built.start_ns,
        .end_ns = built.end_ns,
        .queue = built.queue,
        .shape = cke_writer_add_shape(builder->writer, &built.shape),
        .channel = built.channel ? built.channel : CKE_NONE,
        .accesses = built.accesses,
    };
    return cke_writer_add_captured(builder->writer, &operation, built.call ? built.call : CKE_NO_ID,
                                   built.captured_stack);
}

void cke_builder_sync(CkeBuilder *builder, CkeSyncKind kind, int64_t call, uint32_t queue,
                      int64_t target)
{
    cke_writer_add_sync(builder->writer,
                        &(CkeSyncRow){kind, call, queue, target ? target : CKE_NO_ID, CKE_NO_ID});
}

void cke_builder_range(CkeBuilder *builder, const char *name, int64_t start_ns, int64_t end_ns)
{
    CkeRange range = {start_ns, end_ns, cke_writer_add_string(builder->writer, name), 0};
    cke_writer_add_range(builder->writer, &range);
}

void cke_builder_block(CkeBuilder *builder, uint32_t kernel, uint32_t block, uint32_t sm,
                       int64_t start_ns, int64_t end_ns)
{
    cke_writer_add_block(builder->writer, &(CkeBlock){start_ns, end_ns, kernel, block, sm});
}

const CkeOperation *cke_built_operation(const CkeTrace *trace, uint32_t id)
{
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (trace->operations[i].id == id)
            return &trace->operations[i];
    }
    g_error("the trace has no operation %u", id);
}

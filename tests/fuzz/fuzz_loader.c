/* Damaged trace files. */
#include "schema/reader.h"
#include "tests/support/builder.h"
#include "tests/support/fuzz_files.h"

/* The writer stores one only in a large trace. */
static void add_outline(sqlite3 *database)
{
    g_autoptr(CkeReader) reader = cke_reader_new(database, "seed", CKE_LOAD_ALL, NULL, NULL, NULL);
    g_autoptr(CkeOutline) outline =
        cke_reader_outline(reader, CKE_ALL_TIME, (CkeProgress){0}, NULL);
    CkeInserter inserter = cke_inserter_begin(database, "seed");
    cke_outline_store(outline, &inserter);
    cke_inserter_flush(&inserter);
    g_assert_no_error(inserter.error);
    cke_inserter_clear(&inserter);
}

static void add_stacks(CkeWriter *writer)
{
    uint32_t name = cke_writer_add_string(writer, "main");
    uint32_t stack = CKE_NO_STACK;
    for (uint32_t i = 0; i < 12; i++) {
        CkeFrame frame = {i % CKE_LANGUAGE_COUNT,
                          name,
                          name,
                          .line = i % 3,
                          .module = name,
                          .flags = i % 7 ? 0 : CKE_FRAME_OWN,
                          .first_line = i,
                          .context = i % 2};
        stack = cke_writer_add_stack(writer, cke_writer_add_frame(writer, &frame), stack);
        cke_writer_add_call(writer, 1000 + i,
                            &(CkeCall){7000 + i * 10, 7005 + i * 10, name, .stack = stack});
    }
}

void cke_fuzz_add_seeds(GPtrArray *seeds)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    CKE_QUEUE(builder, .flags = CKE_QUEUE_DEFAULT);
    CKE_QUEUE(builder, .device = 1);
    uint32_t pool = cke_builder_buffer(builder, 4096);
    for (uint32_t i = 0; i < 60; i++) {
        uint32_t part = cke_builder_buffer_within(builder, pool, i % 8 * 256, i % 3 * 200);
        uint32_t accesses =
            CKE_FLAGGED_ACCESSES(builder, i % 9 == 0, {part, i % CKE_ACCESS_COUNT},
                                 {cke_builder_buffer(builder, i), CKE_ACCESS_WRITE});
        int64_t now = i * 100;
        int64_t call = CKE_CALL(builder, "launch", now, now + 5);
        CKE_TRANSFER(builder, i % 2, i % CKE_KIND_COUNT, now + 9, now + 300, .call = call,
                     .accesses = accesses);
        cke_builder_block(builder, i, i, i % 4, now + 10, now + 250);
        cke_builder_sync(builder, i % CKE_SYNC_COUNT, call, i % 2, call - 1);
        cke_builder_range(builder, "step", now, now + 150);
        cke_writer_add_overhead(builder->writer, &(CkeOverhead){now, now + 1, i % 3, 0, 0}, call);
        cke_writer_add_host_function(builder->writer, &(CkeHostFunction){now, now + 7, 0, i % 2, 0},
                                     call);
        cke_writer_add_migration(builder->writer,
                                 &(CkeMigration){now, now + 9, i, i % 2, 0, i % 4});
    }
    add_stacks(builder->writer);
    cke_writer_add_loss(builder->writer, "dropped", 1);
    g_assert_true(cke_writer_finish(builder->writer, NULL));
    add_outline(cke_writer_database(builder->writer));
    cke_fuzz_add_database(seeds, cke_writer_database(builder->writer));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cke_fuzz_open(data, size);
    return 0;
}

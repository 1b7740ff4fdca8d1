/* Whatever bytes a ring holds, the recorder survives them and writes a trace that loads. */
#include "recorder/translator.h"
#include "schema/loader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void cke_fuzz_add_seeds(GPtrArray *seeds);

static void add(GByteArray *seed, CkeWireHeader *record, size_t size, const void *tail,
                size_t tail_size)
{
    record->size = (uint32_t)(size + tail_size);
    g_byte_array_append(seed, (const guint8 *)record, (guint)size);
    g_byte_array_append(seed, tail, (guint)tail_size);
}

#define ADD(type, tail, tail_size, ...)                                                            \
    add(seed, (CkeWireHeader *)&(type){__VA_ARGS__}, sizeof(type), tail, tail_size)

void cke_fuzz_add_seeds(GPtrArray *seeds)
{
    GByteArray *seed = g_byte_array_new();
    const CkeWireBlock blocks[] = {{5000, 5500, 0, 1}, {5100, 6000, 1, 3}};
    const CkeWireFrame frames[] = {{CKE_LANGUAGE_NATIVE, 2, 0, 0, 4096},
                                   {CKE_LANGUAGE_PYTHON, 2, 1, 41}};
    const CkeWireAccess accesses[] = {{7, 4096, 0, 1024},
                                      {7, 4096, 2048, .mode = CKE_ACCESS_WRITE}};
    ADD(CkeWireProcess, "A=1\nB=2", 8, .header = {.type = CKE_WIRE_PROCESS}, .name = "app");
    ADD(CkeWireString, "_Z1fIiE", 8, .header = {.type = CKE_WIRE_STRING}, .id = 1);
    ADD(CkeWireState, "", 0, .header = {.type = CKE_WIRE_STATE}, .buffering = 1);
    ADD(CkeWireDevice, "", 0, .header = {.type = CKE_WIRE_DEVICE}, .id = 1, .name = 1,
        .sm_count = 4);
    ADD(CkeWireQueue, "", 0, .header = {.type = CKE_WIRE_QUEUE}, .id = 1, .device = 1);
    ADD(CkeWireClock, "", 0, {.type = CKE_WIRE_CLOCK}, 1, 4000, 100, 200);
    ADD(CkeWireString, "/a/b.py", 8, .header = {.type = CKE_WIRE_STRING}, .id = 2);
    ADD(CkeWireStack, frames, sizeof frames, {.type = CKE_WIRE_STACK}, 1, 1);
    ADD(CkeWireAccesses, accesses, sizeof accesses, {.type = CKE_WIRE_ACCESSES}, 1);
    ADD(CkeWireCall, "", 0, {.type = CKE_WIRE_CALL}, 1, 100, 200, .name = 1, .tid = 7, .stack = 1);
    ADD(CkeWireOperation, "", 0, {.type = CKE_WIRE_OPERATION, .clock = CKE_CLOCK_DEVICE}, 1, 1,
        5000, 6000, 100, 9000, .blocks_key = 1, .block_count = 2, .name = 1, .accesses = 1,
        .stack = 1);
    ADD(CkeWireBlocks, blocks, sizeof blocks, {.type = CKE_WIRE_BLOCKS}, 1);
    ADD(CkeWireOperation, "", 0, {.type = CKE_WIRE_OPERATION}, 1, 1, 7000, 8000,
        .kind = CKE_KIND_H2D);
    ADD(CkeWireQueueName, "renamed", 8, {.type = CKE_WIRE_QUEUE_NAME}, 1);
    ADD(CkeWireSync, "", 0, {.type = CKE_WIRE_SYNC}, CKE_SYNC_WAIT_LIST, 1, 1, 1, 0);
    ADD(CkeWireRange, "forward", 8, {.type = CKE_WIRE_RANGE}, 1, 50, 0, 7);
    ADD(CkeWireRange, "", 0, {.type = CKE_WIRE_RANGE}, 1, 0, 900, 7);
    ADD(CkeWireOverhead, "", 0, {.type = CKE_WIRE_OVERHEAD}, 1, 110, 150, CKE_OVERHEAD_COMPILE, 7);
    ADD(CkeWireHostFunction, "", 0, {.type = CKE_WIRE_HOST_FUNCTION}, 1, 1, 300, 400, 8);
    ADD(CkeWireMigration, "", 0, {.type = CKE_WIRE_MIGRATION}, 300, 400, 4096, 1, 0);
    ADD(CkeWireMigration, "", 0, {.type = CKE_WIRE_MIGRATION}, 450, 500, 4096, 1, 0);
    ADD(CkeWireLoss, "", 0, {.type = CKE_WIRE_LOSS}, 1, 3);
    ADD(CkeWireNotice, "", 0, .header = {.type = CKE_WIRE_NOTICE}, .topic = 1, .message = 1);
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(seed));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static CkeRing ring;
    size = MIN(size, CKE_RING_BYTES);
    /* The records straddle the end of the ring. */
    CkeReader reader = {.ring = &ring, .tail = CKE_RING_BYTES - 200};
    cke_ring_write(&ring, reader.tail, data, size);
    ring.head = reader.tail + size;
    ring.magic = CKE_RING_MAGIC;

    g_autoptr(CkeWriter) writer = cke_writer_create_in_memory();
    g_autoptr(CkeRecording) recording = cke_recording_new(writer, NULL);
    CkeTranslator *translator = cke_translator_new(recording, 1);
    cke_reader_drain(&reader, CKE_RING_BYTES, cke_translator_consume, translator);
    cke_recording_fit_clocks(recording);
    cke_translator_flush(translator);
    cke_translator_finish(translator, &reader);
    /* Without an update, no file that the bytes name is read. */
    cke_stacks_finish(recording->stacks);

    g_autoptr(GError) error = NULL;
    cke_writer_finish(writer, &error);
    g_assert_no_error(error);
    g_autoptr(CkeTrace) trace =
        cke_trace_load_database(cke_writer_database(writer), "ring", NULL, &error);
    g_assert_no_error(error);
    g_assert_nonnull(trace);
    return 0;
}

#include "recorder/translator.h"

#include "recorder/device-records.h"
#include "recorder/host-records.h"
#include "recorder/migrations.h"
#include "schema/privacy.h"

/* No real count comes near, so a counter beyond it was overwritten. */
#define MOST_COUNT (INT64_C(1) << 40)

static const char *const loss_reasons[LOSS_COUNT] = {
    [LOSS_DAMAGED] = "records or runs of records that the program overwrote",
    [LOSS_UNTIMED] = "operations with zero or reversed timestamps",
    [LOSS_UNKNOWN_QUEUE] = "operations on a queue that was never described",
    [LOSS_UNTIMED_BLOCKS] = "blocks with zero or reversed timestamps",
    [LOSS_UNTIMED_HOST] = "host records with zero or reversed timestamps",
    [LOSS_UNTIMED_MIGRATIONS] = "migrations with zero or reversed timestamps",
};

struct CkeTranslator {
    CkeTranslation translation;
    CkeDeviceRecords device;
    CkeHostRecords host;
    GArray *migrations;
    CkeMarks marks;
    bool has_new_queues; /* since the last flush */
    bool buffering[CKE_API_COUNT];
    int64_t awaited; /* launches whose operation has not come; see CKE_WIRE_AWAITED */
};

CkeTranslator *cke_translator_new(CkeRecording *recording, int pid)
{
    CkeTranslator *translator = g_new0(CkeTranslator, 1);
    translator->translation =
        (CkeTranslation){recording, recording->writer, cke_catalog_new(recording, pid)};
    cke_device_records_init(&translator->device, &translator->translation);
    cke_host_records_init(&translator->host, &translator->translation);
    translator->migrations = g_array_new(FALSE, FALSE, sizeof(CkeMigration));
    return translator;
}

static void take_loss(CkeTranslator *translator, const CkeWireLoss *loss)
{
    const char *reason = cke_catalog_text(translator->translation.catalog, loss->reason);
    cke_writer_add_loss(translator->translation.writer,
                        *reason ? reason : "records, for an unknown reason", loss->count);
    if (loss->header.flags & CKE_WIRE_AWAITED)
        translator->awaited -= loss->count;
}

static void take_notice(const CkeTranslation *translation, const CkeWireNotice *notice)
{
    const char *text = cke_catalog_text(translation->catalog, notice->message);
    /* Messages quote the dynamic loader and compilers, which name files by their paths. */
    g_autofree char *message =
        translation->recording->host ? g_strdup(text) : cke_without_folders(text);
    cke_writer_add_notice(translation->writer,
                          &(CkeNotice){cke_catalog_text(translation->catalog, notice->topic),
                                       cke_catalog_text(translation->catalog, notice->subject),
                                       message});
}

static void take_operation(CkeTranslator *translator, const CkeWireOperation *operation)
{
    if (!cke_take_operation(&translator->device, operation))
        translator->translation.losses[LOSS_DAMAGED]++;
    else if (operation->header.flags & CKE_WIRE_AWAITED)
        translator->awaited--;
}

static void take_state(CkeTranslator *translator, const CkeWireState *state)
{
    translator->buffering[state->header.api] = state->buffering != 0;
    translator->translation.recording->uses_system_clock |=
        state->header.clock == CKE_CLOCK_REALTIME;
}

static void take_capture(CkeTranslator *translator, const CkeWireCapture *record)
{
    CkeTranslation *translation = &translator->translation;
    CkeCaptures *captures = &translation->recording->captures;
    if (!is_time(record->time_ns) || record->event > CKE_CAPTURE_RESUMES) {
        translation->losses[LOSS_DAMAGED]++;
        return;
    }
    int64_t time_ns = trace_time(translation, record->header.clock, NULL, record->time_ns);
    if (record->event == CKE_CAPTURE_BEGINS)
        cke_captures_begin_mark(captures, &translator->marks, time_ns);
    else if (record->event == CKE_CAPTURE_ENDS)
        cke_captures_end_mark(captures, &translator->marks, time_ns);
    else if (record->event == CKE_CAPTURE_PAUSES)
        cke_captures_pause(captures, &translator->marks, time_ns);
    else
        cke_captures_resume(captures, &translator->marks, cke_catalog_process(translation->catalog),
                            time_ns);
}

/* X(type, its struct, what to do with `record`) */
#define RECORDS(X)                                                                                 \
    X(PROCESS, CkeWireProcess, cke_catalog_define_process(catalog, record))                        \
    X(STRING, CkeWireString, *damaged += !cke_catalog_define_string(catalog, record))              \
    X(STATE, CkeWireState, take_state(translator, record))                                         \
    X(CAPTURE, CkeWireCapture, take_capture(translator, record))                                   \
    X(DEVICE, CkeWireDevice, cke_catalog_define_device(catalog, record))                           \
    X(QUEUE, CkeWireQueue, cke_catalog_define_queue(catalog, record))                              \
    X(QUEUE_NAME, CkeWireQueueName, cke_catalog_name_queue(catalog, record))                       \
    X(LOSS, CkeWireLoss, take_loss(translator, record))                                            \
    X(NOTICE, CkeWireNotice, take_notice(translation, record))                                     \
    X(STACK, CkeWireStack, *damaged += !cke_catalog_define_stack(catalog, record))                 \
    X(CLOCK, CkeWireClock, cke_take_clock(translation, record))                                    \
    X(ACCESSES, CkeWireAccesses,                                                                   \
      *damaged += !cke_sent_accesses_define(translator->device.accesses, record))                  \
    X(CALL, CkeWireCall, cke_take_call(&translator->host, record))                                 \
    X(OPERATION, CkeWireOperation, take_operation(translator, record))                             \
    X(BLOCKS, CkeWireBlocks, cke_device_records_postpone(&translator->device, &record->header))    \
    X(SYNC, CkeWireSync, cke_take_sync(&translator->host, record))                                 \
    X(RANGE, CkeWireRange, cke_take_range(&translator->host, record))                              \
    X(OVERHEAD, CkeWireOverhead, cke_take_overhead(&translator->host, record))                     \
    X(HOST_FUNCTION, CkeWireHostFunction, cke_take_host_function(&translator->host, record))       \
    X(MIGRATION, CkeWireMigration, cke_migrations_take(translation, translator->migrations, record))

#define SIZE(type, name, take) [CKE_WIRE_##type] = sizeof(name),
#define CASE(type, name, take)                                                                     \
    case CKE_WIRE_##type: {                                                                        \
        const name *record = (const void *)header;                                                 \
        take;                                                                                      \
        break;                                                                                     \
    }

void cke_translator_consume(const CkeWireHeader *header, void *data)
{
    static const size_t least_sizes[CKE_WIRE_TYPE_COUNT] = {RECORDS(SIZE)};
    CkeTranslator *translator = data;
    CkeTranslation *translation = &translator->translation;
    CkeCatalog *catalog = translation->catalog;
    int64_t *damaged = &translation->losses[LOSS_DAMAGED];
    if (header->type == 0 || header->type >= CKE_WIRE_TYPE_COUNT || header->api >= CKE_API_COUNT ||
        header->clock >= CKE_CLOCK_COUNT || header->size < least_sizes[header->type]) {
        ++*damaged;
        return;
    }
    translator->has_new_queues |= header->type == CKE_WIRE_DEVICE || header->type == CKE_WIRE_QUEUE;
    translator->awaited += header->type == CKE_WIRE_CALL && (header->flags & CKE_WIRE_AWAITED);
    switch (header->type) {
        RECORDS(CASE)
    }
}

void cke_translator_flush(CkeTranslator *translator)
{
    CkeTranslation *translation = &translator->translation;
    cke_device_records_flush(&translator->device);
    if (translator->has_new_queues)
        cke_host_records_flush(&translator->host);
    translator->has_new_queues = false;
    cke_migrations_flush(translation, translator->migrations);
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        cke_writer_add_loss(translation->writer, loss_reasons[loss], translation->losses[loss]);
        translation->losses[loss] = 0;
    }
}

bool cke_translator_is_up_to_date(const CkeTranslator *translator)
{
    for (int api = 0; api < CKE_API_COUNT; api++) {
        if (translator->buffering[api])
            return false;
    }
    return translator->awaited <= 0 && translator->device.waiting->len == 0;
}

uint64_t cke_translator_capture_word(const CkeTranslator *translator)
{
    return cke_ring_capture_word(translator->marks.begun,
                                 translator->translation.recording->captures.is_on);
}

static void count_ring_losses(CkeTranslator *translator, const CkeReader *reader)
{
    int64_t operations = (int64_t)reader->ring->dropped_operations;
    int64_t others = (int64_t)reader->ring->dropped_others;
    int64_t awaited = reader->ring->dropped_awaited;
    bool is_intact = reader->ring->magic == CKE_RING_MAGIC && operations >= 0 && others >= 0 &&
                     operations < MOST_COUNT && others < MOST_COUNT && awaited <= others &&
                     awaited >= -operations;
    CkeWriter *writer = translator->translation.writer;
    cke_writer_add_loss(writer, loss_reasons[LOSS_DAMAGED],
                        (int64_t)reader->damage_count + !is_intact);
    if (is_intact) {
        cke_writer_add_loss(writer, "operations that found the ring full", operations);
        cke_writer_add_loss(writer, "other records that found the ring full", others);
        translator->awaited += awaited;
    }
    cke_writer_add_loss(writer, "operations that were launched, but not timed before the end",
                        translator->awaited);
}

void cke_translator_finish(CkeTranslator *translator, const CkeReader *reader)
{
    CkeRecording *recording = translator->translation.recording;
    cke_captures_forget(&recording->captures, &translator->marks, cke_recording_now(recording));
    count_ring_losses(translator, reader);
    cke_device_records_finish(&translator->device);
    cke_host_records_finish(&translator->host);
    for (int api = 0; api < CKE_API_COUNT; api++) {
        if (!translator->buffering[api])
            continue;
        cke_writer_mark_cut_short(translator->translation.writer);
        cke_writer_add_notice(
            translator->translation.writer,
            &(CkeNotice){"unflushed", cke_catalog_process_name(translator->translation.catalog),
                         "ended without running its exit handlers, so the work of its last second, "
                         "and records buffered behind a kernel that was still running, may be "
                         "missing"});
    }
    g_array_unref(translator->migrations);
    cke_catalog_free(translator->translation.catalog);
    g_free(translator);
}

/* Streams the Chrome trace JSON that PyTorch writes, as flat records of the fields that we use.
 * Keys may come in any order, so a record is handed over only when its object ends. */
#pragma once

#include "schema/import/source.h"
#include "schema/progress.h"

typedef enum {
    /* Texts. */
    CKE_FIELD_NAME,
    CKE_FIELD_PHASE,
    CKE_FIELD_CATEGORY,
    CKE_FIELD_LABEL, /* args.name */
    CKE_FIELD_HOST,
    CKE_FIELD_COLLECTIVE,
    CKE_FIELD_GROUP,
    CKE_FIELD_GROUP_RANKS,
    CKE_TEXT_FIELD_COUNT,

    /* Of an event. */
    CKE_FIELD_START = CKE_TEXT_FIELD_COUNT, /* in nanoseconds, as is the next */
    CKE_FIELD_DURATION,
    CKE_FIELD_PID,
    CKE_FIELD_TID,
    CKE_FIELD_DEVICE,
    CKE_FIELD_CONTEXT,
    CKE_FIELD_STREAM,
    CKE_FIELD_CHANNEL,
    CKE_FIELD_SYCL_QUEUE,
    CKE_FIELD_CORRELATION,
    CKE_FIELD_BYTES,
    CKE_FIELD_REGISTERS,
    CKE_FIELD_SHARED_BYTES,
    CKE_FIELD_GRAPH,
    CKE_FIELD_AWAITED_STREAM,
    CKE_FIELD_AWAITED_RECORD,
    CKE_FIELD_SEQUENCE,
    CKE_FIELD_RANKS, /* of a collective's group, or of the file's job */
    CKE_FIELD_GRID,
    CKE_FIELD_BLOCK = CKE_FIELD_GRID + 3,

    /* Of a device, which also uses NAME, DEVICE, REGISTERS and SHARED_BYTES from above. */
    CKE_FIELD_SMS = CKE_FIELD_BLOCK + 3,
    CKE_FIELD_MAJOR,
    CKE_FIELD_MINOR,
    CKE_FIELD_WARP_SIZE,
    CKE_FIELD_THREADS,

    /* Of the file. */
    CKE_FIELD_ORIGIN,
    CKE_FIELD_RANK,
    CKE_FIELD_SCHEMA,
    CKE_FIELD_OUR_EXPORT,
    CKE_FIELD_COUNT,
} CkeField;

typedef struct {
    uint64_t present; /* a bit for each field */
    int64_t numbers[CKE_FIELD_COUNT];
    GString *texts[CKE_TEXT_FIELD_COUNT];
    const char *unreadable; /* the first key whose value should be a number and is none, or NULL */
    const char *unreadable_time; /* the same, among the times */
} CkeRecord;

static inline int64_t cke_record_number(const CkeRecord *record, CkeField field, int64_t fallback)
{
    return record->present >> field & 1 ? record->numbers[field] : fallback;
}

static inline const char *cke_record_text(const CkeRecord *record, CkeField field)
{
    return record->present >> field & 1 ? record->texts[field]->str : "";
}

typedef struct {
    /* Returns NULL, or the key whose value makes the event unusable. */
    const char *(*event)(void *data, const CkeRecord *record);
    void (*device)(void *data, const CkeRecord *record);
    void (*file)(void *data, const CkeRecord *record); /* not for a bare array of events */
} CkeChromeHandlers;

bool cke_chrome_parse(CkeSource *source, CkeProgress progress, const CkeChromeHandlers *handlers,
                      void *data, GError **error);

#include "collector/cuda/cupti/buffers.h"

#include "collector/cuda/cupti/translate.h"
#include "collector/ring/guest.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

/* CUPTI fills in a buffer only up to its first unfinished record, so small buffers bound what a
 * crash loses behind a running kernel: about 250 launches. */
#define BUFFER_BYTES 65536

/* Beyond 256 MiB CUPTI gets no more buffers, and counts the records that it drops. */
#define MOST_BUFFERS ((256 << 20) / BUFFER_BYTES)
#define MOST_HELD_BACK (MOST_BUFFERS / 2)
#define MOST_SPARE 64

typedef enum {
    SPARE,
    CLAIMED,
    LENT
} State;

/* What has been read of a buffer while CUPTI has it. */
typedef struct {
    size_t seen_bytes;    /* how far its records went at the last look */
    CUpti_Activity *done; /* this record and all before it are translated */
    uint8_t *translated;  /* one flag for each place where a record can begin, or NULL */
} Preview;

typedef struct {
    _Atomic State state;
    uint8_t *_Atomic bytes;
    Preview preview;
} Buffer;

static const CkeCupti *library;
static Buffer buffers[MOST_BUFFERS];
static atomic_uint_fast64_t lent;
static atomic_uint_fast64_t returned;

/* Guards the translation and the previews. lend(), which the program's threads call, never takes
 * it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Buffer *claim(void)
{
    for (Buffer *buffer = buffers; buffer < buffers + MOST_BUFFERS; buffer++) {
        State expected = SPARE;
        if (buffer->state == SPARE &&
            atomic_compare_exchange_strong(&buffer->state, &expected, CLAIMED))
            return buffer;
    }
    return NULL;
}

static void lend(uint8_t **bytes, size_t *size, size_t *most_records)
{
    int saved_errno = errno;
    Buffer *buffer = claim();
    if (buffer && !buffer->bytes)
        buffer->bytes = malloc(BUFFER_BYTES);
    *bytes = buffer ? buffer->bytes : NULL;
    *size = *bytes ? BUFFER_BYTES : 0;
    *most_records = 0;
    if (*bytes) {
        /* CUPTI clears the rest, and until then a preview must not find the old records. */
        ((CUpti_Activity *)*bytes)->kind = CUPTI_ACTIVITY_KIND_INVALID;
        lent++;
    }
    if (buffer)
        buffer->state = *bytes ? LENT : SPARE;
    errno = saved_errno;
}

static void recycle(Buffer *buffer)
{
    free(buffer->preview.translated);
    buffer->preview = (Preview){0};
    if (buffer - buffers >= MOST_SPARE)
        free(atomic_exchange(&buffer->bytes, NULL));
    buffer->state = SPARE;
    lent--;
    returned++;
}

static size_t offset_of(const Buffer *buffer, const CUpti_Activity *record)
{
    return (const uint8_t *)record - buffer->bytes;
}

static void translate_rest(const Buffer *buffer, size_t valid_bytes)
{
    const uint8_t *translated = buffer->preview.translated;
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (valid_bytes && (result = library->get_next_record(buffer->bytes, valid_bytes,
                                                             &record)) == CUPTI_SUCCESS) {
        if (!translated || !translated[offset_of(buffer, record) / ACTIVITY_RECORD_ALIGNMENT])
            cke_cuda_translate(library, record);
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        cke_guest_loss(CKE_API_CUDA, "CUPTI buffers that could not be read to the end", 1, false);
}

static void count_dropped(CUcontext context, uint32_t stream)
{
    size_t dropped = 0;
    if (library->get_dropped_records(context, stream, &dropped) == CUPTI_SUCCESS)
        cke_guest_loss(CKE_API_CUDA, "records that CUPTI dropped", (uint32_t)dropped, false);
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                      size_t valid_bytes)
{
    (void)size;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    for (Buffer *buffer = buffers; bytes && buffer < buffers + MOST_BUFFERS; buffer++) {
        if (buffer->state == LENT && buffer->bytes == bytes) {
            translate_rest(buffer, valid_bytes);
            recycle(buffer);
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    count_dropped(context, stream);
    errno = saved_errno;
}

/* Translates the finished records of a buffer that CUPTI still has. Other threads may be writing to
 * it, so only records that were already there at the last look are trusted. */
static void preview(Buffer *buffer)
{
    Preview *known = &buffer->preview;
    if (known->seen_bytes && !known->translated)
        known->translated = calloc(BUFFER_BYTES / ACTIVITY_RECORD_ALIGNMENT, 1);
    size_t trusted_bytes = known->translated ? known->seen_bytes : 0;
    bool all_translated = true;
    CUpti_Activity *record = known->done;
    while (library->get_next_record(buffer->bytes, BUFFER_BYTES, &record) == CUPTI_SUCCESS &&
           record->kind != CUPTI_ACTIVITY_KIND_INVALID) {
        size_t offset = offset_of(buffer, record);
        known->seen_bytes = offset + 1;
        uint8_t *translated =
            offset < trusted_bytes ? &known->translated[offset / ACTIVITY_RECORD_ALIGNMENT] : NULL;
        if (translated && !*translated && cke_cuda_record_is_finished(record)) {
            cke_cuda_translate(library, record);
            *translated = true;
        }
        all_translated = all_translated && translated && *translated;
        if (all_translated)
            known->done = record;
    }
}

CUptiResult cke_cuda_buffers_register(const CkeCupti *cupti)
{
    library = cupti;
    /* With buffers of its own, a thread's records all stay empty behind one running kernel. */
    uint8_t per_thread = 0;
    size_t size = sizeof per_thread;
    cupti->set_attribute(CKE_CUPTI_PER_THREAD_BUFFERS, &size, &per_thread);
    return cupti->register_callbacks(lend, take_back);
}

void cke_cuda_buffers_finish(void)
{
    cke_cuda_buffers_flush(true);
    cke_guest_loss(CKE_API_CUDA, "buffers that CUPTI never returned", (uint32_t)lent, false);
}

void cke_cuda_buffers_flush(bool forced)
{
    library->flush_all(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped(NULL, 0);
}

void cke_cuda_buffers_catch_up(void)
{
    cke_cuda_buffers_flush(false);
    size_t held_back = 0;
    for (Buffer *buffer = buffers; buffer < buffers + MOST_BUFFERS; buffer++) {
        if (buffer->state != LENT)
            continue;
        pthread_mutex_lock(&lock);
        if (buffer->state == LENT)
            preview(buffer);
        held_back += buffer->preview.translated != NULL;
        pthread_mutex_unlock(&lock);
    }
    /* Better to lose the times of an endless kernel than everything that comes after it. */
    if (held_back >= MOST_HELD_BACK)
        cke_cuda_buffers_flush(true);
}

uint64_t cke_cuda_buffers_lent(void)
{
    return lent;
}

uint64_t cke_cuda_buffers_returned(void)
{
    return returned;
}

#include "collector/cuda/buffers.h"

#include "collector/cuda/translate.h"
#include "collector/ring/guest.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

/* CUPTI holds back a whole buffer while one of its kernels runs, so small buffers bound what a
 * crash loses: about 250 launches each. */
#define BUFFER_BYTES 65536

/* Beyond this many, 256 MiB, CUPTI is refused and counts what it drops. */
#define MOST_LENT 4096
#define MOST_SPARE 64

static const CkeCupti *library;
static atomic_uint_fast64_t lent;
static atomic_uint_fast64_t returned;

/* The program's threads take buffers, so they must never wait behind a translation. */
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *spare[MOST_SPARE];
static size_t spare_count;

static pthread_mutex_t translation_lock = PTHREAD_MUTEX_INITIALIZER;

static void lend(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    int saved_errno = errno;
    pthread_mutex_lock(&spare_lock);
    *buffer = spare_count ? spare[--spare_count] : NULL;
    pthread_mutex_unlock(&spare_lock);
    if (!*buffer && lent < MOST_LENT)
        *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    lent += *buffer != NULL;
    errno = saved_errno;
}

static void recycle(uint8_t *buffer)
{
    pthread_mutex_lock(&spare_lock);
    bool kept = spare_count < MOST_SPARE;
    if (kept)
        spare[spare_count++] = buffer;
    pthread_mutex_unlock(&spare_lock);
    if (!kept)
        free(buffer);
}

static void count_dropped(CUcontext context, uint32_t stream)
{
    size_t dropped = 0;
    if (library->get_dropped_records(context, stream, &dropped) == CUPTI_SUCCESS)
        cke_guest_loss(CKE_API_CUDA, "records that CUPTI dropped", (uint32_t)dropped, false);
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                      size_t valid_bytes)
{
    (void)bytes;
    if (!buffer)
        return;
    int saved_errno = errno;
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    pthread_mutex_lock(&translation_lock);
    while (valid_bytes &&
           (result = library->get_next_record(buffer, valid_bytes, &record)) == CUPTI_SUCCESS)
        cke_cuda_translate(library, record);
    pthread_mutex_unlock(&translation_lock);
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
        cke_guest_loss(CKE_API_CUDA, "CUPTI buffers that could not be read to the end", 1, false);
    count_dropped(context, stream);
    recycle(buffer);
    lent--;
    returned++;
    errno = saved_errno;
}

CUptiResult cke_cuda_buffers_register(const CkeCupti *cupti)
{
    library = cupti;
    return cupti->register_callbacks(lend, take_back);
}

void cke_cuda_buffers_flush(bool forced)
{
    library->flush_all(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped(NULL, 0);
}

uint64_t cke_cuda_buffers_lent(void)
{
    return lent;
}

uint64_t cke_cuda_buffers_returned(void)
{
    return returned;
}

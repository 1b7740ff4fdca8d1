#include "collector/cuda/cupti/loan.h"

#include "collector/ring/wire.h"

#include <stdatomic.h>

#define MOST_KINDS 256

static _Atomic CUpti_BuffersCallbackRequestFunc their_request;
static _Atomic CUpti_BuffersCallbackCompleteFunc their_complete;
static _Atomic CUpti_TimestampCallbackFunc their_clock;
static atomic_long buffers;
static atomic_bool kinds[MOST_KINDS];
static atomic_int kind_count;
static atomic_bool has_recorded;
static atomic_bool was_made;

static void request_buffer(uint8_t **bytes, size_t *size, size_t *most_records)
{
    their_request(bytes, size, most_records);
    buffers += *bytes && *size;
}

static void complete_buffer(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                            size_t valid_bytes)
{
    their_complete(context, stream, bytes, size, valid_bytes);
    buffers -= bytes != NULL;
}

void cke_cuda_loan_wrap_buffers(CUpti_BuffersCallbackRequestFunc *request,
                                CUpti_BuffersCallbackCompleteFunc *complete)
{
    if (!*request || !*complete)
        return;
    their_request = *request;
    their_complete = *complete;
    *request = request_buffer;
    *complete = complete_buffer;
}

void cke_cuda_loan_note_clock(CUpti_TimestampCallbackFunc clock)
{
    their_clock = clock ? clock : their_clock;
}

void cke_cuda_loan_note_kind(CUpti_ActivityKind kind, bool is_on)
{
    kind_count += is_on - atomic_exchange(&kinds[kind % MOST_KINDS], is_on);
    if (is_on)
        has_recorded = true;
}

void cke_cuda_loan_extend(void)
{
    has_recorded = kind_count > 0;
}

bool cke_cuda_loan_is_over(void)
{
    return has_recorded && kind_count == 0 && buffers <= 0;
}

bool cke_cuda_loan_was_made(void)
{
    return was_made;
}

void cke_cuda_loan_begin(const CkeCupti *cupti)
{
    was_made = true;
    if (their_clock)
        cupti->register_clock(their_clock);
    if (their_request)
        cupti->register_callbacks(request_buffer, complete_buffer);
}

/* CUPTI's own choice, which cannot be asked for again once another has been made. */
static uint64_t read_system_clock(void)
{
    return (uint64_t)cke_clock_read(CLOCK_REALTIME);
}

CUptiResult cke_cuda_loan_end(const CkeCupti *cupti)
{
    return their_clock ? cupti->register_clock(read_system_clock) : CUPTI_SUCCESS;
}

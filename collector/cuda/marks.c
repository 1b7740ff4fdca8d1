#include "collector/cuda/marks.h"

#include "collector/cuda/clock.h"
#include "collector/ring/capture.h"
#include "collector/ring/settings.h"

#include <errno.h>
#include <stdatomic.h>

static void (*_Atomic listener)(void);

void cke_cuda_marks_listen(void (*follow)(void))
{
    listener = follow;
}

static void mark(void (*tell)(CkeClockKind, int64_t))
{
    int saved_errno = errno;
    uint8_t clock = 0;
    int64_t now_ns = cke_cuda_clock_now(&clock);
    tell(clock, now_ns);
    if (listener)
        listener();
    errno = saved_errno;
}

void cke_cuda_mark_begin(void)
{
    mark(cke_capture_begin);
}

void cke_cuda_mark_end(void)
{
    mark(cke_capture_end);
}

void cke_cuda_mark_profiler(bool is_on)
{
    static atomic_bool is_started;
    if (cke_settings()->trigger != CKE_TRIGGER_CUDA_PROFILER)
        return;
    bool was_started = atomic_exchange(&is_started, is_on);
    /* --duration may have ended the capture that is still marked. */
    if (was_started && is_on && cke_capture_is_on())
        return;
    if (was_started)
        cke_cuda_mark_end();
    if (is_on)
        cke_cuda_mark_begin();
}

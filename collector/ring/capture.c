#include "collector/ring/capture.h"

#include "collector/ring/guest.h"

#include <errno.h>

#define PATIENCE_NS 2000000000
#define NAP_NS 200000

/* Without this, a process that starts during a capture would miss its first launches. */
static uint64_t wait_for_word(CkeRing *ring)
{
    int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int64_t deadline_ns = cke_host_now() + PATIENCE_NS;
    while (ring->capture == 0 && cke_host_now() < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    atomic_compare_exchange_strong(&ring->capture, &(uint64_t){0}, cke_ring_capture_word(0, false));
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return ring->capture;
}

bool cke_capture_is_on(void)
{
    if (cke_settings()->trigger == CKE_TRIGGER_NONE)
        return true;
    CkeRing *ring = cke_guest_ring();
    if (!ring)
        return false;
    uint64_t word = ring->capture;
    uint32_t begun = ring->marks_begun;
    /* The recorder overrules an open mark once it has heard of it, when --duration is over. */
    if (begun > 0)
        return ring->marks_open > 0 && word != cke_ring_capture_word(begun, false);
    return (word ? word : wait_for_word(ring)) & CKE_RING_CAPTURING;
}

static void send_event(CkeCaptureEvent event, CkeClockKind clock, int64_t time_ns)
{
    CkeWireCapture record = {{CKE_WIRE_CAPTURE, CKE_API_CUDA, clock}, event, time_ns};
    cke_guest_send(&record, sizeof record);
}

void cke_capture_begin(CkeClockKind clock, int64_t time_ns)
{
    CkeRing *ring = cke_guest_ring();
    if (!ring)
        return;
    send_event(CKE_CAPTURE_BEGINS, clock, time_ns);
    ring->marks_open++;
    ring->marks_begun++;
}

void cke_capture_end(CkeClockKind clock, int64_t time_ns)
{
    CkeRing *ring = cke_guest_ring();
    /* A forked child may end a range that its parent began. */
    if (!ring || ring->marks_open == 0)
        return;
    ring->marks_open--;
    send_event(CKE_CAPTURE_ENDS, clock, time_ns);
}

void cke_capture_pause(CkeClockKind clock, int64_t time_ns, bool paused)
{
    send_event(paused ? CKE_CAPTURE_PAUSES : CKE_CAPTURE_RESUMES, clock, time_ns);
}

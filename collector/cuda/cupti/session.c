#include "collector/cuda/cupti/session.h"

#include "collector/cuda/clock.h"
#include "collector/cuda/cupti/buffers.h"
#include "collector/cuda/cupti/loan.h"
#include "collector/cuda/cupti/streams.h"
#include "collector/cuda/cupti/switches.h"
#include "collector/cuda/cupti/translate.h"
#include "collector/cuda/device.h"
#include "collector/cuda/marks.h"
#include "collector/ring/capture.h"
#include "collector/ring/guest.h"
#include "collector/support/threads.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define FLUSH_PERIOD_NS (200 * MILLISECOND)

/* How often the thread looks whether the recorder has begun or ended a capture. */
#define CAPTURE_PERIOD_NS (10 * MILLISECOND)

/* How long work that is still running is waited for: at the end of the process, before CUPTI is
 * lent, and after a capture. Only in the first two does the program wait too. */
#define LAST_GRACE_NS (50 * MILLISECOND)
#define LENDING_GRACE_NS (1000 * MILLISECOND)
#define CAPTURE_GRACE_NS (8000 * MILLISECOND)

/* How long the program waits for the thread while no buffer comes back, or for the lock. */
#define PATIENCE_SECONDS 3

typedef enum {
    OURS,
    LEAVING, /* a rival waits for the thread's flush */
    LENT,
} Tenure;

static CkeCupti cupti;

/* The process that has the thread. A forked child has not, and would hang in a flush. */
static _Atomic pid_t owner;
static atomic_bool program_keeps_cupti;
static atomic_bool stop_wanted;
static atomic_bool finished;
static sem_t wake;
static sem_t answered;

/* These change under the lock, which is never held during a flush. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic Tenure tenure;
static atomic_uint enabled_groups;
static atomic_bool is_buffering;
static _Atomic int64_t switched_ns;

static void report_unrecorded(const char *why)
{
    cke_guest_notice("cupti", NULL, "CUDA work is not recorded: %s", why);
    cke_guest_loss(CKE_API_CUDA, "processes whose CUDA work could not be recorded", 1, false);
}

static void report_pause(bool paused)
{
    uint8_t clock = 0;
    int64_t now_ns = cke_cuda_clock_now(&clock);
    cke_capture_pause(clock, now_ns, paused);
}

static void set_buffering(bool buffering)
{
    is_buffering = buffering;
    cke_guest_buffering(CKE_API_CUDA, CKE_CLOCK_REALTIME, buffering);
}

/* Recording begins a little before --delay ends, because this is asked only once a period and
 * switching takes time too. */
static unsigned groups_wanted(void)
{
    const CkeSettings *settings = cke_settings();
    int64_t now_ns = cke_host_now();
    if (now_ns >= settings->until_ns || stop_wanted)
        return 0;
    if (tenure != OURS)
        return CKE_CUDA_CALLBACKS;
    unsigned always = CKE_CUDA_CALLBACKS | CKE_CUDA_RESOURCES;
    if (now_ns + 2 * FLUSH_PERIOD_NS < settings->from_ns || !cke_capture_is_on())
        return always;
    return always | CKE_CUDA_DEVICE_WORK | (settings->light ? 0 : CKE_CUDA_HOST_CALLS);
}

/* Needs the lock. */
static void switch_as_wanted(void)
{
    unsigned groups = groups_wanted();
    if (groups == enabled_groups)
        return;
    if ((groups & CKE_CUDA_DEVICE_WORK) && !is_buffering)
        set_buffering(true);
    cke_cuda_switches_set(groups);
    enabled_groups = groups;
    switched_ns = cke_host_now();
}

static bool is_running(void)
{
    return owner == getpid() && !finished;
}

/* False if there is nothing to lock for, or if the lock does not come. */
static bool take_lock(void)
{
    return is_running() && cke_thread_lock(&lock, PATIENCE_SECONDS);
}

static void follow(void)
{
    if (!take_lock())
        return;
    switch_as_wanted();
    pthread_mutex_unlock(&lock);
}

static void flush_last(int64_t grace_ns)
{
    int64_t deadline_ns = cke_host_now() + grace_ns;
    cke_cuda_buffers_flush(false);
    follow();
    while (cke_cuda_buffers_lent() && cke_host_now() < deadline_ns) {
        usleep(1000);
        cke_cuda_buffers_flush(false);
    }
    cke_cuda_buffers_finish();
}

static void hand_over(void)
{
    flush_last(LENDING_GRACE_NS);
    cke_cuda_loan_begin(&cupti);
    set_buffering(false);
    tenure = LENT;
    sem_post(&answered);
}

/* Tells the recorder when the work of a capture that has ended has all been sent. */
static void settle(void)
{
    int64_t since_ns = switched_ns;
    if (!is_buffering || cke_settings()->trigger == CKE_TRIGGER_NONE ||
        (enabled_groups & CKE_CUDA_DEVICE_WORK) || cke_host_now() - since_ns < CAPTURE_PERIOD_NS)
        return;
    bool is_overdue = cke_host_now() - since_ns >= CAPTURE_GRACE_NS;
    cke_cuda_buffers_flush(is_overdue);
    if ((cke_cuda_buffers_lent() && !is_overdue) || !take_lock())
        return;
    if (switched_ns == since_ns)
        set_buffering(false);
    pthread_mutex_unlock(&lock);
}

static void *run(void *unused)
{
    bool has_captures = cke_settings()->trigger != CKE_TRIGGER_NONE;
    int64_t flushed_ns = cke_host_now();
    /* After --duration there is nothing left to do once the work that began in it has come back. */
    while (!stop_wanted && (enabled_groups || cke_cuda_buffers_lent()) && cke_guest_connect()) {
        cke_thread_wait(&wake, has_captures ? CAPTURE_PERIOD_NS : FLUSH_PERIOD_NS);
        if (stop_wanted)
            break;
        if (tenure == LEAVING)
            hand_over();
        follow();
        if (tenure == OURS)
            settle();
        if (has_captures && cke_host_now() - flushed_ns < FLUSH_PERIOD_NS)
            continue;
        flushed_ns = cke_host_now();
        cke_cuda_session_reclaim();
        if (tenure != OURS)
            continue;
        cke_cuda_device_prefetch();
        cke_cuda_buffers_catch_up();
    }
    stop_wanted = true;
    /* A rival's buffers are not ours to flush. */
    if (tenure == LENT)
        follow();
    else
        flush_last(LAST_GRACE_NS);
    /* A profiler that took over is counted as a loss already. */
    if (tenure == OURS)
        cke_cuda_switches_report_gap();
    set_buffering(false);
    finished = true;
    sem_post(&answered);
    return unused;
}

/* Flushes are left to the thread so that they can be given up: exit() may come from a signal
 * handler that interrupted CUPTI with a lock held. The trace then says that it is incomplete. */
static bool wait_for_thread(bool (*is_done)(void))
{
    int saved_errno = errno;
    sem_post(&wake);
    uint64_t returned = cke_cuda_buffers_returned();
    int64_t heard_ns = cke_host_now();
    while (!is_done() && cke_host_now() - heard_ns < PATIENCE_SECONDS * 1000 * MILLISECOND) {
        /* Briefly, since another thread that waits may take the answer. */
        cke_thread_wait(&answered, 10 * MILLISECOND);
        if (returned != cke_cuda_buffers_returned())
            heard_ns = cke_host_now();
        returned = cke_cuda_buffers_returned();
    }
    errno = saved_errno;
    return is_done();
}

static bool has_finished(void)
{
    return finished;
}

static void stop(void)
{
    if (!is_running())
        return;
    stop_wanted = true;
    wait_for_thread(has_finished);
}

static bool set_up_cupti(bool may_subscribe)
{
    char problem[1024];
    if (!cke_cupti_load(&cupti, cke_settings()->cupti, problem, sizeof problem)) {
        report_unrecorded(problem);
        return false;
    }
    return cke_cuda_switches_prepare(&cupti, !cke_settings()->light, may_subscribe);
}

void cke_cuda_session_start(bool may_subscribe)
{
    if (program_keeps_cupti) {
        report_pause(true);
        return;
    }
    if (!groups_wanted() || !set_up_cupti(may_subscribe))
        return;
    sem_init(&wake, 0, 0);
    sem_init(&answered, 0, 0);
    set_buffering(cke_settings()->trigger == CKE_TRIGGER_NONE);
    owner = getpid();
    cke_cuda_marks_listen(follow);
    follow();

    if (!cke_thread_start(run)) {
        stop_wanted = true;
        follow();
        finished = true;
        report_unrecorded("no thread could be started; raise the limit on processes (ulimit -u)");
        return;
    }
    cke_cuda_clock_follow_cupti();
    /* After CUPTI's own exit handlers were registered, so that it runs before them. */
    atexit(stop);
}

bool cke_cuda_session_uses(const void *function)
{
    return is_running() && cke_library_is_same(function, cupti.enable);
}

static bool has_let_go(void)
{
    return tenure != LEAVING || finished;
}

void cke_cuda_session_lend(void)
{
    if (!is_running())
        return;
    bool is_locked = take_lock();
    cke_cuda_loan_extend();
    if (atomic_compare_exchange_strong(&tenure, &(Tenure){OURS}, LEAVING))
        report_pause(true);
    if (is_locked)
        pthread_mutex_unlock(&lock);
    /* A thread that is stuck must not come back in the middle of the rival's profile. */
    if (!has_let_go() && !wait_for_thread(has_let_go))
        stop_wanted = true;
}

bool cke_cuda_session_is_lent(void)
{
    return tenure != OURS;
}

void cke_cuda_session_reclaim(void)
{
    if (tenure != LENT || !take_lock())
        return;
    if (tenure == LENT && !stop_wanted && !program_keeps_cupti && cke_cuda_loan_is_over() &&
        cke_cuda_loan_end(&cupti) == CUPTI_SUCCESS &&
        cke_cuda_buffers_register(&cupti) == CUPTI_SUCCESS) {
        cke_cuda_translate_distrust_clock();
        report_pause(false);
        tenure = OURS;
        switch_as_wanted();
    }
    pthread_mutex_unlock(&lock);
}

void cke_cuda_session_stand_down(void)
{
    program_keeps_cupti = true;
    cke_cuda_session_lend();
    stop();
}

void cke_cuda_session_name_stream(CUstream stream, const char *name)
{
    uint32_t id = 0;
    if (!is_running() || cupti.get_stream_id(NULL, stream, 0, &id) != CUPTI_SUCCESS)
        return;
    cke_guest_name_queue(CKE_API_CUDA, cke_cuda_queue_id(id), name);
}

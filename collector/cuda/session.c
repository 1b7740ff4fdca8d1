#include "collector/cuda/session.h"

#include "collector/cuda/buffers.h"
#include "collector/cuda/calls.h"
#include "collector/cuda/device.h"
#include "collector/cuda/streams.h"
#include "collector/ring/guest.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define FLUSH_PERIOD_NS (200 * MILLISECOND)

/* How long the last flush waits for work that is still running. */
#define GRACE_NS (50 * MILLISECOND)

/* How long the program waits for a last flush that returns no buffer. */
#define PATIENCE_NS (3000 * MILLISECOND)

typedef enum {
    RESOURCES = 1 << 0, /* made once, so recorded during a --delay too */
    DEVICE_WORK = 1 << 1,
    HOST_CALLS = 1 << 2,
} Group;

/* Absent on purpose: KERNEL runs kernels one by one, and GRAPH_TRACE hides a graph's nodes. */
static const struct {
    CUpti_ActivityKind kind;
    Group group;
    const char *name;
} kinds[] = {
    {CUPTI_ACTIVITY_KIND_CONTEXT, RESOURCES, "contexts"},
    {CUPTI_ACTIVITY_KIND_STREAM, RESOURCES, "streams"},
    {CUPTI_ACTIVITY_KIND_RUNTIME, HOST_CALLS, "runtime calls"},
    {CUPTI_ACTIVITY_KIND_DRIVER, HOST_CALLS, "driver calls"},
    {CUPTI_ACTIVITY_KIND_CUDA_EVENT, HOST_CALLS, "events"},
    {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, HOST_CALLS, "waits"},
    {CUPTI_ACTIVITY_KIND_OVERHEAD, HOST_CALLS, "lazy loads"},
    {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, DEVICE_WORK, "kernels"},
    {CUPTI_ACTIVITY_KIND_MEMCPY, DEVICE_WORK, "copies"},
    {CUPTI_ACTIVITY_KIND_MEMCPY2, DEVICE_WORK, "copies between devices"},
    {CUPTI_ACTIVITY_KIND_MEMSET, DEVICE_WORK, "fills"},
};

static CkeCupti cupti;
static unsigned enabled_groups;

/* The process that has the thread. A forked child has not, and would hang in a flush. */
static _Atomic pid_t owner;
static atomic_bool program_uses_cupti;
static atomic_bool finished;
static sem_t stop_wanted;
static sem_t stopped;

static void report_unrecorded(const char *why)
{
    cke_guest_notice("cupti", NULL, "CUDA work is not recorded: %s", why);
    cke_guest_loss(CKE_API_CUDA, "processes whose CUDA work could not be recorded", 1, false);
}

static void report_refusal(const char *what, CUptiResult result)
{
    const char *advice = "check that CUPTI is no older than the GPU and no newer than the driver, "
                         "or name another with --cupti";
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        advice = "run without the other profiler or debugger";
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        advice = "ask for the right to profile, which the driver's "
                 "NVreg_RestrictProfilingToAdminUsers withholds";
    cke_guest_notice("cupti", NULL, "CUPTI refused to record %s (%s); %s", what,
                     cke_cupti_result_name(&cupti, result), advice);
    cke_guest_loss(CKE_API_CUDA, "kinds of CUDA activity that CUPTI refused to record", 1, false);
}

static void report_standing_down(void)
{
    cke_guest_notice(
        "cupti", NULL,
        "the program started a profiler of its own (torch.profiler or another CUPTI "
        "client), so its CUDA work from then on is not in this trace; `ckeprof import` "
        "reads the JSON that torch.profiler exports");
    cke_guest_loss(CKE_API_CUDA, "processes whose own profiler took over from ckeprof", 1, false);
}

static void say_buffering(bool buffering)
{
    CkeWireState state = {.header = {.type = CKE_WIRE_STATE, .api = CKE_API_CUDA},
                          .buffering = buffering};
    cke_guest_send(&state, sizeof state);
}

/* Switches kinds on and off so that exactly `groups` are recorded. One cause tends to make CUPTI
 * refuse every kind, so only its first refusal is reported. */
static void record_only(unsigned groups)
{
    static bool refused;
    unsigned changed = groups ^ enabled_groups;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        CUptiResult result = CUPTI_SUCCESS;
        if (kinds[i].group & changed & groups)
            result = cupti.enable(kinds[i].kind);
        else if (kinds[i].group & changed)
            cupti.disable(kinds[i].kind);
        if (result != CUPTI_SUCCESS && !refused)
            report_refusal(kinds[i].name, result);
        refused |= result != CUPTI_SUCCESS;
    }
    if (changed & groups & HOST_CALLS)
        cke_cuda_calls_silence(&cupti);
    enabled_groups = groups;
}

/* Starts early, because the next chance is a period away and switching takes time too. */
static unsigned groups_wanted(void)
{
    const CkeSettings *settings = cke_settings();
    int64_t now_ns = cke_guest_now();
    if (now_ns >= settings->until_ns)
        return 0;
    if (now_ns + 2 * FLUSH_PERIOD_NS < settings->from_ns)
        return RESOURCES;
    return RESOURCES | DEVICE_WORK | (settings->light ? 0 : HOST_CALLS);
}

static bool wait_for(sem_t *semaphore, int64_t timeout_ns)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + timeout_ns;
    deadline.tv_sec += nanoseconds / (1000 * MILLISECOND);
    deadline.tv_nsec = nanoseconds % (1000 * MILLISECOND);
    return TEMP_FAILURE_RETRY(sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline)) == 0;
}

static void flush_last(void)
{
    int64_t deadline_ns = cke_guest_now() + GRACE_NS;
    cke_cuda_buffers_flush(false);
    record_only(0);
    while (cke_cuda_buffers_lent() && cke_guest_now() < deadline_ns) {
        usleep(1000);
        cke_cuda_buffers_flush(false);
    }
    cke_cuda_buffers_finish();
}

static void *run(void *unused)
{
    /* After --duration there is nothing left to do once the work that began in it has come back. */
    while ((enabled_groups || cke_cuda_buffers_lent()) && cke_guest_connect() &&
           !wait_for(&stop_wanted, FLUSH_PERIOD_NS)) {
        cke_cuda_device_prefetch();
        record_only(groups_wanted());
        cke_cuda_buffers_catch_up();
    }
    flush_last();
    say_buffering(false);
    finished = true;
    sem_post(&stopped);
    return unused;
}

/* The flush is left to the thread so that it can be given up: exit() may come from a signal handler
 * that interrupted CUPTI with a lock held. The trace then says that it is incomplete. */
static void stop(void)
{
    if (owner != getpid() || finished)
        return;
    int saved_errno = errno;
    sem_post(&stop_wanted);
    uint64_t returned = UINT64_MAX;
    while (!finished && returned != cke_cuda_buffers_returned()) {
        returned = cke_cuda_buffers_returned();
        if (wait_for(&stopped, PATIENCE_NS))
            sem_post(&stopped); /* for any other thread that waits */
    }
    errno = saved_errno;
}

static bool set_up_cupti(void)
{
    char problem[1024];
    const char *path = cke_settings()->cupti;
    if (!cke_cupti_load(&cupti, path ? path : "", problem, sizeof problem)) {
        report_unrecorded(problem);
        return false;
    }
    cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    CUptiResult result = cke_cuda_buffers_register(&cupti);
    if (result != CUPTI_SUCCESS)
        report_refusal("anything", result);
    return result == CUPTI_SUCCESS;
}

void cke_cuda_session_start(void)
{
    if (program_uses_cupti) {
        report_standing_down();
        return;
    }
    if (!groups_wanted() || !set_up_cupti())
        return;
    sem_init(&stop_wanted, 0, 0);
    sem_init(&stopped, 0, 0);
    say_buffering(true);
    record_only(groups_wanted());

    pthread_t thread;
    if (!cke_guest_start_thread(&thread, run, NULL)) {
        record_only(0);
        report_unrecorded("no thread could be started; raise the limit on processes (ulimit -u)");
        return;
    }
    pthread_detach(thread);
    owner = getpid();
    /* After CUPTI's own exit handlers were registered, so that it runs before them. */
    atexit(stop);
}

void cke_cuda_session_stand_down(void)
{
    if (!atomic_exchange(&program_uses_cupti, true) && owner == getpid() && !finished)
        report_standing_down();
    stop();
}

int64_t cke_cuda_session_now(uint8_t *clock_kind)
{
    *clock_kind = owner ? CKE_CLOCK_REALTIME : CKE_CLOCK_HOST;
    if (*clock_kind == CKE_CLOCK_HOST)
        return cke_guest_now();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

void cke_cuda_session_name_stream(CUstream stream, const char *name)
{
    uint32_t id = 0;
    if (owner != getpid() || finished || cupti.get_stream_id(NULL, stream, 0, &id) != CUPTI_SUCCESS)
        return;
    CkeWireQueueName record = {.header = {.type = CKE_WIRE_QUEUE_NAME, .api = CKE_API_CUDA},
                               .queue = cke_cuda_queue_id(id)};
    cke_guest_send_with_text(&record, sizeof record, name);
}

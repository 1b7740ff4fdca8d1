#include "collector/cuda/cupti/switches.h"

#include "collector/cuda/cupti/buffers.h"
#include "collector/cuda/cupti/callbacks.h"
#include "collector/cuda/cupti/calls.h"
#include "collector/cuda/cupti/managed.h"
#include "collector/cuda/cupti/subscription.h"
#include "collector/ring/guest.h"
#include "collector/support/threads.h"

#include <stdatomic.h>
#include <unistd.h>

#define PATIENCE_SECONDS 3

/* The two means of recording driver calls, the two for waits, and the one for cuProfilerStart. */
enum {
    DRIVER_LIST = CKE_CUDA_HOST_CALLS << 1,
    DRIVER_KIND = CKE_CUDA_HOST_CALLS << 2,
    WAIT_CALLBACKS = CKE_CUDA_HOST_CALLS << 3,
    WAIT_KINDS = CKE_CUDA_HOST_CALLS << 4,
    MARK_CALLBACKS = CKE_CUDA_HOST_CALLS << 5,
};

/* Absent on purpose: KERNEL runs kernels one by one, and GRAPH_TRACE hides a graph's nodes. */
static const struct {
    CUpti_ActivityKind kind;
    unsigned group;
    const char *name;
} kinds[] = {
    {CUPTI_ACTIVITY_KIND_CONTEXT, CKE_CUDA_RESOURCES, "contexts"},
    {CUPTI_ACTIVITY_KIND_STREAM, CKE_CUDA_RESOURCES, "streams"},
    {CUPTI_ACTIVITY_KIND_RUNTIME, CKE_CUDA_HOST_CALLS, "runtime calls"},
    {CUPTI_ACTIVITY_KIND_DRIVER, DRIVER_KIND, "driver calls"},
    {CUPTI_ACTIVITY_KIND_CUDA_EVENT, WAIT_KINDS, "events"},
    {CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, WAIT_KINDS, "waits"},
    {CUPTI_ACTIVITY_KIND_OVERHEAD, CKE_CUDA_HOST_CALLS, "lazy loads"},
    {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CKE_CUDA_DEVICE_WORK, "kernels"},
    {CUPTI_ACTIVITY_KIND_MEMCPY, CKE_CUDA_DEVICE_WORK, "copies"},
    {CUPTI_ACTIVITY_KIND_MEMCPY2, CKE_CUDA_DEVICE_WORK, "copies between devices"},
    {CUPTI_ACTIVITY_KIND_MEMSET, CKE_CUDA_DEVICE_WORK, "fills"},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock; /* CUPTI may call functions that rivals.c intercepts */
static _Atomic pid_t owner;
static atomic_bool program_subscribes;
static atomic_bool has_gap;

/* Under the lock. */
static const CkeCupti *library;
static CUpti_SubscriberHandle subscriber;
static bool lists_driver_calls;
static bool follows_calls; /* by callbacks, where there is a subscriber */
static unsigned wanted;
static unsigned switched_on;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

static void release_lock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
}

/* One cause tends to make CUPTI refuse everything, so only its first refusal is reported. */
static void check(const char *what, CUptiResult result)
{
    static bool refused;
    if (result == CUPTI_SUCCESS || refused)
        return;
    refused = true;
    const char *advice = "check that CUPTI is no older than the GPU and no newer than the driver, "
                         "or name another with --cupti";
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        advice = "run without the other profiler or debugger";
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        advice = "ask for the right to profile, which the driver's "
                 "NVreg_RestrictProfilingToAdminUsers withholds";
    cke_guest_notice("cupti", NULL, "CUPTI refused to record %s (%s); %s", what,
                     cke_cupti_result_name(library, result), advice);
    cke_guest_loss(CKE_API_CUDA, "kinds of CUDA activity that CUPTI refused to record", 1, false);
}

static bool waits_for_profiler_calls(void)
{
    return cke_settings()->trigger == CKE_TRIGGER_CUDA_PROFILER;
}

/* Adds the means by which `groups` are recorded. The list of driver calls is on even during a
 * --delay, because it has no effect on contexts that exist already. */
static unsigned with_means(unsigned groups, bool is_subscribed)
{
    bool has_callbacks = is_subscribed && follows_calls;
    if (groups & CKE_CUDA_CALLBACKS)
        groups |= (has_callbacks ? WAIT_CALLBACKS : 0) |
                  (is_subscribed && waits_for_profiler_calls() ? MARK_CALLBACKS : 0);
    if (groups & CKE_CUDA_RESOURCES)
        groups |= lists_driver_calls ? DRIVER_LIST : 0;
    if (groups & CKE_CUDA_HOST_CALLS)
        groups |= (lists_driver_calls ? 0 : DRIVER_KIND) | (has_callbacks ? 0 : WAIT_KINDS);
    return groups;
}

static CUptiResult enable(CUpti_ActivityKind kind)
{
    CUptiResult result = library->enable(kind);
    bool comes_with_waits =
        kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && library->version < CKE_CUPTI_12_9;
    return comes_with_waits ? CUPTI_SUCCESS : result;
}

static void switch_to(unsigned groups)
{
    unsigned changed = groups ^ switched_on;
    cke_cuda_calls_set_recording((groups | switched_on) & CKE_CUDA_DEVICE_WORK);
    cke_cuda_callbacks_follow_recording(library);
    /* Calls go on before the device's work and off after it, so that all work has its call. */
    for (size_t i = CKE_COUNT(kinds); i-- > 0;) {
        if (kinds[i].group & changed & switched_on)
            library->disable(kinds[i].kind);
    }
    for (size_t i = 0; i < CKE_COUNT(kinds); i++) {
        if (kinds[i].group & changed & groups)
            check(kinds[i].name, enable(kinds[i].kind));
    }
    if (changed & groups & CKE_CUDA_HOST_CALLS)
        cke_cuda_calls_silence(library);
    if (changed & DRIVER_LIST)
        check("driver calls", cke_cuda_calls_switch_driver(library, groups & DRIVER_LIST));
    if (changed & WAIT_CALLBACKS)
        check("waits", cke_cuda_callbacks_switch(library, subscriber, groups & WAIT_CALLBACKS));
    if (changed & MARK_CALLBACKS)
        check("cudaProfilerStart",
              cke_cuda_callbacks_switch_marks(library, subscriber, groups & MARK_CALLBACKS));
    cke_cuda_calls_set_recording(groups & CKE_CUDA_DEVICE_WORK);
    cke_cuda_callbacks_follow_recording(library);
    if (changed & CKE_CUDA_RESOURCES)
        cke_cuda_managed_allow(library, groups & CKE_CUDA_RESOURCES);
    if (changed & CKE_CUDA_DEVICE_WORK)
        cke_cuda_managed_keep(groups & CKE_CUDA_DEVICE_WORK);
    lists_driver_calls &= !(changed & switched_on & DRIVER_LIST);
    switched_on = groups;
}

static void report_unseen_marks(void)
{
    if (waits_for_profiler_calls())
        cke_guest_notice("cupti", NULL,
                         "another CUPTI client has the callbacks through which ckeprof sees "
                         "cudaProfilerStart and cudaProfilerStop; run without it, or capture by "
                         "signal or by an NVTX range");
}

bool cke_cuda_switches_prepare(const CkeCupti *cupti, bool will_want_calls, bool may_subscribe)
{
    owner = getpid();
    take_lock();
    library = cupti;
    cupti->set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    CUptiResult result = cke_cuda_buffers_register(cupti);
    check("anything", result);
    /* The list would go on slowing launches between captures. */
    lists_driver_calls =
        will_want_calls && cupti->enable_driver_call && cke_settings()->trigger == CKE_TRIGGER_NONE;
    follows_calls = may_subscribe;
    if (result == CUPTI_SUCCESS && (may_subscribe || waits_for_profiler_calls()) &&
        !program_subscribes)
        subscriber = cke_cuda_subscription_take(cupti, cke_cuda_callbacks_receive);
    if (result == CUPTI_SUCCESS && !subscriber)
        report_unseen_marks();
    release_lock();
    return result == CUPTI_SUCCESS;
}

void cke_cuda_switches_set(unsigned groups)
{
    take_lock();
    wanted = groups;
    switch_to(with_means(wanted, subscriber));
    release_lock();
}

static void unsubscribe(void)
{
    switch_to(with_means(wanted, false));
    cke_cuda_subscription_leave(library, subscriber);
    subscriber = NULL;
    report_unseen_marks();
    has_gap = (wanted & CKE_CUDA_HOST_CALLS) && cke_cuda_callbacks_saw_recordings();
}

void cke_cuda_switches_report_gap(void)
{
    if (!has_gap)
        return;
    cke_guest_notice("cupti", NULL,
                     "the program took over CUPTI's callbacks, so its later waits for events that "
                     "it had recorded before are missing");
    cke_guest_loss(CKE_API_CUDA, "processes whose dependencies have a gap", 1, false);
}

/* A forked child may have been born with the lock held, and cannot use CUDA. */
static bool may_have_subscription(void)
{
    return !program_subscribes && !holds_lock && (!owner || owner == getpid());
}

CUpti_SubscriberHandle cke_cuda_switches_share_subscription(CUpti_CallbackFunc callback, void *data)
{
    if (!may_have_subscription() || !cke_thread_lock(&lock, PATIENCE_SECONDS))
        return NULL;
    CUpti_SubscriberHandle shared =
        subscriber && cke_cuda_subscription_share(callback, data) ? subscriber : NULL;
    pthread_mutex_unlock(&lock);
    return shared;
}

void cke_cuda_switches_give_up_subscription(void)
{
    if (!may_have_subscription())
        return;
    /* A library's constructor holds the loader's lock, which CUPTI may need while this is held. */
    holds_lock = cke_thread_lock(&lock, PATIENCE_SECONDS);
    if (holds_lock && subscriber)
        unsubscribe();
    program_subscribes = true;
    if (holds_lock)
        release_lock();
}

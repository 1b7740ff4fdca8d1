#include "collector/cuda/cupti/rivals.h"

#include "collector/cuda/cupti/loan.h"
#include "collector/cuda/cupti/session.h"
#include "collector/cuda/cupti/subscription.h"
#include "collector/cuda/cupti/switches.h"
#include "collector/ring/guest.h"
#include "collector/support/libraries.h"
#include "collector/support/symbols.h"

#include <dlfcn.h>
#include <string.h>

/* Declared under another name, because CUDA 12's headers lack it and its last parameter's type. */
CKE_EXPORT CUptiResult cke_subscribe_v2(CUpti_SubscriberHandle *subscriber,
                                        CUpti_CallbackFunc callback, void *data,
                                        void *parameters) __asm__("cuptiSubscribe_v2");

/* X(name here, CUPTI's function) */
#define INTERCEPTED(X)                                                                             \
    X(REGISTER_CALLBACKS, cuptiActivityRegisterCallbacks)                                          \
    X(REGISTER_CLOCK, cuptiActivityRegisterTimestampCallback)                                      \
    X(SET_ATTRIBUTE, cuptiActivitySetAttribute)                                                    \
    X(ENABLE, cuptiActivityEnable)                                                                 \
    X(DISABLE, cuptiActivityDisable)                                                               \
    X(FLUSH, cuptiActivityFlushAll)                                                                \
    X(FINALIZE, cuptiFinalize)                                                                     \
    X(SUBSCRIBE, cuptiSubscribe)                                                                   \
    X(UNSUBSCRIBE, cuptiUnsubscribe)                                                               \
    X(ENABLE_CALLBACK, cuptiEnableCallback)                                                        \
    X(ENABLE_DOMAIN, cuptiEnableDomain)                                                            \
    X(ENABLE_ALL_DOMAINS, cuptiEnableAllDomains)

#define NAME(name, function) name,
typedef enum {
    INTERCEPTED(NAME) SUBSCRIBE_V2,
    FUNCTION_COUNT,
} Function;

#define ROW(name, function) [name] = {#function, function},
static const struct {
    const char *name;
    void *stand_in;
} functions[FUNCTION_COUNT] = {[SUBSCRIBE_V2] = {"cuptiSubscribe_v2", cke_subscribe_v2},
                               INTERCEPTED(ROW)};

/* What dlsym would have given the program. */
static void *_Atomic looked_up[FUNCTION_COUNT];

bool cke_cuda_rivals_are_noticed(void)
{
    return cke_library_is_collector(dlsym(RTLD_DEFAULT, "dlsym")) &&
           cke_library_is_collector(dlsym(RTLD_DEFAULT, functions[SUBSCRIBE].name));
}

void *cke_cuda_rivals_dlsym(void *library, const char *name)
{
    void *function = cke_next_dlsym()(library, name);
    if (!function || cke_library_is_collector(function) ||
        cke_library_is_collector(__builtin_return_address(0)))
        return function;
    for (Function which = 0; which < FUNCTION_COUNT; which++) {
        if (strcmp(name, functions[which].name) == 0) {
            looked_up[which] = function;
            return functions[which].stand_in;
        }
    }
    return function;
}

/* A plug-in, such as a Python extension, brings a CUPTI that RTLD_NEXT does not see. */
static void *find_for_caller(const char *name, const void *caller)
{
    void *library = cke_library_open_at(caller, 0);
    if (!library)
        return NULL;
    void *function = dlsym(library, name);
    dlclose(library);
    return function;
}

typedef struct {
    void *real;     /* what the program meant to call, or NULL */
    bool is_rivals; /* and not CUPTI's own call of one of its functions */
    bool meets_us;  /* the rival calls the copy of CUPTI on which our session runs */
} Call;

static Call find_call(Function which, const void *caller)
{
    const char *name = functions[which].name;
    void *real = find_for_caller(name, caller);
    if (!real || cke_library_is_collector(real))
        real = looked_up[which];
    if (!real)
        real = dlsym(RTLD_NEXT, name);
    if (!real)
        real = cke_cupti_find_loaded(name);
    bool is_rivals =
        !real || !(cke_library_is_same(caller, real) || cke_library_is_collector(caller));
    return (Call){real, is_rivals, is_rivals && real && cke_cuda_session_uses(real)};
}

#define FIND_CALL(which) find_call(which, __builtin_return_address(0))
#define FORWARD(call, function, ...)                                                               \
    ((call).real ? ((__typeof__(function) *)(call).real)(__VA_ARGS__) : CUPTI_ERROR_NOT_INITIALIZED)

static void warn_under_sm(void)
{
    const CkeSettings *settings = cke_settings();
    if (settings->sm && settings->records[CKE_API_CUDA])
        cke_guest_notice(
            "cupti", NULL,
            "the program runs a profiler of its own (torch.profiler or another CUPTI "
            "client), which cannot work beside --sm; either may have missed CUDA work");
}

static void leave_callbacks(Call call)
{
    if (!call.is_rivals)
        return;
    warn_under_sm();
    cke_cuda_switches_give_up_subscription();
}

static void leave_for_good(Call call)
{
    if (call.is_rivals)
        cke_cuda_session_stand_down();
    leave_callbacks(call);
}

static void make_way(Call call)
{
    if (call.meets_us)
        cke_cuda_session_lend();
    else
        leave_for_good(call);
}

CKE_EXPORT CUptiResult
cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                               CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    Call call = FIND_CALL(REGISTER_CALLBACKS);
    make_way(call);
    if (call.meets_us)
        cke_cuda_loan_wrap_buffers(&funcBufferRequested, &funcBufferCompleted);
    return FORWARD(call, cuptiActivityRegisterCallbacks, funcBufferRequested, funcBufferCompleted);
}

CKE_EXPORT CUptiResult
cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    Call call = FIND_CALL(REGISTER_CLOCK);
    make_way(call);
    if (call.meets_us)
        cke_cuda_loan_note_clock(funcTimestamp);
    return FORWARD(call, cuptiActivityRegisterTimestampCallback, funcTimestamp);
}

/* JAX begins by asking for a buffer for each thread, which cannot be changed safely once records
 * have been made. torch.profiler ends by asking for one shared buffer, as we have. */
CKE_EXPORT CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize,
                                                 void *value)
{
    Call call = FIND_CALL(SET_ATTRIBUTE);
    if (attr != CKE_CUPTI_PER_THREAD_BUFFERS || !value)
        make_way(call);
    else if (call.meets_us && *(const uint8_t *)value == 0)
        return CUPTI_SUCCESS;
    else
        leave_for_good(call);
    return FORWARD(call, cuptiActivitySetAttribute, attr, valueSize, value);
}

CKE_EXPORT CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    Call call = FIND_CALL(ENABLE);
    make_way(call);
    CUptiResult result = FORWARD(call, cuptiActivityEnable, kind);
    if (call.meets_us && result == CUPTI_SUCCESS)
        cke_cuda_loan_note_kind(kind, true);
    return result;
}

/* A rival may switch off and flush once more after it has finished, which is not meant for us. */
CKE_EXPORT CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    Call call = FIND_CALL(DISABLE);
    if (call.meets_us && (!cke_cuda_session_is_lent() || cke_cuda_loan_is_over()))
        return CUPTI_SUCCESS;
    CUptiResult result = FORWARD(call, cuptiActivityDisable, kind);
    if (call.meets_us)
        cke_cuda_loan_note_kind(kind, false);
    return result;
}

CKE_EXPORT CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    Call call = FIND_CALL(FLUSH);
    if (call.meets_us && !cke_cuda_session_is_lent())
        return CUPTI_SUCCESS;
    CUptiResult result = FORWARD(call, cuptiActivityFlushAll, flag);
    if (call.meets_us)
        cke_cuda_session_reclaim();
    return result;
}

CKE_EXPORT CUptiResult cuptiFinalize(void)
{
    Call call = FIND_CALL(FINALIZE);
    leave_for_good(call);
    return FORWARD(call, cuptiFinalize);
}

static CUptiResult subscribe(Call call, CUpti_SubscriberHandle *subscriber,
                             CUpti_CallbackFunc callback, void *data)
{
    if (call.meets_us && subscriber && callback &&
        (*subscriber = cke_cuda_switches_share_subscription(callback, data)))
        return CUPTI_SUCCESS;
    leave_callbacks(call);
    return FORWARD(call, cuptiSubscribe, subscriber, callback, data);
}

CKE_EXPORT CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber,
                                      CUpti_CallbackFunc callback, void *userdata)
{
    return subscribe(FIND_CALL(SUBSCRIBE), subscriber, callback, userdata);
}

/* A program that asks whether this exists finds ours, even with a CUPTI that lacks it. */
CUptiResult cke_subscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                             void *data, void *parameters)
{
    Call call = FIND_CALL(SUBSCRIBE_V2);
    if (!call.real)
        return subscribe(FIND_CALL(SUBSCRIBE), subscriber, callback, data);
    leave_callbacks(call);
    return FORWARD(call, cke_subscribe_v2, subscriber, callback, data, parameters);
}

CKE_EXPORT CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    Call call = FIND_CALL(UNSUBSCRIBE);
    if (subscriber)
        leave_callbacks(call);
    return FORWARD(call, cuptiUnsubscribe, subscriber);
}

CKE_EXPORT CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                           CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    Call call = FIND_CALL(ENABLE_CALLBACK);
    if (cke_cuda_subscription_needs(domain, cbid))
        leave_callbacks(call);
    return FORWARD(call, cuptiEnableCallback, enable, subscriber, domain, cbid);
}

/* With TEARDOWN_CUPTI=1, torch.profiler ends by asking for all callbacks, and calls cuptiFinalize
 * from the next one. That is no place to wait for our last flush. */
CKE_EXPORT CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                         CUpti_CallbackDomain domain)
{
    Call call = FIND_CALL(ENABLE_DOMAIN);
    if (enable && cke_cuda_loan_was_made())
        leave_for_good(call);
    leave_callbacks(call);
    return FORWARD(call, cuptiEnableDomain, enable, subscriber, domain);
}

CKE_EXPORT CUptiResult cuptiEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle subscriber)
{
    Call call = FIND_CALL(ENABLE_ALL_DOMAINS);
    leave_callbacks(call);
    return FORWARD(call, cuptiEnableAllDomains, enable, subscriber);
}

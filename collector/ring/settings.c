#include "collector/ring/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CkeSettings settings;

/* A copy, because programs overwrite their environment to set their title. */
static const char *text(const char *name)
{
    const char *value = getenv(name);
    return value ? strdup(value) : NULL;
}

static int64_t number(const char *name, int64_t fallback)
{
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 10) : fallback;
}

CkeTrigger cke_trigger_of(const char *capture_range)
{
    if (!capture_range)
        return CKE_TRIGGER_NONE;
    if (strcmp(capture_range, "signal") == 0)
        return CKE_TRIGGER_SIGNAL;
    /* The second is Nsight Systems' word. */
    bool is_profiler = strcmp(capture_range, "cuda-profiler") == 0 ||
                       strcmp(capture_range, "cudaProfilerApi") == 0;
    return is_profiler ? CKE_TRIGGER_CUDA_PROFILER : CKE_TRIGGER_NVTX;
}

static void read_settings(void)
{
    int saved_errno = errno;
    settings.socket = text(CKE_ENV_SOCKET);
    settings.token = text(CKE_ENV_TOKEN);
    settings.recorder = text(CKE_ENV_RECORDER);
    snprintf(settings.program, sizeof settings.program, "%s", program_invocation_short_name);
    const char *api = getenv(CKE_ENV_API);
    bool recorded = settings.socket && settings.token;
    settings.records[CKE_API_OPENCL] = recorded && (!api || strcmp(api, "opencl") == 0);
    settings.records[CKE_API_CUDA] = recorded && (!api || strcmp(api, "cuda") == 0);
    settings.light = number(CKE_ENV_LIGHT, 0) != 0;
    settings.stacks = !settings.light && number(CKE_ENV_NO_STACKS, 0) == 0;
    settings.buffers = !settings.light;
    settings.sm = text(CKE_ENV_SM);
    settings.sm_limit = (uint64_t)number(CKE_ENV_SM_LIMIT, CKE_DEFAULT_SM_LIMIT);
    settings.cupti = text(CKE_ENV_CUPTI);
    settings.from_ns = number(CKE_ENV_FROM, 0);
    settings.until_ns = number(CKE_ENV_UNTIL, INT64_MAX);
    settings.capture_range = text(CKE_ENV_CAPTURE_RANGE);
    settings.trigger = cke_trigger_of(settings.capture_range);
    errno = saved_errno;
}

const CkeSettings *cke_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

bool cke_settings_take_blocks(_Atomic uint64_t *kept, uint64_t blocks)
{
    uint64_t before = *kept;
    while (blocks <= cke_settings()->sm_limit - before) {
        if (atomic_compare_exchange_weak(kept, &before, before + blocks))
            return true;
    }
    return false;
}

/* Before the program can clear its environment. */
__attribute__((constructor)) static void read_settings_early(void)
{
    cke_settings();
}

/* Steps that make NVTX ranges, and move the clock that those are taken on. */
#include "tests/programs/cuda_feed/feed.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic int drift_s;

/* Replaces libc's, for the collector too. NOLINTNEXTLINE(readability-inconsistent-declaration-*) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += clock == CLOCK_REALTIME ? drift_s : 0;
    return result;
}

static void annotate(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t attributes = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "registered"),
    };
    nvtxRangePop();
    nvtxRangeId_t whole = nvtxRangeStartA("whole");
    nvtxRangePushA("outer");
    nvtxRangePushW(L"wide");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePop();
    nvtxRangePop();
    nvtxDomainRangePop(domain);
    nvtxRangeEnd(whole);
    nvtxNameCuStreamA((CUstream)URGENT, "it's \"urgent\"");
}

/* As much as a slewed CLOCK_REALTIME gains in hours. */
static void drift(void)
{
    drift_s++;
}

static void launch_in_range(void)
{
    nvtxRangePushA("step");
    set_origin();
    add_launch(100, BLOCKING, 10, 20);
    nvtxRangePop();
}

static void leave_range_open(void)
{
    nvtxRangePushA("open");
}

const Step range_steps[] = {
    STEP(annotate), STEP(drift), STEP(launch_in_range), STEP(leave_range_open), {0},
};

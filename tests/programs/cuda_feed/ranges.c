/* Steps that make NVTX ranges, and move the clock that those are taken on. */
#include "tests/programs/cuda_feed/feed.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <stdlib.h>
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

static void push_with_payload(const char *domain_name, const char *name, uint64_t word)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA(domain_name);
    const uint64_t payload[] = {1 << 24, sizeof word, (uintptr_t)&word};
    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){
                                      .version = NVTX_VERSION,
                                      .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                      .payloadType = (int32_t)0xDFBD0009,
                                      .reserved0 = 1,
                                      .payload.ullValue = (uintptr_t)payload,
                                      .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                      .message.ascii = name,
                                  });
    nvtxDomainRangePop(domain);
}

static void communicate(void)
{
    push_with_payload("NCCL", "ncclAllReduce", 0xfedcba9876543210);
    push_with_payload("NCCL", "ncclAllGather", 4096); /* a size, as before NCCL 2.25 */
    push_with_payload("NCCL", "ncclCommDestroy", 0xfedcba9876543210);
    push_with_payload("other", "ncclBroadcast", 0xfedcba9876543210);
}

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>

static void end_with_payloads(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                        .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                        .message.ascii = "early"};
    nvtxRangeId_t started = nvtxDomainRangeStartEx(domain, &attributes);
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePushPayload(domain, NULL, 0);
    nvtxDomainRangePop(domain);
    nvtxRangePushA("inside");
    nvtxRangePop();
    nvtxRangePopPayload(domain, NULL, 0);
    nvtxRangeEndPayload(domain, started, NULL, 0);
    nvtxRangePushA("late");
    nvtxRangePop();
}
#else
static void end_with_payloads(void)
{
    exit(77);
}
#endif

const Step range_steps[] = {
    STEP(end_with_payloads),
    STEP(annotate),
    STEP(communicate),
    STEP(drift),
    STEP(launch_in_range),
    STEP(leave_range_open),
    {0},
};

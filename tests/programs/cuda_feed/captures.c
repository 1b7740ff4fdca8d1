/* Steps that mark captures, and work to put into them. */
#include "tests/programs/cuda_feed/feed.h"

#include <nvtx3/nvToolsExt.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static uint32_t correlation = 1000;
static nvtxRangeId_t window;

static void profiler_start(void)
{
    call_driver(++correlation, "cuProfilerStart", 0, 0, CUDA_SUCCESS);
}

static void profiler_stop(void)
{
    call_driver(++correlation, "cuProfilerStop", 0, 0, CUDA_SUCCESS);
}

static void push_window(void)
{
    nvtxRangePushA("window");
}

static void pop_window(void)
{
    nvtxRangePop();
}

static void start_window(void)
{
    window = nvtxRangeStartA("window");
}

static void end_window(void)
{
    nvtxRangeEnd(window);
}

/* A range with a kernel of 10 us and a wait. Nothing else happens for 2 ms around it. */
static void work(void)
{
    usleep(1000);
    nvtxRangePushA("work");
    set_origin();
    correlation += 100 - correlation % 100;
    add_launch(correlation, URGENT, 10, 20);
    call_driver(++correlation, "cuStreamSynchronize", URGENT, 0, CUDA_SUCCESS);
    usleep(1000);
    nvtxRangePop();
}

static void begin_graph(void)
{
    call_driver(++correlation, "cuStreamBeginCapture_v2", BLOCKING, 0, CUDA_SUCCESS);
}

static void end_graph(void)
{
    call_driver(++correlation, "cuStreamEndCapture", BLOCKING, 0, CUDA_SUCCESS);
}

static bool watches_launches(void)
{
    return ((bool (*)(void))fake("fake_cupti_records_launches"))() ||
           ((bool (*)(void))fake("fake_cupti_tells_of_launches"))();
}

static void report_launches(void)
{
    puts(watches_launches() ? "watched" : "free");
}

/* For a capture that the recorder begins. */
static void await_capture(void)
{
    while (!((bool (*)(void))fake("fake_cupti_records_kernels"))())
        usleep(1000);
}

static void await_break(void)
{
    while (watches_launches())
        usleep(1000);
}

const Step capture_steps[] = {
    STEP(profiler_start),
    STEP(profiler_stop),
    STEP(push_window),
    STEP(pop_window),
    STEP(start_window),
    STEP(end_window),
    STEP(work),
    STEP(begin_graph),
    STEP(end_graph),
    STEP(report_launches),
    STEP(await_capture),
    STEP(await_break),
    {0},
};

#include "analysis/explain/causes.h"

const CkeCauseRow cke_causes[CKE_CAUSE_COUNT] = {
    [CKE_CAUSE_NONE] = {.name = "none", .title = "no wait"},
    [CKE_CAUSE_SAME_QUEUE] =
        {.name = "same-queue",
         .title = "same queue",
         .summary = "{waiters} waited for {blocker} on the same queue.",
         .evidence = "Each started when the one before it on an in-order queue ended.",
         .fix = "Put independent work on several streams, or merge it into one larger launch.",
         .opencl_fix =
             "Put independent work on several queues, or merge it into one larger launch."},
    [CKE_CAUSE_GRAPH_ORDER] =
        {.name = "graph-order",
         .title = "graph order",
         .summary = "{waiters} waited for {blocker} in the same graph.",
         .evidence = "Each started when another node of the same graph launch ended.",
         .fix = "Capture independent work on several streams, so that the graph has branches."},
    [CKE_CAUSE_DEFAULT_STREAM] = {.name = "default-stream",
                                  .title = "default stream",
                                  .summary =
                                      "{waiters} waited for {blocker} on the default stream.",
                                  .evidence =
                                      "Blocking streams and the legacy default stream wait for "
                                      "each other, and each started as that wait ended.",
                                  .fix = "Create the streams with cudaStreamNonBlocking, or "
                                         "compile with --default-stream per-thread."},
    [CKE_CAUSE_EVENT_WAIT] =
        {.name = "event-wait",
         .title = "event wait",
         .summary = "{waiters} waited for {blocker} through an event.",
         .evidence =
             "An event wait, a wait list or a barrier was the last of their dependencies to end.",
         .fix = "Drop the cudaStreamWaitEvent, or move it to just before the work that needs the "
                "result.",
         .opencl_fix = "Drop the barrier or the event in the wait list, or move it to the command "
                       "that needs the result."},
    [CKE_CAUSE_HOST_SYNC] =
        {.name = "host-sync",
         .title = "host synchronisation",
         .summary = "The host waited in {blocker} before it launched {waiters}.",
         .evidence =
             "The call returned when earlier work had ended, and the next launch ran at once.",
         .fix = "Launch all independent work first, and synchronise later."},
    [CKE_CAUSE_BLOCKING_COPY] =
        {.name = "blocking-copy",
         .title = "blocking copy",
         .summary = "The host sat in the blocking copy {blocker} before it launched {waiters}.",
         .evidence = "The call lasted until its copy was made, and the next launch ran at once.",
         .fix =
             "Use cudaMemcpyAsync with pinned memory, on the stream that makes or needs the data.",
         .opencl_fix = "Pass CL_FALSE for `blocking` and wait later, or copy after all kernels are "
                       "enqueued."},
    [CKE_CAUSE_PAGEABLE_COPY] =
        {.name = "pageable-copy",
         .title = "pageable copy",
         .summary = "{blocker} with pageable memory held the host before it launched {waiters}.",
         .evidence =
             "The copy was asked to be asynchronous, but the call lasted while the data moved.",
         .fix = "Pin the host memory with cudaMallocHost or cudaHostRegister.",
         .opencl_fix = "Use pinned host memory: a mapped buffer made with CL_MEM_ALLOC_HOST_PTR."},
    [CKE_CAUSE_BLOCKING_CALL] =
        {.name = "blocking-call",
         .title = "blocking call",
         .summary = "{blocker} held the host before it launched {waiters}.",
         .evidence =
             "The call began while earlier work ran, and returned just after that had ended.",
         .fix = "Move the call out of the loop; for memory, use a pool such as cudaMallocAsync.",
         .opencl_fix = "Move the call out of the loop, or make it from another thread."},
    [CKE_CAUSE_LAZY_LOAD] =
        {.name = "lazy-load",
         .title = "lazy loading",
         .summary = "{waiters} waited for code to be loaded or compiled, held up by {blocker}.",
         .evidence =
             "Code is loaded at its first launch, and that can wait for all running kernels.",
         .fix = "Launch each kernel once to warm up, or set CUDA_MODULE_LOADING=EAGER.",
         .opencl_fix = "Build all programs, and launch each kernel once, before the work begins."},
    [CKE_CAUSE_HARDWARE_QUEUE] =
        {.name = "hardware-queue",
         .title = "hardware queue",
         .summary = "{waiters} waited behind another stream's {blocker} in a hardware queue.",
         .evidence = "Streams share a few hardware queues. Each started just after a waiting "
                     "operation ahead of it did.",
         .fix = "Set CUDA_DEVICE_MAX_CONNECTIONS=32, or launch breadth first: one kernel on each "
                "stream in turn."},
    [CKE_CAUSE_DEVICE_FULL] =
        {.name = "device-full",
         .title = "full device",
         .summary = "{waiters} waited behind {blocker} on a device that was out of {resource}.",
         .evidence = "By the kernels' sizes there was no room until earlier blocks had ended.",
         .fix = "None is needed: the device is full, so overlap would gain nothing. Smaller grids "
                "would only let urgent work in sooner.",
         .is_fixed_span = true},
    [CKE_CAUSE_KERNEL_LIMIT] =
        {.name = "kernel-limit",
         .title = "kernel limit",
         .summary = "{waiters} waited while as many kernels ran as the device allows.",
         .evidence = "Each started when one of those ended.",
         .fix = "Batch the small kernels into fewer launches with more blocks."},
    [CKE_CAUSE_COPY_ENGINE] = {.name = "copy-engine",
                               .title = "copy engine",
                               .summary =
                                   "{waiters} waited for {blocker}, a copy in the same direction.",
                               .evidence = "Each started when that copy, on another queue, ended.",
                               .fix = "Issue the urgent copy first, or split the large one."},
    [CKE_CAUSE_LAUNCH_BOUND] =
        {.name = "launch-bound",
         .title = "slow launches",
         .summary = "The device waited for the host to launch {waiters}.",
         .evidence =
             "No recorded call blocked the host, and each started as soon as it was launched.",
         .fix = "Launch fewer and larger kernels, use a CUDA graph, or do less on the host between "
                "launches.",
         .opencl_fix = "Launch fewer and larger kernels, or do less on the host between launches.",
         .is_bound = true},
    [CKE_CAUSE_LAUNCH_BLOCKING] =
        {.name = "launch-blocking",
         .title = "blocking launches",
         .summary =
             "Each launch held the host until its kernel had ended, which delayed {waiters}.",
         .evidence = "That is what CUDA_LAUNCH_BLOCKING=1 does.",
         .fix = "Unset CUDA_LAUNCH_BLOCKING."},
    [CKE_CAUSE_SERIAL_DRIVER] =
        {.name = "serial-driver",
         .title = "serial driver",
         .summary = "{waiters} waited for {blocker} on an out-of-order queue.",
         .evidence =
             "No event ordered them, yet the driver never ran two commands of that queue at once.",
         .fix = "Use several in-order queues."},
    [CKE_CAUSE_OTHER_PROCESS] =
        {.name = "other-process",
         .title = "other process",
         .summary =
             "{waiters} waited while {blocker} of another process or context held the device.",
         .evidence = "Contexts take turns on a GPU, however little of it each uses.",
         .fix = "Run the processes under MPS, or do the work in one context with several streams.",
         .opencl_fix = "Do the work in one context with several queues.",
         .is_bound = true},
    [CKE_CAUSE_UNEXPLAINED] =
        {.name = "unexplained",
         .title = "unexplained",
         .summary = "{waiters} started late, and the trace does not show why.",
         .evidence = "No dependency and no limit ended then, or their launches are missing or "
                     "disagree with their times.",
         .fix = "Look for other programs on the device or a busy host, and record with all calls.",
         .is_fixed_span = true},
};

const char *cke_cause_name(CkeCause cause)
{
    return cke_causes[cause].name;
}

const char *cke_cause_title(CkeCause cause)
{
    return cke_causes[cause].title;
}

#include "report/explain/sentences.h"

/* clang-format off */
/* One for each row of CKE_CAUSES, or the table below does not compile. */
static const CkeSentences SAME_QUEUE = {
    .name = "same-queue",
    .title = "same queue",
    .summary = "{waiters} waited for {blockers} on the same queue.",
    .evidence = "Each started when the one before it on an in-order queue ended.",
    .fix = "Put independent work on several streams, or merge it into one larger launch.",
    .opencl_fix = "Put independent work on several queues, or merge it into one larger launch.",
    .pytorch_fix = "Run independent branches under `torch.cuda.stream()` and join them with "
                   "`wait_stream()`, or batch them into one operator."};
static const CkeSentences GRAPH_ORDER = {
    .name = "graph-order",
    .title = "graph order",
    .summary = "{waiters} waited for {blockers} in the same graph.",
    .evidence = "Each started when another node of the same graph launch ended.",
    .fix = "Capture independent work on several streams, so that the graph has branches."};
static const CkeSentences DEFAULT_STREAM = {
    .name = "default-stream",
    .title = "default stream",
    .summary = "{waiters} waited for {blockers} on the default stream.",
    .evidence = "Blocking streams and the legacy default stream wait for each other, and each "
                "started as that wait ended.",
    .fix = "Give that call the stream whose data it uses. Streams made with "
           "cudaStreamNonBlocking would stop waiting too, but then events must keep any order "
           "that the data needs."};
static const CkeSentences EVENT_WAIT = {
    .name = "event-wait",
    .title = "event wait",
    .summary = "{waiters} waited for {blockers} through an event.",
    .evidence = "An event wait, a wait list or a barrier was the last of their dependencies to "
                "end.",
    .fix = "Drop the cudaStreamWaitEvent, or move it to just before the work that needs the "
           "result.",
    .opencl_fix = "Drop the barrier or the event in the wait list, or move it to the command "
                  "that needs the result.",
    .pytorch_fix = "Drop the `wait_stream()` or `wait_event()`, or move it to just before the "
                   "work that needs the result."};
static const CkeSentences HOST_WORK = {
    .name = "host-work",
    .title = "host work",
    .summary = "Launches were held up for {time} while the host was {place}.",
    .evidence = "The thread made no CUDA or OpenCL call meanwhile, and the next launch ran at "
                "once.",
    .fix = "Do that work while the device runs, for example by preparing the next step before "
           "waiting for this one, or do less of it.",
    .pytorch_fix = "Do that work while the device runs, or do less of it. For a DataLoader, "
                   "raise `num_workers` or `prefetch_factor`."};
static const CkeSentences SLOW_CALL = {
    .name = "slow-call",
    .title = "slow call",
    .summary = "Launches were held up for {time} by slow calls, above all {blocker}.",
    .evidence = "They took that long by themselves, and were not waiting for the device.",
    .fix = "Allocate or create once, outside the loop, and reuse the result.",
    .pytorch_fix = "Keep tensors and their sizes from step to step, and do not call "
                   "`empty_cache()`, so that the caching allocator can reuse its memory."};
static const CkeSentences HOST_SYNC = {
    .name = "host-sync",
    .title = "host synchronisation",
    .summary = "The host waited in {blockers} before it launched {waiters}.",
    .evidence = "The call returned when earlier work had ended, and the next launch ran at once.",
    .fix = "Launch all independent work first, and synchronise later. Where one stream needs "
           "another's result, let it wait for an event.",
    .opencl_fix = "Enqueue all independent work first, and wait later. Where one queue needs "
                  "another's result, pass its event in the wait list.",
    .pytorch_fix = "Keep values on the device. `item()`, `cpu()`, `nonzero()`, indexing by a "
                   "mask and `torch.tensor(..., device=...)` all wait."};
static const CkeSentences BLOCKING_COPY = {
    .name = "blocking-copy",
    .title = "blocking copy",
    .summary = "The host sat in the blocking copy {blockers} before it launched {waiters}.",
    .evidence = "The call lasted until its copy was made, and the next launch ran at once.",
    .fix = "Use cudaMemcpyAsync with pinned memory, on the stream that makes or needs the "
           "data, and wait for it before the host touches that memory.",
    .opencl_fix = "Pass CL_FALSE for `blocking`, and wait for its event before the host "
                  "touches that memory.",
    .pyopencl_fix = "Call `get()` later, or use `get_async()` or `is_blocking=False`, and wait for "
                    "the event before the host touches that array.",
    .pytorch_fix = "Pin the host tensors (`pin_memory=True`), and copy with "
                   "`non_blocking=True`."};
static const CkeSentences PAGEABLE_COPY = {
    .name = "pageable-copy",
    .title = "pageable copy",
    .summary = "{blockers} with pageable memory held the host before it launched {waiters}.",
    .evidence = "The copy was asked to be asynchronous, but the host was held while the data "
                "moved.",
    .fix = "Pin the host memory with cudaMallocHost or cudaHostRegister, and wait for the "
           "stream before the host touches it.",
    .opencl_fix = "Use pinned host memory: a mapped buffer made with CL_MEM_ALLOC_HOST_PTR.",
    .pytorch_fix = "Pin the host tensors (`pin_memory=True`), and copy with "
                   "`non_blocking=True`."};
static const CkeSentences BLOCKING_CALL = {
    .name = "blocking-call",
    .title = "blocking call",
    .summary = "{blockers} held the host before it launched {waiters}.",
    .evidence = "The call began while earlier work ran, and returned just after that had ended.",
    .fix = "Move cudaFree and its like out of the loop, or use a pool such as cudaMallocAsync.",
    .opencl_fix = "Move the call out of the loop, or make it from another thread.",
    .pytorch_fix = "Move the call out of the loop. `empty_cache()` frees memory, which waits "
                   "for the device."};
static const CkeSentences LAZY_LOAD = {
    .name = "lazy-load",
    .title = "lazy loading",
    .summary = "{waiters} waited for code to be loaded or compiled, held up by {blockers}.",
    .evidence = "Code is loaded at its first launch, and that can wait for all running kernels.",
    .fix = "Load each module once and keep it, and launch each kernel once to warm up, or set "
           "CUDA_MODULE_LOADING=EAGER.",
    .opencl_fix = "Build all programs, and launch each kernel once, before the work begins."};
static const CkeSentences HARDWARE_QUEUE = {
    .name = "hardware-queue",
    .title = "hardware queue",
    .summary = "{waiters} waited behind another stream's {blockers} in a hardware queue.",
    .evidence = "Streams share a few hardware queues. Each started just after a waiting "
                "operation ahead of it did.",
    .fix = "Set CUDA_DEVICE_MAX_CONNECTIONS=32, or launch breadth first: one kernel on each "
           "stream in turn."};
static const CkeSentences DEVICE_FULL = {
    .name = "device-full",
    .title = "full device",
    .summary = "{waiters} waited behind {blockers} on a device that was out of {resource}.",
    .evidence = "By the kernels' sizes, there was nothing to spare until earlier blocks had "
                "ended.",
    .fix = "None is needed: the device is full, so overlap would gain nothing."};
static const CkeSentences KERNEL_LIMIT = {
    .name = "kernel-limit",
    .title = "kernel limit",
    .summary = "{waiters} waited while as many kernels ran as the device allows.",
    .evidence = "Each started when one of those ended.",
    .fix = "Batch the small kernels into fewer launches with more blocks."};
static const CkeSentences COPY_ENGINE = {
    .name = "copy-engine",
    .title = "copy engine",
    .summary = "{waiters} waited for {blockers}, a copy in the same direction.",
    .evidence = "Each started when that copy, on another queue, ended.",
    .fix = "Issue the urgent copy first, or split the large one."};
static const CkeSentences LAUNCH_BOUND = {
    .name = "launch-bound",
    .title = "slow launches",
    .summary = "The host launched {waiters} too slowly, which cost {time}.",
    .evidence = "The host went from launch to launch, and each started as soon as it was made.",
    .fix = "Replay the launches as a CUDA graph, or launch fewer and larger kernels.",
    .opencl_fix = "Launch fewer and larger kernels.",
    .pytorch_fix = "Replay the step as a CUDA graph (`torch.cuda.graph()`, or "
                   "`torch.compile(mode=\"reduce-overhead\")`), or use a larger batch."};
static const CkeSentences LAUNCH_BLOCKING = {
    .name = "launch-blocking",
    .title = "blocking launches",
    .summary = "Each launch held the host until its kernel had ended, which delayed {waiters}.",
    .evidence = "That is what CUDA_LAUNCH_BLOCKING=1 does.",
    .fix = "Unset CUDA_LAUNCH_BLOCKING."};
static const CkeSentences LAUNCH_QUEUE = {
    .name = "launch-queue",
    .title = "full launch queue",
    .summary = "Launches on a stream with a full queue blocked the host before it launched "
               "{waiters} on another.",
    .evidence = "With about a thousand operations waiting, each launch lasted until one of "
                "them had started.",
    .fix = "Launch the other streams' work first or in between, or give each stream a thread."};
static const CkeSentences THREAD_TURNS = {
    .name = "thread-turns",
    .title = "threads in turn",
    .summary = "The threads took turns: one waited in {blockers} before another launched "
               "{waiters}.",
    .evidence = "Each was launched just after that wait ended, on another queue and with other "
                "buffers. A lock that is held while waiting does that, and so does Python's GIL.",
    .fix = "Release the lock before that wait."};
static const CkeSentences PRIORITY = {
    .name = "priority",
    .title = "stream priority",
    .summary = "{waiters} waited until {blockers} had placed its last block.",
    .evidence = "At equal priority, a kernel of many waves gets all room that comes free.",
    .fix = "Launch {worst} on a stream of higher priority (cudaStreamCreateWithPriority), or "
           "before the large kernel.",
    .pytorch_fix = "Launch {worst} on `torch.cuda.Stream(priority=-1)`, or before the large "
                   "kernel."};
static const CkeSentences PAGE_FAULTS = {
    .name = "page-faults",
    .title = "page faults",
    .summary = "{waiters} stalled for {time} while managed memory was faulted in.",
    .evidence = "Pages migrated to the device on demand while they ran.",
    .fix = "Prefetch each kernel's data with cudaMemPrefetchAsync, on its stream."};
static const CkeSentences HOST_FUNCTION = {
    .name = "host-function",
    .title = "host function",
    .summary = "{waiters} waited for host functions, which took {time}.",
    .evidence = "A stream waits for its host function, and those of all streams share one "
                "thread of the driver.",
    .fix = "Do that work on a thread for each stream, which waits for an event, or shorten it."};
static const CkeSentences CONTENTION = {
    .name = "contention",
    .title = "contention",
    .summary = "{waiters} overlapped, but each ran that much longer than it does alone.",
    .evidence = "The same kernels also ran alone in this trace. They compete for memory "
                "bandwidth or arithmetic units.",
    .fix = "None: the overlap did not pay, and one after another they would take about as long."};
static const CkeSentences SERIAL_DRIVER = {
    .name = "serial-driver",
    .title = "serial driver",
    .summary = "{waiters} waited for {blockers} on an out-of-order queue.",
    .evidence = "No event ordered them, yet the driver never ran two commands of that queue at "
                "once.",
    .fix = "Use several in-order queues."};
static const CkeSentences OTHER_PROCESS = {
    .name = "other-process",
    .title = "other process",
    .summary = "{waiters} waited while {blockers} of another process or context held the "
               "device.",
    .evidence = "Contexts take turns on a GPU, however little of it each uses.",
    .fix = "Run the processes under MPS, or do the work in one context with several streams.",
    .opencl_fix = "Do the work in one context with several queues."};
static const CkeSentences UNEXPLAINED = {
    .name = "unexplained",
    .title = "unexplained",
    .summary = "{waiters} started late, and the trace does not show why.",
    .evidence = "No dependency and no limit ended then, or their launches are missing or "
                "disagree with their times.",
    .fix = "Look for other programs on the device or a busy host, and record with all calls."};

#define ROW(name, number, ...) [number] = &(name),
const CkeSentences *const cke_cause_sentences[CKE_LINE_COUNT] = {
    [CKE_CAUSE_NONE] = &(const CkeSentences){"none", "no wait"},
    CKE_CAUSES(ROW, CKE_SKIP_ROW)
    [CKE_LINE_KERNELS] = &(const CkeSentences){"kernels", "kernels"},
    [CKE_LINE_COMMUNICATION] = &(const CkeSentences){"communication", "communication"},
    [CKE_LINE_TRANSFERS] = &(const CkeSentences){"transfers", "transfers"},
    [CKE_LINE_HANDOVER] = &(const CkeSentences){"handover", "handover"},
    [CKE_LINE_TRACING] = &(const CkeSentences){"tracing", "tracing"},
};

#define CLOSING_WAIT \
    .summary = "The host's wait in {blockers} drained the device, which then stood idle for " \
               "{time}.", \
    .evidence = "The launches that followed could have been made during the wait.", \
    .fix = "Launch the next step before waiting for this one, or wait only every few steps.", \
    .opencl_fix = "Enqueue the next step before waiting for this one, or wait only every few steps."

const CkeSentences cke_form_sentences[CKE_FORM_COUNT] = {
    [CKE_FORM_CHAIN] = {
        .summary = "{waiters} waited for {blockers}, in a chain.",
        .evidence = "Their arguments share buffers that they may write, so each must follow the "
                    "one before it.",
        .fix = "More streams cannot help{unless}. Fuse the kernels, or give each more blocks with a larger "
               "batch.{graph}",
        .opencl_fix = "More queues cannot help{unless}. Fuse the kernels, or give each more work-groups "
                      "with a larger batch.",
        .pytorch_fix = "More streams cannot help. Fuse the operators (`torch.compile()`), or use a "
                       "larger batch.{graph}"},
    [CKE_FORM_CLOSING_WAIT] = {
        CLOSING_WAIT},
    [CKE_FORM_CLOSING_READ] = {
        CLOSING_WAIT,
        .pytorch_fix = "Keep the value on the device, and call `item()` or `cpu()` a step later "
                       "or only every few steps."},
    [CKE_FORM_CLOSING_UPLOAD] = {
        CLOSING_WAIT,
        .pytorch_fix = "Create that tensor on the device, or pin it and copy it with "
                       "`non_blocking=True`."},
    [CKE_FORM_WAIT_IN_QUEUE] = {
        .fix = "Wait less often: the stream keeps its work in order, so launch ahead, and read "
               "results later or only every few iterations.",
        .opencl_fix = "Wait less often: the queue keeps its work in order, so enqueue ahead, and "
                      "read results later or only every few iterations."},
    [CKE_FORM_WIDE_WAIT] = {
        .summary = "The host waited in {blocker} for other threads' work too, before it launched "
                   "{waiters}.",
        .fix = "Wait for this thread's own stream only, with cudaStreamSynchronize.",
        .pytorch_fix = "Wait for this thread's own stream only, with `Stream.synchronize()`."},
    [CKE_FORM_SHARED_QUEUE] = {
        .summary = "{waiters} waited for another thread's {blockers} on the same queue.",
        .fix = "The threads share no buffer in their arguments that any writes: give each a stream "
               "of its own.",
        .opencl_fix = "The threads share no buffer in their arguments that any writes: give each a "
                      "queue of its own."},
    [CKE_FORM_STRAY_LAUNCH] = {
        .fix = "Give that call the stream whose data it uses: that of {home}. It then needs no "
               "event. Do not just make the streams with cudaStreamNonBlocking."},
    [CKE_FORM_WORK_BETWEEN] = {
        .evidence = "Earlier work ran meanwhile, but the next launch had to wait for the host.",
        .fix = "Make the launches that do not need that work first, and do it while they all run."},
    [CKE_FORM_EXPOSED_COPIES] = {
        .summary = "{waiters} ran on the kernels' own queue, so no kernel ran beside them.",
        .evidence = "Each step copies, computes and copies in turn.",
        .fix = "Copy on another stream into a second set of buffers while this step computes, and "
               "order the two with events.",
        .opencl_fix = "Copy on another queue into a second set of buffers while this step "
                      "computes, and order the two with events.",
        .pytorch_fix = "Copy the next batch under `torch.cuda.stream()` while this one computes, "
                       "and join with `wait_stream()`."},
    [CKE_FORM_BLOCKING_COPIES] = {
        .fix = "Use cudaMemcpyAsync with pinned memory and a second set of buffers, on another "
               "stream, so that one step's copies run beside another's kernels. Order them with "
               "events.",
        .opencl_fix = "Pass CL_FALSE for `blocking`, and use another queue and a second set of "
                      "buffers, so that one step's copies run beside another's kernels. Order them "
                      "with events.",
        .pyopencl_fix = "Copy with `is_blocking=False`, and use another queue and a second set of "
                        "buffers, so that one step's copies run beside another's kernels. Order "
                        "them with events.",
        .pytorch_fix = "Pin the host tensors (`pin_memory=True`), and copy the next batch with "
                       "`non_blocking=True` on another stream."},
    [CKE_FORM_TIMED_EVENT] = {
        .evidence = "Streams share a few hardware queues, and an event with timing blocks its "
                    "queue until the work before it has ended.",
        .fix = "Create the events with cudaEventDisableTiming, or record them after all launches.",
        .pytorch_fix = "Create the events without `enable_timing`, or record them after all "
                       "launches."},
    [CKE_FORM_ALL_QUEUES_SET] = {
        .fix = "Launch breadth first, one kernel on each stream in turn, or use at most 32 streams."},
    [CKE_FORM_GRAPH_LAUNCHES] = {
        .fix = "Capture more of the step in one graph, or fuse its kernels."},
    [CKE_FORM_HOST_FAULTS] = {
        .summary = "Launches were held up for {time} while the host faulted managed memory back.",
        .evidence = "Pages migrated to the host on demand between two calls.",
        .fix = "Prefetch that data to the host with cudaMemPrefetchAsync, or keep it on the device."},
    [CKE_FORM_LONE_FUNCTION] = {
        .fix = "Do that work on a thread of your own, which waits for an event, so that the "
               "stream goes on meanwhile."},
    [CKE_FORM_START_UP] = {
        .summary = "Loading and compiling code took {time} of the start-up.",
        .fix = "None is needed for the steps. For a shorter start, build for this GPU's "
               "architecture, and keep the caches of compiled code.",
        .opencl_fix = "None is needed for the steps. For a shorter start, keep the programs' "
                      "binaries."},
    [CKE_FORM_UNNAMED_EVENT] = {
        .summary = "{waiters} started late, which cost {time}, after a wait for an event that the "
                   "trace does not name.",
        .evidence = "Nothing in the trace ended then.",
        .fix = "Find what records that event: another device or process, or work launched before "
               "the recording began."},
    [CKE_FORM_IMPORTED] = {
        .fix = "The profile may lack waits for events, or work launched before it began. Record "
               "the program with ckeprof itself."},
};
/* clang-format on */

const char *cke_resource_name(const CkeDevice *device, CkeResource resource)
{
    static const char *const names[] = {"threads", "registers", "shared memory", "block slots"};
    return device->flags & CKE_DEVICE_CPU ? "compute units" : names[resource];
}

const char *cke_victims_resource_name(const CkeDevice *device, const CkeVictims *victims)
{
    if (victims->worst_wait.cause != CKE_CAUSE_DEVICE_FULL)
        return NULL;
    return victims->resource == CKE_RESOURCE_COUNT ? "warp schedulers"
                                                   : cke_resource_name(device, victims->resource);
}

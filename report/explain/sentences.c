#include "report/explain/sentences.h"

/* clang-format off */
const CkeSentences *const cke_cause_sentences[CKE_LINE_COUNT] = {
    [CKE_CAUSE_NONE] = &(const CkeSentences){"none", "no wait"},
#define CAUSE(name, number, traits, rule, ...) [number] = &(const CkeSentences){__VA_ARGS__},
#include "schema/causes.def"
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

/* Single rules and their traps, on traces written by hand. Times are in microseconds. */
#include "analysis/explain/explain.h"
#include "tests/support/builder.h"

#define US(microseconds) ((int64_t)(microseconds)*1000)

typedef struct {
    CkeBuilder *builder;
    CkeTrace *trace;
    CkeExplanation *explanation;
} Fixture;

static void set_up(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    fixture->builder = cke_builder_new();
    cke_writer_set_meta(fixture->builder->writer, "source", "ckeprof");
}

static void tear_down(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    cke_explanation_free(fixture->explanation);
    cke_trace_free(fixture->trace);
    cke_builder_free(fixture->builder);
}

static const CkeDeviceExplanation *explain(Fixture *fixture)
{
    fixture->trace = cke_builder_load(fixture->builder);
    fixture->explanation = cke_explain(fixture->trace, NULL);
    return fixture->explanation->devices;
}

static int64_t call(Fixture *fixture, const char *name, int64_t start, int64_t end)
{
    return CKE_CALL(fixture->builder, name, US(start), US(end));
}

static uint32_t sized_kernel(Fixture *fixture, uint32_t queue, int64_t launch, int64_t start,
                             int64_t end, uint32_t blocks)
{
    return CKE_KERNEL(fixture->builder, queue, "work", US(start), US(end),
                      .call = call(fixture, "launch", launch, launch + 3),
                      .shape.grid = {blocks, 1, 1}, .shape.block = {1024, 1, 1});
}

static uint32_t kernel(Fixture *fixture, uint32_t queue, int64_t launch, int64_t start, int64_t end)
{
    return sized_kernel(fixture, queue, launch, start, end, 1);
}

static uint32_t queue(Fixture *fixture, uint32_t flags)
{
    return CKE_QUEUE(fixture->builder, .flags = flags);
}

static void sync_with(Fixture *fixture, CkeSyncKind kind, int64_t on_call, uint32_t on_queue,
                      int64_t target)
{
    cke_builder_sync(fixture->builder, kind, on_call, on_queue, target);
}

static const CkeWait *wait_of(const Fixture *fixture, uint32_t id)
{
    return &fixture->explanation
                ->waits[cke_built_operation(fixture->trace, id) - fixture->trace->operations];
}

#define ASSERT_CAUSE(fixture, id, name)                                                            \
    g_assert_cmpstr(cke_cause_name(wait_of(fixture, id)->cause), ==, name)

static void test_default_stream_by_the_numbers(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t legacy = queue(fixture, CKE_QUEUE_DEFAULT);
    cke_builder_range(fixture->builder, "outer", US(-10), US(100));
    cke_builder_range(fixture->builder, "inner\033[2J", US(25), US(50));
    for (int64_t i = 0; i < 4; i++) {
        kernel(fixture, queue(fixture, CKE_QUEUE_BLOCKING), 10 * i, 5 + 2004 * i, 2005 + 2004 * i);
        CKE_KERNEL(fixture->builder, legacy, "{waiters}", US(2006 + 2004 * i), US(2008 + 2004 * i),
                   .call = call(fixture, "launch", 10 * i + 5, 10 * i + 8), .shape.grid = {1, 1, 1},
                   .shape.block = {1, 1, 1});
    }
    const CkeDeviceExplanation *device = explain(fixture);
    const CkeFinding *finding = device->findings;
    g_assert_cmpuint(device->finding_count, ==, 1);
    g_assert_cmpuint(finding->operations, ==, 3);
    g_assert_cmpint(finding->waited_ns, ==, US(1999 + 3993 + 5987));
    g_assert_cmpint(finding->predicted_span_ns, <, US(2040));
    g_assert_cmpstr(finding->summary, ==,
                    "3 kernels waited for `{waiters}` on the default stream.");
    g_assert_nonnull(strstr(finding->where, "in the range `inner"));
    g_assert_null(strchr(finding->where, '\033'));
    g_assert_cmpuint(device->critical_path_length, ==, 8);
    g_assert_cmpint(device->critical_running_ns, ==, US(4 * 2002));
}

static void test_call_is_not_blamed_for_its_name(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    kernel(fixture, queue(fixture, 0), 0, 5, 20005);
    call(fixture, "cudaFree", 10, 900);
    call(fixture, "cudaMemcpy", 900, 905);
    call(fixture, "cudaStreamSynchronize", 905, 925);
    uint32_t second = kernel(fixture, queue(fixture, 0), 930, 935, 20935);
    g_assert_cmpuint(explain(fixture)->finding_count, ==, 0);
    ASSERT_CAUSE(fixture, second, "launch-bound");
}

static void test_chance_is_no_blocking_call(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t stream = queue(fixture, 0);
    kernel(fixture, stream, 0, 5, 395);
    call(fixture, "cudaMalloc", 10, 200);
    call(fixture, "cudaMalloc", 210, 400);
    uint32_t second = kernel(fixture, stream, 401, 406, 800);
    explain(fixture);
    ASSERT_CAUSE(fixture, second, "launch-bound");
}

static void test_polling(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t first = queue(fixture, 0);
    kernel(fixture, first, 0, 5, 1005);
    for (int64_t time = 10; time < 1010; time += 10)
        call(fixture, "cudaStreamQuery", time, time + 2);
    sync_with(fixture, CKE_SYNC_HOST_QUEUE, call(fixture, "cudaStreamQuery", 1010, 1012), first, 0);
    uint32_t second = kernel(fixture, queue(fixture, 0), 1015, 1020, 2020);
    g_assert_cmpint(explain(fixture)->findings[0].predicted_span_ns, <, US(1050));
    ASSERT_CAUSE(fixture, second, "host-sync");
}

static void test_tracer_is_not_the_program(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    kernel(fixture, queue(fixture, 0), 0, 5, 4900);
    int64_t stalled = call(fixture, "cudaEventRecord", 10, 5000);
    CkeOverhead stall = {US(11), US(4999), CKE_OVERHEAD_TRACER, 0, 0};
    cke_writer_add_overhead(fixture->builder->writer, &stall, stalled);
    uint32_t second = kernel(fixture, queue(fixture, 0), 5001, 5006, 6000);
    g_assert_cmpuint(explain(fixture)->finding_count, ==, 0);
    g_assert_cmpint(wait_of(fixture, second)->waited_ns, <, US(20));
}

static void test_blocks_still_to_place(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t small = queue(fixture, 0);
    uint32_t large = sized_kernel(fixture, queue(fixture, 0), 0, 5, 6005, 660);
    uint32_t waiter = kernel(fixture, small, 10, 4005, 6005);
    uint32_t behind = kernel(fixture, small, 20, 6006, 6100);
    const CkeDeviceExplanation *device = explain(fixture);
    ASSERT_CAUSE(fixture, waiter, "device-full");
    ASSERT_CAUSE(fixture, behind, "device-full");
    g_assert_cmpuint(fixture->trace->operations[wait_of(fixture, waiter)->blocker].id, ==, large);
    g_assert_cmpstr(device->findings[0].resource, ==, "threads");
    g_assert_cmpint(device->findings[0].predicted_span_ns, ==, device->span_ns);
    g_assert_cmpfloat_with_epsilon(device->replayed_span_ns, device->span_ns, US(5));
}

static void test_full_kernels_on_one_queue(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t stream = queue(fixture, 0);
    for (int64_t i = 0; i < 4; i++)
        sized_kernel(fixture, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i, 264);
    const CkeDeviceExplanation *device = explain(fixture);
    g_assert_cmpuint(device->finding_count, ==, 1);
    g_assert_cmpint(device->findings[0].cause, ==, CKE_CAUSE_DEVICE_FULL);
}

static void test_gain_stops_at_capacity(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t stream = queue(fixture, 0);
    for (int64_t i = 0; i < 6; i++)
        sized_kernel(fixture, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i, 132);
    g_assert_cmpfloat_with_epsilon(explain(fixture)->findings[0].predicted_span_ns, US(3000),
                                   US(30));
}

static void test_dependent_launch(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t stream = queue(fixture, 0);
    kernel(fixture, stream, 0, 5, 1005);
    uint32_t second = kernel(fixture, stream, 10, 800, 1800);
    const CkeDeviceExplanation *device = explain(fixture);
    ASSERT_CAUSE(fixture, second, "same-queue");
    g_assert_false(device->inconsistent);
    g_assert_cmpint(device->replayed_span_ns, ==, device->span_ns);
}

static void test_unexplained(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    kernel(fixture, queue(fixture, CKE_QUEUE_NON_BLOCKING), 0, 5, 1005);
    uint32_t late = kernel(fixture, queue(fixture, CKE_QUEUE_NON_BLOCKING), 10, 1007, 2007);
    const CkeDeviceExplanation *device = explain(fixture);
    ASSERT_CAUSE(fixture, late, "unexplained");
    g_assert_false(device->findings[0].proven);
    g_assert_cmpint(device->unexplained_ns, ==, US(1007 - 13));
    g_assert_cmpint(device->findings[0].predicted_span_ns, ==, device->span_ns);
    g_assert_cmpint(device->replayed_span_ns, ==, device->span_ns);
}

static void test_stream_of_unknown_kind(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    kernel(fixture, queue(fixture, CKE_QUEUE_DEFAULT), 0, 5, 1005);
    uint32_t second = kernel(fixture, queue(fixture, 0), 10, 1007, 2007);
    explain(fixture);
    ASSERT_CAUSE(fixture, second, "default-stream");
    g_assert_false(wait_of(fixture, second)->proven);
}

static void test_streams_seen_not_to_block(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    kernel(fixture, queue(fixture, CKE_QUEUE_DEFAULT), 0, 5, 1005);
    kernel(fixture, queue(fixture, 0), 5, 10, 500);
    uint32_t third = kernel(fixture, queue(fixture, 0), 10, 1007, 2007);
    explain(fixture);
    ASSERT_CAUSE(fixture, third, "unexplained");
}

static void test_wait_for_unnamed_event(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t stream = queue(fixture, CKE_QUEUE_NON_BLOCKING);
    kernel(fixture, queue(fixture, CKE_QUEUE_NON_BLOCKING), 0, 5, 1005);
    sync_with(fixture, CKE_SYNC_QUEUE_WAIT, call(fixture, "cudaStreamWaitEvent", 5, 7), stream, 0);
    uint32_t second = kernel(fixture, stream, 10, 1007, 2007);
    g_assert_false(explain(fixture)->findings[0].proven);
    ASSERT_CAUSE(fixture, second, "event-wait");
}

static void test_late_worker_is_no_full_device(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    CkeDevice processor = {.api = "opencl", .flags = CKE_DEVICE_CPU, .sm_count = 2};
    cke_writer_set_device(fixture->builder->writer, &processor);
    kernel(fixture, queue(fixture, 0), 0, 5, 20005);
    uint32_t second = kernel(fixture, queue(fixture, 0), 10, 3000, 23000);
    g_assert_cmpuint(explain(fixture)->finding_count, ==, 0);
    ASSERT_CAUSE(fixture, second, "unexplained");
}

static void test_barrier_and_user_event(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t unordered = queue(fixture, CKE_QUEUE_OUT_OF_ORDER);
    kernel(fixture, unordered, 0, 5, 1005);
    uint32_t beside = kernel(fixture, unordered, 5, 10, 1010);
    sync_with(fixture, CKE_SYNC_BARRIER, call(fixture, "clEnqueueBarrier", 10, 12), unordered, 0);
    uint32_t barred = kernel(fixture, unordered, 15, 1012, 2012);
    int64_t event = call(fixture, "clCreateUserEvent", 20, 22);
    uint32_t gated = kernel(fixture, unordered, 25, 3005, 4005);
    sync_with(fixture, CKE_SYNC_WAIT_LIST, fixture->builder->last_call, unordered, event);
    sync_with(fixture, CKE_SYNC_USER_EVENT, call(fixture, "clSetUserEventStatus", 3000, 3002),
              CKE_NONE, event);
    g_assert_false(explain(fixture)->inconsistent);
    ASSERT_CAUSE(fixture, barred, "event-wait");
    g_assert_cmpuint(fixture->trace->operations[wait_of(fixture, barred)->blocker].id, ==, beside);
    ASSERT_CAUSE(fixture, gated, "event-wait");
    g_assert_cmpint(wait_of(fixture, gated)->blocker_kind, ==, CKE_BLOCKER_CALL);
}

static void test_cycle(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t queues[] = {queue(fixture, 0), queue(fixture, 0)};
    kernel(fixture, queue(fixture, 0), -10, -5, 0);
    uint32_t first = kernel(fixture, queues[0], 0, 1000, 2000);
    int64_t first_call = fixture->builder->last_call;
    kernel(fixture, queues[1], 10, 2002, 3000);
    sync_with(fixture, CKE_SYNC_WAIT_LIST, first_call, queues[0], first_call + 1);
    sync_with(fixture, CKE_SYNC_WAIT_LIST, first_call + 1, queues[1], first_call);
    const CkeDeviceExplanation *device = explain(fixture);
    g_assert_true(device->inconsistent);
    ASSERT_CAUSE(fixture, first, "unexplained");
    for (uint32_t i = 0; i < device->finding_count; i++)
        g_assert_false(device->findings[i].proven);
}

static void test_wait_across_devices(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    CkeDevice second = cke_builder_h100;
    second.id = 1;
    cke_writer_set_device(fixture->builder->writer, &second);
    uint32_t here = queue(fixture, 0);
    uint32_t there = CKE_QUEUE(fixture->builder, .device = 1);
    kernel(fixture, there, 0, 5, 105);
    kernel(fixture, here, 5, 10, 2010);
    int64_t recorded = call(fixture, "cudaEventRecord", 10, 12);
    sync_with(fixture, CKE_SYNC_MARKER, recorded, here, 0);
    sync_with(fixture, CKE_SYNC_QUEUE_WAIT, call(fixture, "cudaStreamWaitEvent", 13, 15), there,
              recorded);
    kernel(fixture, there, 16, 2015, 3015);
    const CkeDeviceExplanation *devices = explain(fixture);
    g_assert_cmpuint(devices[0].finding_count, ==, 0);
    g_assert_cmpint(devices[1].findings[0].cause, ==, CKE_CAUSE_EVENT_WAIT);
    g_assert_cmpfloat_with_epsilon(devices[1].findings[0].predicted_span_ns, US(1100), US(10));
}

static bool refuse(G_GNUC_UNUSED double fraction, void *calls_left)
{
    return --*(int *)calls_left > 0;
}

static void test_cancel_and_select(Fixture *fixture, G_GNUC_UNUSED const void *data)
{
    uint32_t stream = queue(fixture, 0);
    for (int64_t i = 0; i < 4; i++)
        kernel(fixture, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i);
    int64_t predicted_ns = explain(fixture)->findings[0].predicted_span_ns;
    for (int calls = 1; calls <= 4; calls++) {
        int left = calls;
        g_assert_null(cke_explain(
            fixture->trace, &(CkeExplainOptions){.progress = {.report = refuse, .data = &left}}));
    }
    CkeSelection last = {fixture->trace, {US(3500), US(5000)}, NULL};
    g_autoptr(CkeExplanation) selected =
        cke_explain(fixture->trace, &(CkeExplainOptions){.selection = &last});
    g_assert_cmpuint(selected->devices->findings[0].operations, ==, 1);
    g_assert_cmpint(selected->devices->findings[0].predicted_span_ns, ==, predicted_ns);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *path;
        void (*run)(Fixture *fixture, const void *data);
    } tests[] = {
        {"/explain/default-stream-by-the-numbers", test_default_stream_by_the_numbers},
        {"/explain/call-is-not-blamed-for-its-name", test_call_is_not_blamed_for_its_name},
        {"/explain/chance-is-no-blocking-call", test_chance_is_no_blocking_call},
        {"/explain/polling", test_polling},
        {"/explain/tracer-is-not-the-program", test_tracer_is_not_the_program},
        {"/explain/blocks-still-to-place", test_blocks_still_to_place},
        {"/explain/full-kernels-on-one-queue", test_full_kernels_on_one_queue},
        {"/explain/gain-stops-at-capacity", test_gain_stops_at_capacity},
        {"/explain/dependent-launch", test_dependent_launch},
        {"/explain/unexplained", test_unexplained},
        {"/explain/stream-of-unknown-kind", test_stream_of_unknown_kind},
        {"/explain/streams-seen-not-to-block", test_streams_seen_not_to_block},
        {"/explain/barrier-and-user-event", test_barrier_and_user_event},
        {"/explain/wait-for-unnamed-event", test_wait_for_unnamed_event},
        {"/explain/late-worker-is-no-full-device", test_late_worker_is_no_full_device},
        {"/explain/cycle", test_cycle},
        {"/explain/wait-across-devices", test_wait_across_devices},
        {"/explain/cancel-and-select", test_cancel_and_select},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].path, Fixture, NULL, set_up, tests[i].run, tear_down);
    return g_test_run();
}

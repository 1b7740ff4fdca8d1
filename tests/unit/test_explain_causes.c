/* The cause that each wait is given, and the traps of each rule. Times are in microseconds. */
#include "tests/support/script.h"

static void test_call_is_not_blamed_for_its_name(Script *script)
{
    kernel(script, queue(script, 0), 0, 5, 20005);
    call(script, "cudaFree", 10, 900);
    call(script, "cudaMemcpy", 900, 905);
    call(script, "cudaStreamSynchronize", 905, 925);
    uint32_t second = kernel(script, queue(script, 0), 930, 935, 20935);
    g_assert_cmpuint(explain(script)->finding_count, ==, 0);
    ASSERT_CAUSE(script, second, "slow-call");
}

static void test_chance_is_no_blocking_call(Script *script)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 395);
    call(script, "cudaMalloc", 10, 200);
    call(script, "cudaMalloc", 210, 400);
    uint32_t second = kernel(script, stream, 401, 406, 800);
    ASSERT_CAUSE(script, second, "slow-call");
}

static void test_polling(Script *script)
{
    uint32_t first = queue(script, 0);
    kernel(script, first, 0, 5, 1005);
    for (int64_t time = 10; time < 1010; time += 10)
        call(script, "cudaStreamQuery", time, time + 2);
    sync_with(script, CKE_SYNC_HOST_QUEUE, call(script, "cudaStreamQuery", 1010, 1012), first, 0);
    uint32_t second = kernel(script, queue(script, 0), 1015, 1020, 2020);
    g_assert_cmpint(explain(script)->findings[0].predicted_span_ns, <, US(1050));
    ASSERT_CAUSE(script, second, "host-sync");
}

static void test_tracer_is_not_the_program(Script *script)
{
    kernel(script, queue(script, 0), 0, 5, 4900);
    int64_t stalled = call(script, "cudaEventRecord", 10, 5000);
    CkeOverhead stall = {US(11), US(4999), CKE_OVERHEAD_TRACER, 0, 0};
    cke_writer_add_overhead(script->builder->writer, &stall, stalled);
    uint32_t second = kernel(script, queue(script, 0), 5001, 5006, 6000);
    g_assert_cmpuint(explain(script)->finding_count, ==, 0);
    g_assert_cmpint(line_ns(explain(script), CKE_LINE_TRACING), >, US(4980));
    g_assert_cmpint(wait_of(script, second)->waited_ns, <, US(20));
}

static void test_tracing_goes_with_the_hosts_speed(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 300; i++) {
        double length = i % 10 ? 9 : 19;
        kernel_of(script, call(script, "cudaLaunchKernel", 20 * i, 20 * i + length), stream,
                  20 * i + 19, 20 * i + 19.5);
    }
    g_assert_cmpint(explain(script)->findings->victims.tracing_ns, ==, US(3));
}

static void test_blocks_still_to_place(Script *script)
{
    uint32_t small = queue(script, 0);
    uint32_t large = sized_kernel(script, queue(script, 0), 0, 5, 6005, 660);
    uint32_t waiter = kernel(script, small, 10, 4005, 6005);
    uint32_t behind = kernel(script, small, 20, 6006, 6100);
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_CAUSE(script, waiter, "device-full");
    ASSERT_CAUSE(script, behind, "device-full");
    g_assert_cmpuint(script->trace->operations[wait_of(script, waiter)->blocker].id, ==, large);
    g_assert_cmpint(device->findings[0].victims.resource, ==, CKE_RESOURCE_THREADS);
    g_assert_cmpint(device->findings[0].predicted_span_ns, ==, device->span_ns);
    g_assert_cmpfloat_with_epsilon(device->replayed_span_ns, device->span_ns, US(5));
}

static void test_dependent_launch(Script *script)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 1005);
    uint32_t second = kernel(script, stream, 10, 800, 1800);
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_CAUSE(script, second, "same-queue");
    g_assert_false(device->inconsistent);
    g_assert_cmpint(device->replayed_span_ns, ==, device->span_ns);
}

static void test_unexplained(Script *script)
{
    kernel(script, queue(script, CKE_QUEUE_NON_BLOCKING), 0, 5, 1005);
    uint32_t late = kernel(script, queue(script, CKE_QUEUE_NON_BLOCKING), 10, 1007, 2007);
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_CAUSE(script, late, "unexplained");
    g_assert_false(device->findings[0].victims.proven);
    g_assert_cmpint(device->unexplained_ns, ==, US(1007 - 13));
    g_assert_cmpint(device->findings[0].predicted_span_ns, ==, device->span_ns);
    g_assert_cmpint(device->replayed_span_ns, ==, device->span_ns);
}

static void test_stream_of_unknown_kind(Script *script)
{
    kernel(script, queue(script, CKE_QUEUE_DEFAULT), 0, 5, 1005);
    uint32_t second = kernel(script, queue(script, 0), 10, 1007, 2007);
    ASSERT_CAUSE(script, second, "default-stream");
    g_assert_false(wait_of(script, second)->proven);
}

static void test_streams_seen_not_to_block(Script *script)
{
    kernel(script, queue(script, CKE_QUEUE_DEFAULT), 0, 5, 1005);
    kernel(script, queue(script, 0), 5, 10, 500);
    uint32_t third = kernel(script, queue(script, 0), 10, 1007, 2007);
    ASSERT_CAUSE(script, third, "unexplained");
}

static void test_wait_for_unnamed_event(Script *script)
{
    uint32_t stream = queue(script, CKE_QUEUE_NON_BLOCKING);
    kernel(script, queue(script, CKE_QUEUE_NON_BLOCKING), 0, 5, 1005);
    sync_with(script, CKE_SYNC_QUEUE_WAIT, call(script, "cudaStreamWaitEvent", 5, 7), stream, 0);
    uint32_t second = kernel(script, stream, 10, 1007, 2007);
    g_assert_false(explain(script)->findings[0].victims.proven);
    ASSERT_CAUSE(script, second, "event-wait");
}

static void test_late_worker_is_no_full_device(Script *script)
{
    use_opencl(script, CKE_DEVICE_CPU);
    kernel(script, queue(script, 0), 0, 5, 20005);
    uint32_t second = kernel(script, queue(script, 0), 10, 3000, 23000);
    g_assert_cmpuint(explain(script)->finding_count, ==, 0);
    ASSERT_CAUSE(script, second, "unexplained");
}

static void test_barrier_and_user_event(Script *script)
{
    uint32_t unordered = queue(script, CKE_QUEUE_OUT_OF_ORDER);
    kernel(script, unordered, 0, 5, 1005);
    uint32_t beside = kernel(script, unordered, 5, 10, 1010);
    sync_with(script, CKE_SYNC_BARRIER, call(script, "clEnqueueBarrier", 10, 12), unordered, 0);
    uint32_t barred = kernel(script, unordered, 15, 1012, 2012);
    int64_t event = call(script, "clCreateUserEvent", 20, 22);
    uint32_t gated = kernel(script, unordered, 25, 3005, 4005);
    sync_with(script, CKE_SYNC_WAIT_LIST, script->builder->last_call, unordered, event);
    sync_with(script, CKE_SYNC_USER_EVENT, call(script, "clSetUserEventStatus", 3000, 3002),
              CKE_NONE, event);
    g_assert_false(explain(script)->inconsistent);
    ASSERT_CAUSE(script, barred, "event-wait");
    g_assert_cmpuint(script->trace->operations[wait_of(script, barred)->blocker].id, ==, beside);
    ASSERT_CAUSE(script, gated, "event-wait");
    g_assert_cmpint(wait_of(script, gated)->blocker_kind, ==, CKE_BLOCKER_CALL);
}

static void test_cycle(Script *script)
{
    uint32_t queues[] = {queue(script, 0), queue(script, 0)};
    kernel(script, queue(script, 0), -10, -5, 0);
    uint32_t first = kernel(script, queues[0], 0, 1000, 2000);
    int64_t first_call = script->builder->last_call;
    kernel(script, queues[1], 10, 2002, 3000);
    sync_with(script, CKE_SYNC_WAIT_LIST, first_call, queues[0], first_call + 1);
    sync_with(script, CKE_SYNC_WAIT_LIST, first_call + 1, queues[1], first_call);
    const CkeDeviceExplanation *device = explain(script);
    g_assert_true(device->inconsistent);
    ASSERT_CAUSE(script, first, "unexplained");
    for (uint32_t i = 0; i < device->finding_count; i++)
        g_assert_false(device->findings[i].victims.proven);
}

static void test_wait_across_devices(Script *script)
{
    CkeDevice second = cke_builder_h100;
    second.id = 1;
    cke_writer_set_device(script->builder->writer, &second);
    uint32_t here = queue(script, 0);
    uint32_t there = CKE_QUEUE(script->builder, .device = 1);
    kernel(script, there, 0, 5, 105);
    kernel(script, here, 5, 10, 2010);
    int64_t recorded = call(script, "cudaEventRecord", 10, 12);
    sync_with(script, CKE_SYNC_MARKER, recorded, here, 0);
    sync_with(script, CKE_SYNC_QUEUE_WAIT, call(script, "cudaStreamWaitEvent", 13, 15), there,
              recorded);
    kernel(script, there, 16, 2015, 3015);
    const CkeDeviceExplanation *devices = explain(script);
    g_assert_cmpuint(devices[0].finding_count, ==, 0);
    g_assert_cmpint(devices[1].findings[0].cause, ==, CKE_CAUSE_EVENT_WAIT);
    g_assert_cmpfloat_with_epsilon(devices[1].findings[0].predicted_span_ns, US(1100), US(10));
}

static void test_timed_event_blocks_a_channel(Script *script)
{
    uint32_t stream = queue(script, CKE_QUEUE_NON_BLOCKING);
    script->channel = 1;
    kernel(script, stream, 0, 5, 1005);
    sync_with(
        script, CKE_SYNC_MARKER,
        CKE_CALL(script->builder, "cudaEventRecord", US(4), US(6), .flags = CKE_CALL_TIMED_EVENT),
        stream, 0);
    kernel(script, queue(script, CKE_QUEUE_NON_BLOCKING), 8, 1009, 2009);
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "hardware-queue");
    g_assert_cmpint(device->findings->form, ==, CKE_FORM_TIMED_EVENT);
    g_autofree char *fix = cke_wording_fix(script->trace, device, device->findings);
    g_assert_nonnull(strstr(fix, "cudaEventDisableTiming"));
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(1010), US(10));
}

static void test_bare_wait_is_no_default_stream(Script *script)
{
    kernel(script, queue(script, CKE_QUEUE_DEFAULT), 0, 5, 1005);
    call(script, "cudaStreamWaitEvent", 5, 7);
    ASSERT_CAUSE(script, kernel(script, queue(script, 0), 10, 1007, 2007), "event-wait");
}

static void test_host_work_is_named_by_its_range(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 8; i++) {
        cke_builder_range(script->builder, "step", US(now), US(now + 4010));
        cke_builder_range(script->builder, "load", US(now), US(now + 990));
        now = step(script, stream, now + 1000, 3000);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "host-work");
    g_auto(CkeWording) words = cke_wording_of(script->trace, device, device->findings);
    g_assert_nonnull(strstr(words.summary, "`load`"));
    g_assert_nonnull(strstr(words.where, "`step` > `load`"));
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(3010), US(5));
}

static void test_build_shows_behind_a_longer_wait(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 8; i++) {
        call(script, "clBuildProgram", now, now + 1000);
        now = step(script, stream, now + 1001, 5000);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "lazy-load");
    g_assert_false(device->findings->start_up);
    g_assert_cmpuint(device->findings->victims.operations, ==, device->pace.count);
}

static void test_upload_is_no_read_back(Script *script)
{
    uint32_t stream = queue(script, 0);
    script->name = "at::native::add";
    for (int64_t i = 0; i < 30; i++) {
        int64_t now = 150 * i;
        kernel(script, stream, now + 30, now + 35, now + 140);
        copy(script, call(script, "cudaMemcpyAsync", now + 36, now + 40), stream, CKE_KIND_H2D,
             CKE_MEMORY_PAGEABLE, 8, (CkeInterval){now + 142, now + 143});
        wait_for(script, stream, now + 41, now + 148);
    }
    ASSERT_LEADS(explain(script), "host-sync");
    g_assert_cmpint(explain(script)->findings->form, ==, CKE_FORM_CLOSING_UPLOAD);
}

static void test_other_devices_kernels_are_a_wait(Script *script)
{
    CkeDevice second = cke_builder_h100;
    second.id = 1;
    cke_writer_set_device(script->builder->writer, &second);
    uint32_t streams[] = {queue(script, 0), CKE_QUEUE(script->builder, .device = 1)};
    double now = 0;
    for (int i = 0; i < 20; i++)
        now = step(script, streams[i % 2], now, 3000);
    for (const CkeDeviceExplanation *device = explain(script); device < explain(script) + 2;
         device++) {
        ASSERT_LEADS(device, "host-sync");
        g_assert_cmpint(line_ns(device, CKE_LINE_KERNELS), ==, US(3000));
        g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(3010), US(20));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_script_test("/explain/causes/call-is-not-blamed-for-its-name",
                    test_call_is_not_blamed_for_its_name);
    add_script_test("/explain/causes/chance-is-no-blocking-call", test_chance_is_no_blocking_call);
    add_script_test("/explain/causes/polling", test_polling);
    add_script_test("/explain/causes/tracer-is-not-the-program", test_tracer_is_not_the_program);
    add_script_test("/explain/causes/tracing-goes-with-the-hosts-speed",
                    test_tracing_goes_with_the_hosts_speed);
    add_script_test("/explain/causes/blocks-still-to-place", test_blocks_still_to_place);
    add_script_test("/explain/causes/dependent-launch", test_dependent_launch);
    add_script_test("/explain/causes/unexplained", test_unexplained);
    add_script_test("/explain/causes/stream-of-unknown-kind", test_stream_of_unknown_kind);
    add_script_test("/explain/causes/streams-seen-not-to-block", test_streams_seen_not_to_block);
    add_script_test("/explain/causes/wait-for-unnamed-event", test_wait_for_unnamed_event);
    add_script_test("/explain/causes/late-worker-is-no-full-device",
                    test_late_worker_is_no_full_device);
    add_script_test("/explain/causes/barrier-and-user-event", test_barrier_and_user_event);
    add_script_test("/explain/causes/cycle", test_cycle);
    add_script_test("/explain/causes/wait-across-devices", test_wait_across_devices);
    add_script_test("/explain/causes/timed-event-blocks-a-channel",
                    test_timed_event_blocks_a_channel);
    add_script_test("/explain/causes/bare-wait-is-no-default-stream",
                    test_bare_wait_is_no_default_stream);
    add_script_test("/explain/causes/host-work-is-named-by-its-range",
                    test_host_work_is_named_by_its_range);
    add_script_test("/explain/causes/build-shows-behind-a-longer-wait",
                    test_build_shows_behind_a_longer_wait);
    add_script_test("/explain/causes/upload-is-no-read-back", test_upload_is_no_read_back);
    add_script_test("/explain/causes/other-devices-kernels-are-a-wait",
                    test_other_devices_kernels_are_a_wait);
    return g_test_run();
}

/* Single rules and their traps, on traces written by hand. Times are in microseconds. */
#include "tests/support/script.h"

static void test_default_stream_by_the_numbers(Script *script)
{
    uint32_t legacy = queue(script, CKE_QUEUE_DEFAULT);
    cke_builder_range(script->builder, "outer", US(-10), US(100));
    cke_builder_range(script->builder, "inner\033[2J", US(25), US(50));
    for (int64_t i = 0; i < 4; i++) {
        kernel(script, queue(script, CKE_QUEUE_BLOCKING), 10 * i, 5 + 2004 * i, 2005 + 2004 * i);
        CKE_KERNEL(script->builder, legacy, "{waiters}", US(2006 + 2004 * i), US(2008 + 2004 * i),
                   .call = call(script, "cudaLaunchKernel", 10 * i + 5, 10 * i + 8),
                   .shape.grid = {1, 1, 1}, .shape.block = {1, 1, 1});
    }
    const CkeDeviceExplanation *device = explain(script);
    const CkeFinding *finding = device->findings;
    g_assert_cmpuint(device->finding_count, ==, 1);
    g_assert_cmpuint(finding->victims.operations, ==, 3);
    g_assert_cmpint(finding->victims.waited_ns, ==, US(1999 + 3993 + 5987));
    g_assert_cmpint(finding->predicted_span_ns, <, US(2040));
    g_auto(CkeWording) words = cke_wording_of(script->trace, device, finding);
    g_assert_nonnull(strstr(words.summary, "3 kernels"));
    g_assert_nonnull(strstr(words.summary, "`{waiters}`"));
    g_assert_nonnull(strstr(words.where, "`outer` > `inner"));
    g_assert_null(strchr(words.where, '\033'));
    g_assert_cmpuint(device->path.operations, ==, 8);
    g_assert_cmpint(device->path.running_ns, ==, US(4 * 2002));
}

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

static void test_tracer_makes_no_idle_device(Script *script)
{
    uint32_t stream = queue(script, 0);
    int64_t first = call(script, "cudaLaunchKernel", 0, 500);
    kernel_of(script, first, stream, 5, 6);
    CkeOverhead stall = {US(10), US(490), CKE_OVERHEAD_TRACER, 0, 0};
    cke_writer_add_overhead(script->builder->writer, &stall, first);
    for (int i = 0; i < 4; i++)
        sized_kernel(script, stream, 501 + 4 * i, 506 + 51 * i, 556 + 51 * i, 4096);
    g_assert_cmpint(explain(script)->pace.idle_ns, >, explain(script)->pace.step_ns / 2);
    ASSERT_LEADS(explain(script), "device-full");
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

static void test_full_kernels_on_one_queue(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int64_t i = 0; i < 4; i++)
        sized_kernel(script, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i, 264);
    const CkeDeviceExplanation *device = explain(script);
    g_assert_cmpuint(device->finding_count, ==, 1);
    g_assert_cmpint(device->findings[0].cause, ==, CKE_CAUSE_DEVICE_FULL);
}

static void test_gain_stops_at_capacity(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int64_t i = 0; i < 6; i++)
        sized_kernel(script, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i, 66);
    g_assert_cmpfloat_with_epsilon(explain(script)->findings[0].predicted_span_ns, US(3000),
                                   US(30));
    g_assert_cmpfloat_with_epsilon(explain(script)->findings[0].best_ns, US(2000), US(30));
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

static bool refuse(G_GNUC_UNUSED double fraction, void *calls_left)
{
    return --*(int *)calls_left > 0;
}

static void test_cancel_and_select(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int64_t i = 0; i < 4; i++)
        kernel(script, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i);
    explain(script);
    for (int calls = 1; calls <= 3; calls++) {
        int left = calls;
        g_assert_null(cke_explain(
            script->trace, &(CkeExplainOptions){.progress = {.report = refuse, .data = &left}}));
    }
    CkeSelection last = {.trace = script->trace, .window = {US(2007), US(5000)}};
    g_autoptr(CkeExplanation) selected =
        cke_explain(script->trace, &(CkeExplainOptions){.selection = &last});
    g_assert_cmpint(selected->devices->span_ns, ==, US(2001));
    g_assert_cmpuint(selected->devices->findings[0].victims.operations, ==, 2);
    g_assert_cmpfloat_with_epsilon(selected->devices->findings[0].predicted_span_ns, US(1000),
                                   US(10));
}

static void test_room_is_not_speed(Script *script)
{
    uint32_t stream = queue(script, 0);
    script->block_threads = 256;
    for (int i = 0; i < 4; i++)
        sized_kernel(script, stream, 10 * i, 5 + 1001 * i, 1005 + 1001 * i, 132);
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "device-full");
    g_assert_cmpint(device->findings->victims.resource, ==, CKE_RESOURCE_COUNT);
    g_assert_false(device->findings->victims.proven);
}

/* By arithmetic these kernels take turns, but two of them ran side by side at full speed. */
static void test_measured_slowdown_beats_the_model(Script *script)
{
    uint32_t streams[] = {queue(script, 0), queue(script, 0)};
    script->block_threads = 256;
    sized_kernel(script, streams[0], 0, 5, 1005, 132);
    sized_kernel(script, streams[1], 4, 9, 1009, 132);
    wait_for(script, streams[1], 8, 1012);
    sized_kernel(script, streams[0], 1015, 1020, 2020, 132);
    wait_for(script, streams[0], 1019, 2023);
    sized_kernel(script, streams[1], 2025, 2030, 3030, 132);
    ASSERT_LEADS(explain(script), "host-sync");
    g_assert_cmpfloat_with_epsilon(explain(script)->findings->predicted_ns, US(2020), US(30));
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

static void test_event_for_data_is_needed(Script *script)
{
    uint32_t streams[] = {queue(script, 0), queue(script, 0)};
    copy(script, call(script, "cudaMemcpyAsync", 0, 3), streams[0], CKE_KIND_H2D, CKE_MEMORY_PINNED,
         1 << 25, (CkeInterval){5, 1005});
    int64_t recorded = call(script, "cudaEventRecord", 4, 6);
    sync_with(script, CKE_SYNC_MARKER, recorded, streams[0], 0);
    sync_with(script, CKE_SYNC_QUEUE_WAIT, call(script, "cudaStreamWaitEvent", 7, 9), streams[1],
              recorded);
    ASSERT_CAUSE(script, kernel(script, streams[1], 10, 1007, 2007), "event-wait");
    ASSERT_LEADS(explain(script), "nothing");
}

static void test_idle_device_has_a_finding(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 5; i++)
        kernel(script, stream, 50000 * i, 50000 * i + 5, 50000 * i + 105);
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "host-work");
    g_assert_cmpint(device->findings->predicted_ns, >, US(199000));
    g_assert_cmpint(device->findings->best_ns, <, US(600));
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

static void test_one_pause_is_not_a_habit(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 12; i++)
        now = step(script, stream, now + (i == 8 ? 3000 : 0), 1000);
    ASSERT_LEADS(explain(script), "nothing");
    g_assert_cmpint(explain(script)->pace.max_ns, ==, US(4010));
    g_assert_cmpint(explain(script)->pace.median_ns, ==, US(1010));
}

static void test_closing_wait_gains_only_idle_time(Script *script)
{
    uint32_t streams[] = {queue(script, 0), queue(script, 0)};
    for (int i = 0; i < 30; i++) {
        double now = 150 * i;
        kernel(script, streams[0], now + 30, now + 35, now + 55);
        kernel(script, streams[1], now + 34, now + 39, now + 147);
        sync_with(script, CKE_SYNC_HOST_DEVICE,
                  call(script, "cudaDeviceSynchronize", now + 38, now + 150), streams[0], 0);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "host-sync");
    g_assert_true(device->findings->closing);
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(114), US(2));
}

static void test_short_gaps_hide_no_full_device(Script *script)
{
    uint32_t stream = queue(script, 0);
    script->name = "at::native::add";
    for (int i = 0; i < 30; i++) {
        double now = 340 * i;
        for (int j = 0; j < 3; j++)
            sized_kernel(script, stream, now + 30 + 4 * j, now + 35 + 101 * j, now + 135 + 101 * j,
                         4096);
        sync_with(script, CKE_SYNC_HOST_DEVICE,
                  call(script, "cudaDeviceSynchronize", now + 42, now + 340), stream, 0);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "host-sync");
    g_assert_nonnull(finding_of(device, CKE_CAUSE_DEVICE_FULL));
    /* It reads no value, so it is not told to keep one on the device. */
    g_assert_cmpint(device->findings->form, ==, CKE_FORM_CLOSING_WAIT);
}

static void test_short_kernels_fill_no_step(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 8; i++) {
        double now = 5050 * i;
        script->name = "long";
        kernel(script, stream, now, now + 5, now + 5005);
        script->name = "wide";
        for (int j = 0; j < 3; j++)
            sized_kernel(script, stream, now + 4 + 4 * j, now + 5006 + 10 * j, now + 5015 + 10 * j,
                         4096);
        wait_for(script, stream, now + 20, now + 5040);
    }
    g_assert_null(finding_of(explain(script), CKE_CAUSE_DEVICE_FULL));
}

static void test_step_cut_short_is_the_tail(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 118; i++) {
        g_autofree char *name = g_strdup_printf("layer%d", i % 20);
        script->name = name;
        int now = 10000 * (i / 20) + 100 * (i % 20);
        sized_kernel(script, stream, now, now + 5, now + (i % 20 == 19 ? 8000 : 100), 4096);
    }
    g_assert_cmpint(explain(script)->pace.step_ns, ==, US(10000));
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

static void test_copies_move_beside_other_steps(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int64_t i = 0; i < 8; i++) {
        int64_t now = 2530 * i;
        copy(script, call(script, "cudaMemcpy", now, now + 1008), stream, CKE_KIND_H2D,
             CKE_MEMORY_PINNED, 1 << 25, (CkeInterval){now + 5, now + 1005});
        kernel(script, stream, now + 1010, now + 1015, now + 1815);
        copy(script, call(script, "cudaMemcpy", now + 1014, now + 2525), stream, CKE_KIND_D2H,
             CKE_MEMORY_PINNED, 1 << 24, (CkeInterval){now + 1817, now + 2520});
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "blocking-copy");
    g_assert_true(device->findings->across_steps && device->findings->needs_independence);
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(1265), US(25));
    g_assert_cmpfloat_with_epsilon(device->findings->best_ns, US(1000), US(25));
}

static void test_host_faults(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 8; i++) {
        CkeMigration back = {US(now + 50), US(now + 1950), 5000000, 0, 0, CKE_MIGRATION_TO_HOST};
        cke_writer_add_migration(script->builder->writer, &back);
        now = step(script, stream, now + 2000, 1000);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "page-faults");
    g_assert_cmpint(device->findings->form, ==, CKE_FORM_HOST_FAULTS);
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(1180), US(10));
}

static void test_one_slow_call_beside_a_kernel(Script *script)
{
    kernel(script, queue(script, 0), 0, 5, 20005);
    call(script, "cudaMallocHost", 10, 1500);
    kernel(script, queue(script, 0), 1501, 1506, 21506);
    ASSERT_LEADS(explain(script), "nothing");
}

static void test_the_longer_loop_counts(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 60; i++)
        now = step(script, stream, now, 1000);
    script->name = "later";
    for (int i = 0; i < 10; i++)
        now = step(script, stream, now + 20000, 100);
    ASSERT_LEADS(explain(script), "host-work");
    g_assert_cmpint(explain(script)->pace.step_ns, ==, US(20110));
}

static void test_warm_up_waits_are_no_steps(Script *script)
{
    uint32_t streams[] = {queue(script, 0), queue(script, 0)};
    double now = 0;
    for (int i = 0; i < 6; i++)
        now = step(script, streams[0], now, 2);
    for (int i = 0; i < 400; i++)
        kernel(script, streams[i % 2], now + 10 * i, now + 10 * i + 5, now + 10 * i + 6);
    g_assert_cmpint(explain(script)->pace.step_ns, ==, US(20));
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

static void test_selection_keeps_its_stall(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 10; i++)
        now = step(script, stream, now + (i == 6 ? 90000 : 0), 1000);
    explain(script);
    bool seventh[10] = {[6] = true};
    const CkeSelection selections[] = {{script->trace, CKE_ALL_TIME, seventh, NULL},
                                       {script->trace, {US(50000), US(97000)}, NULL, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        g_autoptr(CkeExplanation) selected =
            cke_explain(script->trace, &(CkeExplainOptions){.selection = &selections[i]});
        ASSERT_LEADS(selected->devices, "host-work");
        g_assert_cmpint(line_ns(selected->devices, CKE_CAUSE_HOST_WORK), >, US(45000));
        assert_adds_up(selected->devices);
    }
}

static void test_steps_hold_only_their_ranges(Script *script)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 6; i++) {
        cke_builder_range(script->builder, "ProfilerStep#1", US(now), US(now + 3009));
        now = step(script, stream, now + 2000, 1000);
        if (i == 3)
            now = step(script, stream, now, 50000);
    }
    const CkeDeviceExplanation *device = explain(script);
    /* The first range's work on the host came before the trace's first call. */
    g_assert_cmpuint(device->pace.count, ==, 5);
    g_assert_cmpint(device->pace.max_ns, ==, US(3010));
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(2000), US(10));
}

static void run(const void *test)
{
    g_autoptr(Script) script = script_new();
    (*(void (*const *)(Script *))test)(script);
}

int main(int argc, char **argv)
{
    static const struct {
        void (*run)(Script *script);
        const char *path;
    } tests[] = {
        {test_default_stream_by_the_numbers, "/explain/default-stream-by-the-numbers"},
        {test_call_is_not_blamed_for_its_name, "/explain/call-is-not-blamed-for-its-name"},
        {test_chance_is_no_blocking_call, "/explain/chance-is-no-blocking-call"},
        {test_polling, "/explain/polling"},
        {test_tracer_is_not_the_program, "/explain/tracer-is-not-the-program"},
        {test_blocks_still_to_place, "/explain/blocks-still-to-place"},
        {test_full_kernels_on_one_queue, "/explain/full-kernels-on-one-queue"},
        {test_gain_stops_at_capacity, "/explain/gain-stops-at-capacity"},
        {test_dependent_launch, "/explain/dependent-launch"},
        {test_unexplained, "/explain/unexplained"},
        {test_stream_of_unknown_kind, "/explain/stream-of-unknown-kind"},
        {test_streams_seen_not_to_block, "/explain/streams-seen-not-to-block"},
        {test_wait_for_unnamed_event, "/explain/wait-for-unnamed-event"},
        {test_late_worker_is_no_full_device, "/explain/late-worker-is-no-full-device"},
        {test_barrier_and_user_event, "/explain/barrier-and-user-event"},
        {test_cycle, "/explain/cycle"},
        {test_wait_across_devices, "/explain/wait-across-devices"},
        {test_cancel_and_select, "/explain/cancel-and-select"},
        {test_room_is_not_speed, "/explain/room-is-not-speed"},
        {test_measured_slowdown_beats_the_model, "/explain/measured-slowdown-beats-the-model"},
        {test_timed_event_blocks_a_channel, "/explain/timed-event-blocks-a-channel"},
        {test_bare_wait_is_no_default_stream, "/explain/bare-wait-is-no-default-stream"},
        {test_event_for_data_is_needed, "/explain/event-for-data-is-needed"},
        {test_idle_device_has_a_finding, "/explain/idle-device-has-a-finding"},
        {test_host_work_is_named_by_its_range, "/explain/host-work-is-named-by-its-range"},
        {test_build_shows_behind_a_longer_wait, "/explain/build-shows-behind-a-longer-wait"},
        {test_one_pause_is_not_a_habit, "/explain/one-pause-is-not-a-habit"},
        {test_closing_wait_gains_only_idle_time, "/explain/closing-wait-gains-only-idle-time"},
        {test_copies_move_beside_other_steps, "/explain/copies-move-beside-other-steps"},
        {test_one_slow_call_beside_a_kernel, "/explain/one-slow-call-beside-a-kernel"},
        {test_the_longer_loop_counts, "/explain/the-longer-loop-counts"},
        {test_warm_up_waits_are_no_steps, "/explain/warm-up-waits-are-no-steps"},
        {test_other_devices_kernels_are_a_wait, "/explain/other-devices-kernels-are-a-wait"},
        {test_selection_keeps_its_stall, "/explain/selection-keeps-its-stall"},
        {test_steps_hold_only_their_ranges, "/explain/steps-hold-only-their-ranges"},
        {test_tracer_makes_no_idle_device, "/explain/tracer-makes-no-idle-device"},
        {test_tracing_goes_with_the_hosts_speed, "/explain/tracing-goes-with-the-hosts-speed"},
        {test_short_gaps_hide_no_full_device, "/explain/short-gaps-hide-no-full-device"},
        {test_short_kernels_fill_no_step, "/explain/short-kernels-fill-no-step"},
        {test_step_cut_short_is_the_tail, "/explain/step-cut-short-is-the-tail"},
        {test_upload_is_no_read_back, "/explain/upload-is-no-read-back"},
        {test_host_faults, "/explain/host-faults"},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add_data_func(tests[i].path, &tests[i].run, run);
    return g_test_run();
}

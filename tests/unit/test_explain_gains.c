/* Which findings are shown, and what each is said to gain. Times are in microseconds. */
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

/* A recording joins faults into migrations of up to 1 ms, whichever kernels made them. Prefetched,
 * the bytes of each step here take 200 us. */
static void test_kernels_share_a_migration(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 8; i++) {
        double now = 1010 * i;
        for (int j = 0; j < 10; j++)
            kernel(script, stream, now + 4 * j, now + 5 + 100 * j, now + 104 + 100 * j);
        wait_for(script, stream, now + 40, now + 1008);
        cke_writer_add_migration(script->builder->writer,
                                 &(CkeMigration){US(now + 5), US(now + 1004), 8400000, 0, 0, 0});
    }
    ASSERT_LEADS(explain(script), "page-faults");
    g_assert_cmpfloat_with_epsilon(explain(script)->findings->predicted_ns, US(218), US(5));
}

static void test_steps_share_a_migration(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 8; i++)
        step(script, stream, 1000 * i, 990);
    for (int i = 0; i <= 8; i++) {
        CkeMigration moved = {US(1000 * i - 500), US(1000 * i + 500), 8400000, 0, 0, 0};
        cke_writer_add_migration(script->builder->writer, &moved);
    }
    ASSERT_LEADS(explain(script), "page-faults");
    g_assert_cmpfloat_with_epsilon(explain(script)->findings->predicted_ns, US(208), US(5));
}

static void test_one_slow_call_beside_a_kernel(Script *script)
{
    kernel(script, queue(script, 0), 0, 5, 20005);
    call(script, "cudaMallocHost", 10, 1500);
    kernel(script, queue(script, 0), 1501, 1506, 21506);
    ASSERT_LEADS(explain(script), "nothing");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_script_test("/explain/gains/default-stream-by-the-numbers",
                    test_default_stream_by_the_numbers);
    add_script_test("/explain/gains/tracer-makes-no-idle-device", test_tracer_makes_no_idle_device);
    add_script_test("/explain/gains/full-kernels-on-one-queue", test_full_kernels_on_one_queue);
    add_script_test("/explain/gains/gain-stops-at-capacity", test_gain_stops_at_capacity);
    add_script_test("/explain/gains/room-is-not-speed", test_room_is_not_speed);
    add_script_test("/explain/gains/measured-slowdown-beats-the-model",
                    test_measured_slowdown_beats_the_model);
    add_script_test("/explain/gains/event-for-data-is-needed", test_event_for_data_is_needed);
    add_script_test("/explain/gains/idle-device-has-a-finding", test_idle_device_has_a_finding);
    add_script_test("/explain/gains/one-pause-is-not-a-habit", test_one_pause_is_not_a_habit);
    add_script_test("/explain/gains/closing-wait-gains-only-idle-time",
                    test_closing_wait_gains_only_idle_time);
    add_script_test("/explain/gains/short-gaps-hide-no-full-device",
                    test_short_gaps_hide_no_full_device);
    add_script_test("/explain/gains/short-kernels-fill-no-step", test_short_kernels_fill_no_step);
    add_script_test("/explain/gains/copies-move-beside-other-steps",
                    test_copies_move_beside_other_steps);
    add_script_test("/explain/gains/host-faults", test_host_faults);
    add_script_test("/explain/gains/kernels-share-a-migration", test_kernels_share_a_migration);
    add_script_test("/explain/gains/steps-share-a-migration", test_steps_share_a_migration);
    add_script_test("/explain/gains/one-slow-call-beside-a-kernel",
                    test_one_slow_call_beside_a_kernel);
    return g_test_run();
}

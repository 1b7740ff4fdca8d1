/* Each threshold has a probe, whose answer changes from no to yes between two values. With the
 * threshold doubled, and with it halved, one of those two answers must be wrong. */
#include "analysis/explain/advice/lines.h"
#include "tests/support/script.h"

#undef CKE_THRESHOLD
#define CKE_THRESHOLD(name, value) double(name) = (value);
#include "analysis/explain/thresholds.h"

static bool has_cause(Script *script, uint32_t id, CkeCause cause)
{
    return wait_of(script, id)->cause == cause;
}

static bool predicts_below(Script *script, CkeCause cause, double limit)
{
    const CkeFinding *finding = finding_of(explain(script), cause);
    return finding && finding->predicted_ns < US(limit);
}

static bool early_start_contradicts(Script *script, double early)
{
    kernel(script, queue(script, 0), 0, 5, 100);
    return has_cause(script, kernel(script, queue(script, 0), 200, 200 - early, 300),
                     CKE_CAUSE_UNEXPLAINED);
}

static bool delay_needs_cause(Script *script, double delay)
{
    kernel(script, queue(script, 0), 0, 5, 10);
    return has_cause(script, kernel(script, queue(script, 0), 20, 23 + delay, 1000),
                     CKE_CAUSE_UNEXPLAINED);
}

static bool processor_delay_needs_cause(Script *script, double delay)
{
    use_opencl(script, CKE_DEVICE_CPU);
    return delay_needs_cause(script, delay);
}

static bool start_is_not_prompt(Script *script, double delay)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 30005);
    return has_cause(script, kernel(script, stream, 10, 30005 + delay, 90000),
                     CKE_CAUSE_UNEXPLAINED);
}

static bool processor_start_is_not_prompt(Script *script, double delay)
{
    use_opencl(script, CKE_DEVICE_CPU);
    return start_is_not_prompt(script, delay);
}

static bool reaches_kernel_limit(Script *script, double running)
{
    script->block_threads = 32;
    for (int i = 0; i < running; i++)
        kernel(script, queue(script, 0), 4 * i, 4 * i + 5, 10000 + 100 * i);
    return has_cause(script, kernel(script, queue(script, 0), 600, 10002, 20000),
                     CKE_CAUSE_KERNEL_LIMIT);
}

static bool first_run_compiles(Script *script, double delay)
{
    use_opencl(script, CKE_DEVICE_CPU);
    kernel(script, queue(script, 0), 0, 5, 10);
    script->name = "other";
    return has_cause(script, kernel(script, queue(script, 0), 20, delay, 90000),
                     CKE_CAUSE_LAZY_LOAD);
}

static bool clocks_are_trusted(Script *script, double operations)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < operations; i++)
        kernel(script, stream, 100 * i, 100 * i + (i == 5 || i == 9 ? -20 : 5), 100 * i + 10);
    return !explain(script)->inconsistent;
}

static bool company_slows(Script *script, double factor)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 1005);
    kernel(script, stream, 1010, 1015, 1015 + 1000 * factor);
    kernel(script, queue(script, 0), 1014, 1019, 1019 + 1000 * factor);
    return line_ns(explain(script), CKE_CAUSE_CONTENTION) > 0;
}

static bool short_kernel_wants_priority(Script *script, double waited)
{
    sized_kernel(script, queue(script, 0), 0, 5, 2005, 660);
    return has_cause(script, kernel(script, queue(script, 0), 10, 13 + waited, 113 + waited),
                     CKE_CAUSE_PRIORITY);
}

static bool early_return_contradicts(Script *script, double early)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 1005);
    wait_for(script, stream, 10, 1005 - early);
    return explain(script)->inconsistent;
}

/* Two kernels, with a call between them that begins when the first has ended. */
static const CkeDeviceExplanation *around_malloc(Script *script, double kernels, double duration)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 5 + kernels);
    wait_for(script, stream, 4, 8 + kernels);
    call(script, "cudaMalloc", 10 + kernels, 10 + kernels + duration);
    kernel(script, stream, 11 + kernels + duration, 16 + kernels + duration,
           16 + 2 * kernels + duration);
    return explain(script);
}

static bool call_is_slow(Script *script, double duration)
{
    return line_ns(around_malloc(script, 100, duration), CKE_CAUSE_SLOW_CALL) > 0;
}

static bool rare_hold_is_believed(Script *script, double held)
{
    kernel(script, queue(script, 0), 0, 5, 40 + held);
    call(script, "cudaMalloc", 10, 15);
    call(script, "cudaMalloc", 45, 45 + held);
    return has_cause(script, kernel(script, queue(script, 0), 46 + held, 51 + held, 9000),
                     CKE_CAUSE_BLOCKING_CALL);
}

static bool launch_is_too_long(Script *script, double duration)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 10);
    kernel_of(script, call(script, "cudaLaunchKernel", 20, 20 + duration), stream, 22 + duration,
              9000);
    return line_ns(explain(script), CKE_CAUSE_UNEXPLAINED) > 0;
}

static bool gap_is_work(Script *script, double gap)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 10);
    return has_cause(script, kernel(script, stream, 3 + gap, 8 + gap, 9000), CKE_CAUSE_HOST_WORK);
}

static bool pytorch_gap_is_work(Script *script, double gap)
{
    script->name = "at::native::add";
    return gap_is_work(script, gap);
}

static bool thread_was_not_woken(Script *script, double delay)
{
    uint32_t streams[] = {queue(script, 0), queue(script, 0)};
    script->thread = 1;
    kernel(script, streams[1], 0, 5, 10);
    script->thread = 0;
    kernel(script, streams[0], 10, 15, 9997);
    wait_for(script, streams[0], 14, 10000);
    call(script, "cudaEventRecord", 10001, 10002);
    script->thread = 1;
    uint32_t late = kernel(script, streams[1], 10000 + delay, 10005 + delay, 20000);
    script->thread = 0;
    call(script, "cudaEventRecord", 10005 + delay, 10006 + delay);
    return has_cause(script, late, CKE_CAUSE_HOST_WORK);
}

static bool backlog_blocks(Script *script, double launches)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < launches; i++)
        kernel(script, stream, 4 * i, 5 + 101 * i, 105 + 101 * i);
    double now = 4 * launches;
    kernel_of(script, call(script, "cudaLaunchKernel", now, now + 150), stream, 5 + 101 * launches,
              105 + 101 * launches);
    return has_cause(script, kernel(script, queue(script, 0), now + 151, now + 156, now + 900),
                     CKE_CAUSE_LAUNCH_QUEUE);
}

static bool read_back_wants_pinning(Script *script, double bytes)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 1005);
    copy(script, call(script, "cudaMemcpyAsync", 5, 1015), stream, CKE_KIND_D2H,
         CKE_MEMORY_PAGEABLE, (int64_t)bytes, (CkeInterval){1007, 1010});
    wait_for(script, stream, 1016, 1018);
    return has_cause(script, kernel(script, stream, 1020, 1025, 2000), CKE_CAUSE_PAGEABLE_COPY);
}

static bool polls_are_a_wait(Script *script, double polls)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 1005);
    for (int i = 1; i < polls; i++)
        call(script, "cudaStreamQuery", 10 * i, 10 * i + 1);
    sync_with(script, CKE_SYNC_HOST_QUEUE, call(script, "cudaStreamQuery", 1010, 1011), stream, 0);
    return has_cause(script, kernel(script, queue(script, 0), 1015, 1020, 2000),
                     CKE_CAUSE_HOST_SYNC);
}

/* The next of a row of kernels, named by a number. */
static void numbered_kernel(Script *script, uint32_t on, int number)
{
    g_autofree char *name = g_strdup_printf("kernel %d", number);
    double launched = (double)script->builder->last_call;
    script->name = name;
    kernel(script, on, 4 * launched, 5 + 101 * launched, 105 + 101 * launched);
    script->name = "work";
}

static bool steps_differ_too_much(Script *script, double percent)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 400; i++)
        numbered_kernel(script, stream, i % 100 < 100 - percent ? i % 100 : 100 + i);
    return explain(script)->pace.source == CKE_STEPS_NONE;
}

/* A third kernel comes at even distances, but not in the last pairs of two others. */
static bool short_steps_win(Script *script, double last_pairs)
{
    uint32_t stream = queue(script, 0);
    int distance = (200 - (int)last_pairs) / 10;
    for (int pair = 0; pair < 200; pair++) {
        if (pair % distance == 0 && pair <= 10 * distance)
            numbered_kernel(script, stream, 2);
        numbered_kernel(script, stream, 0);
        numbered_kernel(script, stream, 1);
    }
    return explain(script)->pace.count > 100;
}

static bool slow_step_warms_up(Script *script, double factor)
{
    uint32_t stream = queue(script, 0);
    double now = 0;
    for (int i = 0; i < 10; i++)
        now = step(script, stream, now, i == 2 ? 1000 * factor : 1000);
    return explain(script)->pace.count < 8;
}

static bool streams_are_made_in_steps(Script *script, double streams)
{
    double now = 0;
    for (int i = 0; i < streams; i++)
        now = step(script, queue(script, 0), now, 1000);
    return explain(script)->pace.source == CKE_STEPS_LAUNCH_ORDER;
}

static bool streams_share_queues(Script *script, double streams)
{
    uint32_t first = queue(script, 0);
    kernel(script, first, 0, 5, 1005);
    kernel(script, first, 4, 1006, 2006);
    uint32_t behind = kernel(script, queue(script, 0), 8, 1008, 2008);
    for (int i = 2; i < streams; i++)
        kernel(script, queue(script, 0), 3000 + 4 * i, 3005 + 4 * i, 4000);
    return has_cause(script, behind, CKE_CAUSE_HARDWARE_QUEUE);
}

static void four_in_a_row(Script *script, uint32_t blocks, uint32_t threads)
{
    uint32_t stream = queue(script, 0);
    script->block_threads = threads;
    for (int i = 0; i < 4; i++)
        sized_kernel(script, stream, 4 * i, 5 + 1001 * i, 1005 + 1001 * i, blocks);
}

static bool two_warps_overlap_below(Script *script, double limit)
{
    four_in_a_row(script, 132, 64);
    return predicts_below(script, CKE_CAUSE_SAME_QUEUE, limit);
}

/* Four small kernels that each go through 1.4 GB in 1 ms. */
static bool streaming_takes_below(Script *script, double limit)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 4; i++) {
        uint32_t buffer = cke_builder_buffer(script->builder, 1400000000);
        script->accesses = CKE_ACCESSES(script->builder, {buffer, CKE_ACCESS_WRITE});
        kernel(script, stream, 4 * i, 5 + 1001 * i, 1005 + 1001 * i);
    }
    return predicts_below(script, CKE_CAUSE_SAME_QUEUE, limit);
}

static bool fill_shows_bandwidth(Script *script, double bytes)
{
    CKE_TRANSFER(script->builder, queue(script, 0), CKE_KIND_FILL, US(5), US(15),
                 .call = call(script, "cudaMemsetAsync", -4, -1), .shape.bytes = (int64_t)bytes);
    return streaming_takes_below(script, 1500);
}

static bool worst_case_is_below(Script *script, double limit)
{
    four_in_a_row(script, 33, 128);
    return explain(script)->findings->worst_ns < US(limit);
}

static bool kernels_are_a_pipeline(Script *script, double kernels)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < kernels; i++)
        numbered_kernel(script, stream, i);
    return !finding_of(explain(script), CKE_CAUSE_SAME_QUEUE);
}

static void slow_launches(Script *script)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 200; i++)
        kernel(script, stream, 40 * i, 40 * i + 5, 40 * i + 5.01);
}

static bool graph_takes_below(Script *script, double limit)
{
    slow_launches(script);
    return predicts_below(script, CKE_CAUSE_LAUNCH_BOUND, limit);
}

static bool kernels_in_a_row_take_below(Script *script, double limit)
{
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < 200; i++) {
        kernel(script, stream, 100 * i, 100 * i + 5, 100 * i + 15);
        call(script, "cudaMalloc", 100 * i + 4, 100 * i + 99);
    }
    return predicts_below(script, CKE_CAUSE_SLOW_CALL, limit);
}

static bool pinned_copy_takes_below(Script *script, double limit)
{
    uint32_t stream = queue(script, 0);
    copy(script, call(script, "cudaMemcpyAsync", 0, 10000), stream, CKE_KIND_H2D,
         CKE_MEMORY_PAGEABLE, 50000000, (CkeInterval){5, 9995});
    kernel(script, stream, 10001, 10006, 10010);
    return predicts_below(script, CKE_CAUSE_PAGEABLE_COPY, limit);
}

/* The pages begin to move 500 us after the kernel starts. */
static void fault_in(Script *script, int64_t bytes)
{
    kernel(script, queue(script, 0), 0, 5, 10005);
    cke_writer_add_migration(script->builder->writer,
                             &(CkeMigration){US(505), US(10005), bytes, 0, 0, 0});
}

static bool work_before_faults_is_below(Script *script, double limit)
{
    fault_in(script, 0);
    return line_ns(explain(script), CKE_LINE_KERNELS) < US(limit);
}

static bool prefetch_takes_below(Script *script, double limit)
{
    fault_in(script, 84000000);
    return predicts_below(script, CKE_CAUSE_PAGE_FAULTS, limit);
}

static bool tracing_is_below(Script *script, double limit)
{
    slow_launches(script);
    return line_ns(explain(script), CKE_LINE_TRACING) < US(200 * limit);
}

static bool pytorch_tracing_is_below(Script *script, double limit)
{
    script->name = "at::native::add";
    return tracing_is_below(script, limit);
}

static bool opencl_tracing_is_below(Script *script, double limit)
{
    use_opencl(script, 0);
    return tracing_is_below(script, limit);
}

static bool processor_tracing_is_below(Script *script, double limit)
{
    use_opencl(script, CKE_DEVICE_CPU);
    return tracing_is_below(script, limit);
}

static bool share_is_worth_it(Script *script, double duration)
{
    return finding_of(around_malloc(script, 10000, duration), CKE_CAUSE_SLOW_CALL);
}

static bool time_is_worth_it(Script *script, double duration)
{
    return finding_of(around_malloc(script, 500, duration), CKE_CAUSE_SLOW_CALL);
}

static bool second_queue_is_worth_it(Script *script, double duration)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 10005);
    kernel(script, stream, 4, 10006, 10006 + duration);
    return finding_of(explain(script), CKE_CAUSE_SAME_QUEUE);
}

static bool delay_is_reported(Script *script, double delay)
{
    uint32_t stream = queue(script, 0);
    kernel(script, stream, 0, 5, 1005);
    kernel(script, stream, 4, 1005 + delay, 2005 + delay);
    return finding_of(explain(script), CKE_CAUSE_UNEXPLAINED);
}

static bool overlaps_well(Script *script, double duration)
{
    kernel(script, queue(script, 0), 0, 5, 1005);
    kernel(script, queue(script, 0), 4, 9, 9 + duration);
    return explain(script)->all_clear == CKE_CLEAR_OVERLAPS_WELL;
}

static bool finding_is_doubted(Script *script, double unproven)
{
    kernel(script, queue(script, CKE_QUEUE_DEFAULT), 0, 5, 1005);
    kernel(script, queue(script, CKE_QUEUE_BLOCKING), 4, 1007, 3007);
    kernel(script, queue(script, 0), 1005 - unproven, 1008, 1108);
    const CkeFinding *finding = finding_of(explain(script), CKE_CAUSE_DEFAULT_STREAM);
    return finding && !finding->victims.proven;
}

static bool start_up_is_reported(Script *script, double loading)
{
    uint32_t stream = queue(script, 0);
    double now = step(script, stream, 0, 10);
    call(script, "cuModuleLoad", now, now + loading);
    now += loading;
    for (int i = 0; i < 6; i++)
        now = step(script, stream, now, 1000);
    return finding_of(explain(script), CKE_CAUSE_LAZY_LOAD);
}

static bool site_gains(Script *script, double duration)
{
    const double durations[] = {duration, 4000, 6000};
    double now = 0;
    for (uint32_t i = 0; i < G_N_ELEMENTS(durations); i++) {
        at_line(script, i + 1);
        now = step(script, queue(script, CKE_QUEUE_NON_BLOCKING), now, durations[i]);
    }
    const CkeDeviceExplanation *device = explain(script);
    return device->findings->sites[1].predicted_ns < device->pace.step_ns;
}

/* Two lines that one line calls have this share of the time, and a third has the rest. */
static bool caller_stands_for_lines(Script *script, double share)
{
    CkeWriter *writer = script->builder->writer;
    uint32_t name = cke_writer_add_string(writer, "app.c");
    at_line(script, 10);
    uint32_t caller = script->stack;
    for (uint32_t i = 0; i < 3; i++) {
        CkeFrame frame = {CKE_LANGUAGE_NATIVE, name, name, i + 1, name, CKE_FRAME_OWN};
        script->stack = cke_writer_add_stack(writer, cke_writer_add_frame(writer, &frame),
                                             i < 2 ? caller : CKE_NO_STACK);
        kernel(script, queue(script, 0), 10 * i, 10 * i + 5, 100);
    }
    explain(script);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(CkeSite));
    for (uint32_t i = 0; i < 3; i++) {
        CkeSite site = {CKE_CAUSE_SAME_QUEUE, i, CKE_NONE, 1, US(i < 2 ? share / 2 : 1 - share)};
        g_array_append_val(sites, site);
    }
    return cke_lines_find_caller(script->trace, sites, &(CkeSite){0});
}

typedef struct {
    double *threshold;
    bool (*answer)(Script *script, double value);
    double no;
    double yes;
} Probe;

static const Probe probes[] = {
    {&CKE_HANDOVER_NS, early_start_contradicts, 4, 6},
    {&CKE_GPU_SLACK_NS, delay_needs_cause, 25, 35},
    {&CKE_CPU_SLACK_NS, processor_delay_needs_cause, 400, 600},
    {&CKE_GPU_PROMPT_SHARE, start_is_not_prompt, 2500, 3500},
    {&CKE_CPU_PROMPT_SHARE, processor_start_is_not_prompt, 8000, 12000},
    {&CKE_KERNEL_LIMIT_MARGIN, reaches_kernel_limit, 118, 122},
    {&CKE_SHORTEST_COMPILE_NS, first_run_compiles, 12000, 18000},
    {&CKE_MOST_CONTRADICTED_SHARE, clocks_are_trusted, 150, 250},
    {&CKE_LEAST_SLOWDOWN, company_slows, 1.2, 1.3},
    {&CKE_DOMINANCE, short_kernel_wants_priority, 350, 450},
    {&CKE_CLOCK_TOLERANCE_NS, early_return_contradicts, 15, 25},
    {&CKE_SLOW_CALL_NS, call_is_slow, 15, 25},
    {&CKE_SHORTEST_RARE_HOLD_NS, rare_hold_is_believed, 400, 600},
    {&CKE_LONGEST_LAUNCH_NS, launch_is_too_long, 800, 1200},
    {&CKE_HOST_WORK_NS, gap_is_work, 40, 60},
    {&CKE_FRAMEWORK_WORK_NS, pytorch_gap_is_work, 400, 600},
    {&CKE_WAKE_NS, thread_was_not_woken, 120, 180},
    {&CKE_DEEP_BACKLOG, backlog_blocks, 420, 640},
    {&CKE_SMALL_COPY_BYTES, read_back_wants_pinning, 50000, 80000},
    {&CKE_LEAST_POLLS, polls_are_a_wait, 2, 3},
    {&CKE_STEP_DIFFERENCE, steps_differ_too_much, 12, 18},
    {&CKE_COVER_TOLERANCE, short_steps_win, 40, 60},
    {&CKE_WARM_UP_FACTOR, slow_step_warms_up, 1.7, 2.5},
    {&CKE_MOST_HARDWARE_QUEUES, streams_are_made_in_steps, 28, 40},
    {&CKE_DEFAULT_HARDWARE_QUEUES, streams_share_queues, 7, 10},
    {&CKE_SCHEDULERS_PER_SM, two_warps_overlap_below, 1700, 2400},
    {&CKE_WORST_DEMAND_FACTOR, worst_case_is_below, 1700, 2400},
    {&CKE_MOST_UNRELATED_KERNELS, kernels_are_a_pipeline, 7, 10},
    {&CKE_GRAPH_NODE_NS, graph_takes_below, 160, 280},
    {&CKE_ASSUMED_LATENCY_NS, kernels_in_a_row_take_below, 2220, 2450},
    {&CKE_ASSUMED_BYTES_PER_NS, pinned_copy_takes_below, 800, 1400},
    {&CKE_ASSUMED_SM_BYTES_PER_NS, streaming_takes_below, 1700, 2400},
    {&CKE_UNCACHED_BYTES, fill_shows_bandwidth, 100e6, 160e6},
    {&CKE_FAULT_SERVICE_NS, work_before_faults_is_below, 300, 400},
    {&CKE_PREFETCH_BYTES_PER_NS, prefetch_takes_below, 2000, 2800},
    {&CKE_CUDA_TRACING_SHARE, tracing_is_below, 0.8, 1.2},
    {&CKE_PYTORCH_TRACING_SHARE, pytorch_tracing_is_below, 1.7, 2.6},
    {&CKE_OPENCL_GPU_TRACING_SHARE, opencl_tracing_is_below, 1.6, 2.4},
    {&CKE_OPENCL_CPU_TRACING_NS, processor_tracing_is_below, 0.8, 1.2},
    {&CKE_LEAST_GAIN, share_is_worth_it, 800, 1300},
    {&CKE_LEAST_SITE_GAIN, site_gains, 70, 130},
    {&CKE_LEAST_CALLER_SHARE, caller_stands_for_lines, 0.7, 0.9},
    {&CKE_LEAST_TOTAL_GAIN_NS, time_is_worth_it, 160, 260},
    {&CKE_INTENT_WEIGHT, second_queue_is_worth_it, 1400, 2200},
    {&CKE_NOTABLE_SHARE, delay_is_reported, 500, 860},
    {&CKE_MOST_SHARE, overlaps_well, 400, 600},
    {&CKE_DOUBT_SHARE, finding_is_doubted, 190, 330},
    {&CKE_LEAST_START_UP_NS, start_up_is_reported, 80000, 130000},
};

static bool ask(const Probe *probe, double value)
{
    g_autoptr(Script) script = script_new();
    return probe->answer(script, value);
}

static void test_threshold(const void *threshold)
{
    const Probe *probe = probes;
    while (probe + 1 < probes + G_N_ELEMENTS(probes) && probe->threshold != threshold)
        probe++;
    g_assert_true(probe->threshold == threshold);
    g_assert_false(ask(probe, probe->no));
    g_assert_true(ask(probe, probe->yes));

    double value = *probe->threshold;
    *probe->threshold = value * 2;
    g_assert_true(ask(probe, probe->no) || !ask(probe, probe->yes));
    *probe->threshold = value / 2;
    g_assert_true(ask(probe, probe->no) || !ask(probe, probe->yes));
    *probe->threshold = value;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#undef CKE_THRESHOLD
#define CKE_THRESHOLD(name, value)                                                                 \
    g_test_add_data_func("/explain/thresholds/" #name, &(name), test_threshold);
#include "analysis/explain/thresholds.h"
    return g_test_run();
}

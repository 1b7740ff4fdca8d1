/* Which part of a trace is explained: its steps, or a selection. Times are in microseconds. */
#include "tests/support/script.h"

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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_script_test("/explain/steps/cancel-and-select", test_cancel_and_select);
    add_script_test("/explain/steps/step-cut-short-is-the-tail", test_step_cut_short_is_the_tail);
    add_script_test("/explain/steps/the-longer-loop-counts", test_the_longer_loop_counts);
    add_script_test("/explain/steps/warm-up-waits-are-no-steps", test_warm_up_waits_are_no_steps);
    add_script_test("/explain/steps/selection-keeps-its-stall", test_selection_keeps_its_stall);
    add_script_test("/explain/steps/steps-hold-only-their-ranges",
                    test_steps_hold_only_their_ranges);
    return g_test_run();
}

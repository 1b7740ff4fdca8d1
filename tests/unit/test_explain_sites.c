/* The lines that a finding names, and what each is worth. Times are in microseconds. */
#include "schema/sources.h"
#include "tests/support/script.h"

#include <glib/gstdio.h>

#define STEPS 8

static uint32_t line_of(const Script *script, uint32_t call)
{
    return script->trace->frames[cke_call_site(script->trace, call)].line;
}

/* Each step runs four kernels on four streams. Lines 10 to 12 wait for the first three in turn,
 * but for the line that is `removed`. Line 20 waits for all. */
static Script *three_waits(const double *durations, uint32_t removed)
{
    Script *script = script_new();
    static const char *const names[] = {"a", "b", "c", "d"};
    uint32_t streams[4];
    for (uint32_t i = 0; i < 4; i++)
        streams[i] = queue(script, CKE_QUEUE_NON_BLOCKING);
    double now = 0;
    for (int round = 0; round < STEPS; round++) {
        double busy_until = now;
        for (uint32_t i = 0; i < 4; i++) {
            script->name = names[i];
            at_line(script, 1 + i);
            kernel(script, streams[i], now, now + 5, now + 5 + durations[i]);
            busy_until = MAX(busy_until, now + 5 + durations[i]);
            at_line(script, 10 + i);
            bool waits = i < 3 && 10 + i != removed;
            if (waits)
                wait_for(script, streams[i], now + 4, now + 8 + durations[i]);
            now += waits ? 10 + durations[i] : 4;
        }
        at_line(script, 20);
        sync_with(script, CKE_SYNC_HOST_DEVICE,
                  call(script, "cudaDeviceSynchronize", now, busy_until + 3), streams[0], 0);
        now = busy_until + 5;
    }
    return script;
}

/* Each line's prediction is what the program takes without that line. */
static void test_each_wait_has_its_own_gain(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    for (int round = 0; round < 20; round++) {
        double durations[4];
        for (int i = 0; i < 4; i++)
            durations[i] = g_rand_int_range(random, 300, 2000);
        g_autoptr(Script) script = three_waits(durations, 0);
        const CkeDeviceExplanation *device = explain(script);
        ASSERT_LEADS(device, "host-sync");
        const CkeFinding *finding = device->findings;
        g_assert_cmpuint(finding->site_count, ==, 3);
        uint32_t lines = 0;
        for (uint32_t i = 0; i < 3; i++) {
            const CkeSite *site = &finding->sites[i];
            lines |= 1U << line_of(script, site->call);
            g_autoptr(Script) fixed = three_waits(durations, line_of(script, site->call));
            g_assert_cmpfloat_with_epsilon(site->predicted_ns, explain(fixed)->pace.step_ns,
                                           US(40));
            g_assert_cmpint(site->predicted_ns, >=,
                            i ? site[-1].predicted_ns : finding->predicted_ns);
        }
        g_assert_cmphex(lines, ==, 7U << 10);
    }
}

static void test_the_longest_wait_need_not_be_first(void)
{
    g_autoptr(Script) script = three_waits((double[]){1000, 1500, 200, 100}, 0);
    const CkeDeviceExplanation *device = explain(script);
    g_auto(CkeWording) words = cke_wording_of(script->trace, device, device->findings);
    g_assert_cmpuint(g_strv_length(words.places), ==, 3);
    g_assert_true(g_str_has_prefix(words.places[0], "app.c:10 "));
    g_assert_true(g_str_has_prefix(words.places[1], "app.c:11 "));
    g_assert_true(g_str_has_prefix(words.places[2], "app.c:12 "));
}

static bool quotes_line(const Script *script)
{
    const CkeDeviceExplanation *device = script->explanation->devices;
    g_auto(CkeWording) words = cke_wording_of(script->trace, device, device->findings);
    g_assert_null(strchr(words.places[0], '\033'));
    return strstr(words.places[0], "`wait(a);") != NULL;
}

static void test_only_an_unchanged_file_is_quoted(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "app.c", NULL);
    g_assert_true(g_file_set_contents(path, "\n\n\n\n\n\n\n\n\n\twait(a); \033[2J\r\n", -1, NULL));
    g_autoptr(Script) script = three_waits((double[]){1000, 1500, 200, 100}, 0);
    explain(script);
    g_free(script->trace->path);
    script->trace->path = g_build_filename(folder, "app.ckeprof", NULL);
    g_assert_false(quotes_line(script));
    for (uint32_t i = 0; i < script->trace->frame_count; i++)
        script->trace->frames[i].digest = cke_sources_digest(path);
    g_assert_true(quotes_line(script));
    g_assert_true(g_file_set_contents(path, "\n\n\n\n\n\n\n\n\n\twait(a);\n", -1, NULL));
    g_assert_false(quotes_line(script));
    g_remove(path);
    g_rmdir(folder);
}

static void test_no_line_takes_the_blame_for_calls_without_one(void)
{
    g_autoptr(Script) script = script_new();
    double now = 0;
    for (uint32_t i = 0; i < 3; i++) {
        if (i == 1)
            at_line(script, 5);
        now = step(script, queue(script, CKE_QUEUE_NON_BLOCKING), now, i == 1 ? 100 : 2000);
    }
    ASSERT_LEADS(explain(script), "host-sync");
    g_assert_cmpuint(explain(script)->findings->site_count, ==, 0);
}

static void test_host_work_lies_between_two_lines(void)
{
    g_autoptr(Script) script = script_new();
    uint32_t stream = queue(script, 0);
    for (int i = 0; i < STEPS; i++) {
        script->stack = CKE_NO_STACK;
        call(script, "cudaSetDevice", 4010 * i, 4010 * i + 1);
        call(script, "cudaSetDevice", 4010 * i + 998, 4010 * i + 999);
        at_line(script, 7);
        kernel(script, stream, 4010 * i + 1000, 4010 * i + 1005, 4010 * i + 4005);
        at_line(script, 9);
        wait_for(script, stream, 4010 * i + 1004, 4010 * i + 4008);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "host-work");
    g_assert_cmpuint(device->findings->site_count, ==, 1);
    g_assert_cmpuint(line_of(script, device->findings->sites->after), ==, 9);
    g_assert_cmpuint(line_of(script, device->findings->sites->call), ==, 7);
    g_assert_cmpint(device->findings->sites->predicted_ns, ==, device->findings->predicted_ns);
}

static void test_default_stream_names_the_stray_launch(void)
{
    g_autoptr(Script) script = script_new();
    uint32_t legacy = queue(script, CKE_QUEUE_DEFAULT);
    for (int i = 0; i < 4; i++) {
        at_line(script, 3);
        script->name = "work";
        kernel(script, queue(script, CKE_QUEUE_BLOCKING), 10 * i, 5 + 2004 * i, 2005 + 2004 * i);
        at_line(script, 4);
        script->name = "stray";
        kernel(script, legacy, 10 * i + 5, 2006 + 2004 * i, 2008 + 2004 * i);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "default-stream");
    g_assert_cmpuint(device->findings->site_count, ==, 1);
    g_assert_cmpuint(line_of(script, device->findings->sites->call), ==, 4);
    g_assert_cmpint(device->findings->sites->predicted_ns, ==, device->findings->predicted_ns);
}

/* Line 1 waits during the start-up, and line 9 after the loop. Line 5, inside it, waits for a
 * kernel that has long ended, and only in `waiting_step`. */
static const GArray *sought_in_loop(Script *script, int waiting_step)
{
    uint32_t stream = queue(script, 0);
    at_line(script, 1);
    script->name = "fill";
    double now = step(script, stream, 0, 100);
    for (int i = 0; i < STEPS; i++, now += 80) {
        at_line(script, 4);
        script->name = "first";
        kernel(script, stream, now, now + 5, now + 15);
        at_line(script, 5);
        if (i == waiting_step)
            wait_for(script, stream, now + 30, now + 31);
        at_line(script, 6);
        script->name = "second";
        kernel(script, stream, now + 40, now + 45, now + 55);
    }
    at_line(script, 9);
    wait_for(script, stream, now - 35, now - 20);
    script->trace = cke_builder_load(script->builder);
    script->explanation = cke_explain(
        script->trace, &(CkeExplainOptions){.sought = CKE_CAUSE_BIT(CKE_CAUSE_HOST_SYNC)});
    g_assert_cmpint(explain(script)->pace.source, ==, CKE_STEPS_LAUNCH_ORDER);
    return explain(script)->sought;
}

static void test_any_wait_in_a_steady_step_is_found(void)
{
    g_autoptr(Script) clean = script_new();
    g_assert_cmpuint(sought_in_loop(clean, -1)->len, ==, 0);
    for (int waiting_step = 2; waiting_step < STEPS; waiting_step++) {
        g_autoptr(Script) script = script_new();
        const GArray *sought = sought_in_loop(script, waiting_step);
        g_assert_cmpuint(sought->len, ==, 1);
        g_assert_cmpuint(g_array_index(sought, CkeSite, 0).count, ==, 1);
        g_assert_cmpuint(line_of(script, g_array_index(sought, CkeSite, 0).call), ==, 5);
    }
}

static const CkeDeviceExplanation *seek(Script *script, CkeCause cause)
{
    script->trace = cke_builder_load(script->builder);
    script->explanation =
        cke_explain(script->trace, &(CkeExplainOptions){.sought = CKE_CAUSE_BIT(cause)});
    return explain(script);
}

/* One kernel launched again and again gives no steps to find. */
static void test_a_loop_without_steps_has_a_warm_up(void)
{
    for (guint waits = 0; waits < 2; waits++) {
        g_autoptr(Script) script = script_new();
        uint32_t stream = queue(script, 0);
        double now = step(script, stream, 0, 100);
        for (int i = 0; i < 20; i++, now += 20) {
            kernel(script, stream, now, now + 5, now + 15);
            if (waits && i == 9)
                wait_for(script, stream, now + 4, now + 18);
        }
        wait_for(script, stream, now - 15, now);
        copy(script, call(script, "cudaMemcpy", now + 1, now + 20), stream, CKE_KIND_D2H,
             CKE_MEMORY_PINNED, 64, (CkeInterval){(int64_t)now + 5, (int64_t)now + 10});
        const CkeDeviceExplanation *device = seek(script, CKE_CAUSE_HOST_SYNC);
        g_assert_cmpint(device->pace.source, ==, CKE_STEPS_NONE);
        g_assert_cmpuint(device->sought->len, ==, waits);
        if (waits)
            g_assert_cmpuint(g_array_index(device->sought, CkeSite, 0).count, ==, 1);
    }
}

static void test_a_wait_behind_a_copy_belongs_to_its_line(void)
{
    for (uint32_t wait_line = 3; wait_line <= 4; wait_line++) {
        g_autoptr(Script) script = script_new();
        uint32_t stream = queue(script, 0);
        for (int64_t now = 0; now < STEPS * 1040; now += 1040) {
            double at = (double)now;
            kernel(script, stream, at, at + 5, at + 1005);
            at_line(script, 3);
            copy(script, call(script, "cudaMemcpy", at + 4, at + 1020), stream, CKE_KIND_D2H,
                 CKE_MEMORY_PINNED, 64, (CkeInterval){now + 1007, now + 1015});
            at_line(script, wait_line);
            wait_for(script, stream, at + 1022, at + 1024);
            at_line(script, 2);
        }
        g_assert_cmpuint(seek(script, CKE_CAUSE_HOST_SYNC)->sought->len, ==, wait_line - 3);
    }
}

/* The first kernel runs during the host's work, and the second could have too. */
static void test_host_work_between_two_launches(void)
{
    g_autoptr(Script) script = script_new();
    uint32_t streams[] = {queue(script, CKE_QUEUE_NON_BLOCKING),
                          queue(script, CKE_QUEUE_NON_BLOCKING)};
    for (int now = 0; now < STEPS * 7020; now += 7020) {
        kernel(script, streams[0], now, now + 5, now + 4005);
        kernel(script, streams[1], now + 3000, now + 3005, now + 7005);
        sync_with(script, CKE_SYNC_HOST_DEVICE,
                  call(script, "cudaDeviceSynchronize", now + 3004, now + 7010), streams[0], 0);
    }
    const CkeDeviceExplanation *device = explain(script);
    ASSERT_LEADS(device, "host-work");
    g_assert_cmpint(device->findings->form, ==, CKE_FORM_WORK_BETWEEN);
    g_assert_cmpfloat_with_epsilon(device->findings->predicted_ns, US(4020), US(20));
}

/* A lock lets one thread run its whole loop before the other's. */
static void test_steps_that_miss_most_kernels_are_doubted(void)
{
    g_autoptr(Script) script = script_new();
    uint32_t streams[] = {queue(script, CKE_QUEUE_NON_BLOCKING),
                          queue(script, CKE_QUEUE_NON_BLOCKING)};
    script->name = "first";
    double now = 0;
    for (int i = 0; i < 20; i++)
        now = step(script, streams[0], now, 990);
    script->thread = 1;
    script->name = "second";
    for (int i = 0; i < 20; i++)
        now = step(script, streams[1], now, 1000);
    g_assert_true(explain(script)->pace.is_doubtful);
    g_autoptr(Script) plain = three_waits((double[]){1000, 1500, 200, 100}, 0);
    g_assert_false(explain(plain)->pace.is_doubtful);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sites/each-wait-has-its-own-gain", test_each_wait_has_its_own_gain);
    g_test_add_func("/sites/longest-wait-need-not-be-first",
                    test_the_longest_wait_need_not_be_first);
    g_test_add_func("/sites/no-line", test_no_line_takes_the_blame_for_calls_without_one);
    g_test_add_func("/sites/quoting", test_only_an_unchanged_file_is_quoted);
    g_test_add_func("/sites/host-work", test_host_work_lies_between_two_lines);
    g_test_add_func("/sites/default-stream", test_default_stream_names_the_stray_launch);
    g_test_add_func("/sites/any-wait-in-a-steady-step", test_any_wait_in_a_steady_step_is_found);
    g_test_add_func("/sites/loop-without-steps", test_a_loop_without_steps_has_a_warm_up);
    g_test_add_func("/sites/wait-behind-a-copy", test_a_wait_behind_a_copy_belongs_to_its_line);
    g_test_add_func("/sites/work-between-launches", test_host_work_between_two_launches);
    g_test_add_func("/sites/doubtful-steps", test_steps_that_miss_most_kernels_are_doubted);
    return g_test_run();
}

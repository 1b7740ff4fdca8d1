#include "report/verdict.h"
#include "tests/support/builder.h"

#include <string.h>

enum {
    MS = 1000000
};

static const CkeTerminal pipe_output = {0};

static char *verdict_on(CkeTrace *trace, CkeTerminal terminal)
{
    g_autoptr(CkeExplanation) explanation = cke_explain(trace, NULL);
    CkeSample all = {trace, cke_selection_all(trace), explanation, .is_all = true};
    return cke_verdict_text(&(CkeJudged){&all}, terminal);
}

static char *verdict_of(CkeBuilder *builder, CkeTerminal terminal)
{
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    return verdict_on(trace, terminal);
}

static void assert_says(const char *verdict, const char *words)
{
    if (!strstr(verdict, words))
        g_error("no \"%s\" in:\n%s", words, verdict);
}

static void test_timeline(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    CKE_KERNEL(builder, CKE_QUEUE(builder, .name = "first"), "a", 0, 12 * MS);
    CKE_KERNEL(builder, CKE_QUEUE(builder, .name = "second"), "b", 8 * MS, 16 * MS);
    uint32_t third = CKE_QUEUE(builder, .name = "third");
    CKE_TRANSFER(builder, third, CKE_KIND_D2H, 16 * MS, 20 * MS);
    CKE_KERNEL(builder, third, "nop", 22 * MS, 22 * MS);
    CKE_KERNEL(builder, third, "nop", 28 * MS - 1, 28 * MS);
    g_autofree char *verdict = verdict_of(builder, (CkeTerminal){.columns = 40});
    assert_says(verdict, "4 kernels");
    assert_says(verdict, "1 transfer");
    assert_says(verdict, "  first    ############\n"
                         "  second           ########\n"
                         "  third                    ====  |    |\n"
                         "  at once  1111111122221111           1\n");
    assert_says(verdict, "25.0%");
    assert_says(verdict, "ckeprof view ");
}

/* The host runs ahead, so the first capture's kernel runs after the second capture has begun. */
static void test_break(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queue = CKE_QUEUE(builder, .name = "only");
    cke_writer_set_capture(builder->writer, 1, (CkeInterval){0, 1 * MS});
    cke_writer_set_capture(builder->writer, 2, (CkeInterval){2 * MS, 3 * MS});
    CKE_KERNEL(builder, queue, "a", 10 * MS, 19 * MS, .call = CKE_CALL(builder, "launch", 10, 20));
    CKE_KERNEL(builder, queue, "b", 900 * MS, 918 * MS,
               .call = CKE_CALL(builder, "launch", 2 * MS + 10, 2 * MS + 20));
    g_autofree char *verdict = verdict_of(builder, (CkeTerminal){.columns = 40});
    assert_says(verdict, "27.0 ms");
    assert_says(verdict, "  only     #########:##################\n");
}

static void test_taking_turns_is_not_solid(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t queues[] = {CKE_QUEUE(builder, .name = "even"), CKE_QUEUE(builder, .name = "odd")};
    /* All names differ, so there is no loop and the sketch shows the whole. */
    for (int64_t i = 0; i < 28 * 20; i++)
        CKE_KERNEL(builder, queues[i % 2], cke_text_count(i, "k").text, i * 1000, (i + 1) * 1000);
    g_autofree char *verdict = verdict_of(builder, (CkeTerminal){.columns = 40});
    assert_says(verdict, " 0%");
    assert_says(verdict, "  odd      ++++++++++++++++++++++++++++\n");
    g_assert_null(strchr(verdict, '#'));
}

static char *crowded_verdict(CkeTerminal terminal)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    for (int64_t i = 0; i < 300; i++)
        CKE_KERNEL(builder, CKE_QUEUE(builder, .name = "a queue with a \033]0;very long name\a"),
                   "k", i * MS, (i + 20) * MS);
    return verdict_of(builder, terminal);
}

static void test_fits(void)
{
    for (size_t columns = 30; columns <= 200; columns += 17) {
        g_autofree char *verdict = crowded_verdict((CkeTerminal){columns, false, true});
        g_auto(GStrv) lines = g_strsplit(verdict, "\n", -1);
        g_assert_cmpuint(g_strv_length(lines), <, 45);
        for (size_t i = 0; lines[i]; i++) {
            if (!g_str_has_prefix(lines[i], "  ckeprof view"))
                g_assert_cmpuint(cke_text_width(lines[i]), <=, columns);
        }
        assert_says(verdict, "285 more");
    }
}

static void test_plain_and_coloured(void)
{
    g_autofree char *plain = crowded_verdict(pipe_output);
    for (const char *at = plain; *at; at++)
        g_assert_true(g_ascii_isprint(*at) || *at == '\n');
    g_autofree char *coloured = crowded_verdict((CkeTerminal){80, true, true});
    assert_says(coloured, "\033[32m");
    assert_says(coloured, "█");
    g_assert_null(strstr(coloured, "\033]"));
}

static void test_why_and_fix(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t legacy = CKE_QUEUE(builder, .name = "default", .flags = CKE_QUEUE_DEFAULT);
    for (int64_t i = 0; i < 4; i++) {
        int64_t launch_ns = i * 4000;
        int64_t start_ns = 5000 + i * (2 * MS + 4000);
        CkeShape small = {.grid = {1, 1, 1}, .block = {32, 1, 1}};
        CKE_KERNEL(builder, CKE_QUEUE(builder, .flags = CKE_QUEUE_BLOCKING), "spin", start_ns,
                   start_ns + 2 * MS, .shape = small,
                   .call = CKE_CALL(builder, "cudaLaunchKernel", launch_ns, launch_ns + 1500));
        CKE_KERNEL(builder, legacy, "nop", start_ns + 2 * MS + 1000, start_ns + 2 * MS + 3000,
                   .shape = small,
                   .call =
                       CKE_CALL(builder, "cudaLaunchKernel", launch_ns + 2000, launch_ns + 3500));
    }
    g_autofree char *verdict = verdict_of(builder, pipe_output);
    assert_says(verdict, " 0%");
    assert_says(verdict, "3 kernels");
    assert_says(verdict, "`nop`");
    assert_says(verdict, "cudaStreamNonBlocking");
    assert_says(verdict, "8.02 ms -> 2.0");
    assert_says(verdict, "estimate");
}

static void test_speaks_per_step(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    uint32_t stream = CKE_QUEUE(builder, .name = "main");
    for (int64_t i = 0; i < 12; i++) {
        int64_t launch_ns = 4 * MS * i;
        CKE_KERNEL(builder, stream, "k", launch_ns + 5000, launch_ns + 2 * MS,
                   .call = CKE_CALL(builder, "cudaLaunchKernel", launch_ns, launch_ns + 3000));
        cke_builder_sync(
            builder, CKE_SYNC_HOST_QUEUE,
            CKE_CALL(builder, "cudaStreamSynchronize", launch_ns + 4000, launch_ns + 2 * MS + 3000),
            stream, 0);
    }
    g_autofree char *verdict = verdict_of(builder, pipe_output);
    assert_says(verdict, "10 steps");
    assert_says(verdict, "host-work 2.00 ms");
    assert_says(verdict, "4.00 ms -> 2.00 ms");
    /* The sketch of one step begins with the device idle. */
    assert_says(verdict, "  main                                    ");
}

static void test_losses_and_notices(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    CKE_KERNEL(builder, CKE_QUEUE(builder, 0), "k", 0, MS);
    cke_writer_add_loss(builder->writer, "unfinished at exit", 7);
    cke_writer_add_notice(builder->writer, &(CkeNotice){"cupti", "app", "CUPTI \033refused"});
    g_autoptr(CkeTrace) trace = cke_builder_load(builder);
    trace->ended_cleanly = false;
    g_autofree char *verdict = verdict_on(trace, pipe_output);
    assert_says(verdict, "cleanly");
    assert_says(verdict, "unfinished at exit: 7");
    assert_says(verdict, "app: CUPTI refused");
}

static void test_many_devices(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    for (uint32_t i = 1; i <= 8; i++) {
        cke_writer_set_device(builder->writer, &(CkeDevice){.id = i, .name = "GPU"});
        CKE_KERNEL(builder, CKE_QUEUE(builder, .device = i), "k", 0, MS);
    }
    g_autofree char *verdict = verdict_of(builder, pipe_output);
    assert_says(verdict, "device 8");
    g_assert_true(g_regex_match_simple("devices.* 1.00 ms", verdict, 0, 0));
    g_assert_null(strstr(verdict, "device 0"));
}

static void test_no_work(void)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    cke_writer_set_meta(builder->writer, "exit_status", "3");
    cke_writer_set_meta(builder->writer, "api", "cuda");
    g_autofree char *verdict = verdict_of(builder, pipe_output);
    assert_says(verdict, "no GPU work");
    assert_says(verdict, "status 3");
    assert_says(verdict, "--api cuda");
    g_assert_null(strstr(verdict, "ckeprof view"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdict/timeline", test_timeline);
    g_test_add_func("/verdict/taking-turns-is-not-solid", test_taking_turns_is_not_solid);
    g_test_add_func("/verdict/break", test_break);
    g_test_add_func("/verdict/fits", test_fits);
    g_test_add_func("/verdict/plain-and-coloured", test_plain_and_coloured);
    g_test_add_func("/verdict/speaks-per-step", test_speaks_per_step);
    g_test_add_func("/verdict/why-and-fix", test_why_and_fix);
    g_test_add_func("/verdict/losses-and-notices", test_losses_and_notices);
    g_test_add_func("/verdict/many-devices", test_many_devices);
    g_test_add_func("/verdict/no-work", test_no_work);
    return g_test_run();
}

/* Which ranges a name means. */
#include "report/range_names.h"
#include "tests/support/builder.h"

#include <string.h>

/* `names` are separated by "|". The trace also has a kernel called "step", which is no range. */
static CkeTrace *trace_with_ranges(const char *names)
{
    g_autoptr(CkeBuilder) builder = cke_builder_new();
    CKE_KERNEL(builder, CKE_QUEUE(builder, 0), "step", 0, 10);
    g_auto(GStrv) each = g_strsplit(names, "|", -1);
    for (int64_t i = 0; each[i]; i++)
        cke_builder_range(builder, each[i], i, i + 1);
    return cke_builder_load(builder);
}

static void test_matches(void)
{
    static const struct {
        const char *ranges;
        const char *typed;
        const char *meant;
    } cases[] = {
        {"step 0|load|step_3|Step#4|step-5", "step", "step 0|step_3|Step#4|step-5"},
        {"step: 1|step=2|step[3]|step (4)|step5", "STEP", "step: 1|step=2|step[3]|step (4)|step5"},
        {"step 0|step|Step", "step", "step"},
        {"step 5|step 50|step 5 1", "step 5", "step 5"},
        {"ProfilerStep#7|ProfilerStep#8|timestep 3", "step", "ProfilerStep#7|ProfilerStep#8"},
        {"## backward ##|AddmmBackward0|## backward hook ##", "backward", "## backward ##"},
        {"ProfilerStep#7|step 1", "ProfilerStep", "ProfilerStep#7"},
        {"ProfilerStep#7|Optimizer.step#7|step 1", "step", "step 1"},
        {"Optimizer.step#SGD.step|ProfilerStep#7", "step", "ProfilerStep#7"},
        {"optimizer.step|step size", "step", "optimizer.step"},
        {"GPUStep 1|TIMESTEP 1", "step", "GPUStep 1"},
        {"7|8|#|]", "7", "7"},
        {"a long name of something|a long name", "a long...thing", "a long name of something"},
        {"f(int, float)|g(int)", "f(in...", "f(int, float)"},
        {"wait...|waiting", "wait...", "wait..."},
        {"a...b, c, d|a b d", "a...b,...d", "a...b, c, d"},
        {"a one z|a two z", "a...z", "a one z|a two z"},
        {"two\tcolumns\x1b|two", "two columns", "two\tcolumns\x1b"},
        {"bad \xff byte", "bad \ufffd byte", "bad \xff byte"},
        {"load a batch", "load a\n    batch", "load a batch"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkeTrace) trace = trace_with_ranges(cases[i].ranges);
        g_autoptr(GError) error = NULL;
        g_autofree bool *names = cke_ranges_match(trace, cases[i].typed, &error);
        g_assert_no_error(error);
        g_autoptr(GString) meant = g_string_new(NULL);
        for (uint32_t j = 0; j < trace->range_count; j++) {
            uint32_t name = trace->ranges[j].name;
            if (names[name])
                g_string_append_printf(meant, "%s%s", meant->len ? "|" : "", trace->strings[name]);
        }
        g_assert_cmpstr(meant->str, ==, cases[i].meant);
    }
}

static void test_errors(void)
{
    static const struct {
        const char *ranges;
        const char *typed;
        CkeRangesError code;
        const char *words;
    } cases[] = {
        {"ProfilerStep#1|ProfilerStep#2|Optimizer.step#1", "step", CKE_RANGES_ERROR_AMBIGUOUS,
         "like 'ProfilerStep#1', 'Optimizer.step#1';"},
        {"load|timestep 3|timestep 4", "step", CKE_RANGES_ERROR_NO_MATCH, "like 'timestep 3'"},
        {"step 1|step 2|load", "step 9", CKE_RANGES_ERROR_NO_MATCH, "like 'step 1', 'load'"},
        {"a|b|c|d|e|f|g|h", "step", CKE_RANGES_ERROR_NO_MATCH, "'e', 'f', ..."},
        {"zwölfstep 1|éstep 1", "step", CKE_RANGES_ERROR_NO_MATCH, "éstep 1"},
        {"1|step 1", "", CKE_RANGES_ERROR_NO_MATCH, "'1', 'step 1'"},
        {"two\nlines\xff", "a\nb", CKE_RANGES_ERROR_NO_MATCH, "lines"},
        {"load|step", "...", CKE_RANGES_ERROR_NO_MATCH, "like 'step', 'load'"},
        {"", "step", CKE_RANGES_ERROR_NO_MATCH, "has no ranges"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CkeTrace) trace = trace_with_ranges(cases[i].ranges);
        g_autoptr(GError) error = NULL;
        g_autofree bool *names = cke_ranges_match(trace, cases[i].typed, &error);
        g_assert_null(names);
        g_assert_error(error, CKE_RANGES_ERROR, (int)cases[i].code);
        g_assert_nonnull(strstr(error->message, cases[i].words));
        g_assert_null(strchr(error->message, '\n'));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ranges/matches", test_matches);
    g_test_add_func("/ranges/errors", test_errors);
    return g_test_run();
}

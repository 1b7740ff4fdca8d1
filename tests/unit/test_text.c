#include "report/json.h"
#include "report/text.h"

#include <stdlib.h>

static void assert_new_text(char *got, const char *want)
{
    g_assert_cmpstr(got, ==, want);
    g_free(got);
}

static void test_figures(void)
{
    g_assert_cmpstr(cke_text_duration(0).text, ==, "0 ns");
    g_assert_cmpstr(cke_text_duration(999).text, ==, "999 ns");
    g_assert_cmpstr(cke_text_duration(9996).text, ==, "10.0 us");
    g_assert_cmpstr(cke_text_duration(999600).text, ==, "1.00 ms");
    g_assert_cmpstr(cke_text_duration(-8040000).text, ==, "-8.04 ms");
    g_assert_cmpstr(cke_text_duration(INT64_MAX).text, ==, "9223372037 s");
    g_assert_cmpstr(cke_text_duration_typeset(12500).text, ==, "12.5 µs");
    g_assert_cmpstr(cke_text_bytes(3 << 19).text, ==, "1.50 MiB");
    g_assert_cmpstr(cke_text_percent(0, 0).text, ==, "0%");
    g_assert_cmpstr(cke_text_percent(1, 1000000).text, ==, "<0.1%");
    g_assert_cmpstr(cke_text_percent(999999, 1000000).text, ==, ">99.9%");
    g_assert_cmpstr(cke_text_percent(7, 7).text, ==, "100%");
    g_assert_cmpstr(cke_text_percent(1, 3).text, ==, "33.3%");
}

static void test_parse_duration(void)
{
    static const struct {
        const char *text;
        int64_t ns;
    } good[] = {{"0", 0},
                {"1.5ms", 1500000},
                {".25 s", 250000000},
                {"2\u00b5s", 2000},
                {"2\u03bcs", 2000},
                {"1.9ns", 1},
                {"0.1min", 6000000000},
                {"0.29ms", 290000},
                {"1700000000.123456789s", 1700000000123456789}};
    static const char *const bad[] = {
        "",    "ms",     "15",   "-1ms", "1e3ms",        "1,5ms",
        ".ms", "1.2.3s", "1msx", "nan",  "99999999999s", "99999999999999999999999ns"};
    int64_t ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        g_assert_true(cke_text_parse_duration(good[i].text, &ns));
        g_assert_cmpint(ns, ==, good[i].ns);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(cke_text_parse_duration(bad[i], &ns));
}

static void test_short_names(void)
{
    static const char *const names[][2] = {
        {"spin", "spin"},
        {"spin(long long)", "spin"},
        {"ns::spin", "spin"},
        {"void at::native::reduce<4, F<float> >(int, F<float>)", "reduce"},
        {"void (anonymous namespace)::fill<8>(float*)", "fill"},
        {"void at::(anonymous namespace)::cat(int)", "cat"},
        {"Outer<int>::run(int)", "run"},
        {"void cut<int, Trunc", "cut"},
        {"Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)"},
        {"stream 7 (pid 12)", "stream 7 (pid 12)"},
        {"<unknown>", "<unknown>"},
        {"", ""},
        {"void cutlass::Kernel2<cutlass_80_gemm_tn>(cutlass_80_gemm_tn::Params)",
         "cutlass_80_gemm_tn"},
        {"void cutlass::device_kernel<flash::Forward<a::B, 4> >(P)", "Forward"},
        {"void cutlass::Kernel<", "cutlass::Kernel"},
        {"void cutlass__5x_cudnn::Kernel<cutlass__5x_cudnn::reduction::kernel::Reduce<int> >(P)",
         "Reduce"},
        {"_ZN17cutlass__5x_cudnn6KernelINS_4conv6kernel11ConvolutionINS1_3MmaEEEEEv",
         "Convolution"},
        {"std::enable_if<!(false), void>::type internal::gemvx::kernel<int>(P)", "gemvx::kernel"},
        {"void kernel<4>(float*)", "kernel"},
        {"_ZN5aiter7rmsnormIDF16bLi256EEEvPT_", "rmsnorm"},
        {"_ZN2nsL4spinEl", "spin"},
        {"_Z4spin5Shape", "spin"},
        {"_ZN2ns99cut", "_ZN2ns99cut"},
        {"_Z1\u6838", "_Z1\u6838"},
        {"_Z", "_Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_new_text(cke_text_short_name(names[i][0]), names[i][1]);
    assert_new_text(cke_text_distinct_name("void a::(anonymous namespace)::f<b::c::F<int>>(d::E)"),
                    "f<F<int>>(E)");
    assert_new_text(cke_text_distinct_name("_Z1fIDF16bEvv"), "f (_Z1fIDF16bEvv)");
}

static void test_terminal_text(void)
{
    assert_new_text(cke_text_printable("a\033[2J\a\x7f\xc2\x9b\tb\n\xff"), "a[2J b \uFFFD");
    g_assert_cmpuint(cke_text_width("e\u0301\u6838"), ==, 3);
    assert_new_text(cke_text_fit("\u6838\u6838\u6838\u6838", 6), "\u6838...");
    assert_new_text(cke_text_fit("abcdef", 6), "abcdef");
    assert_new_text(cke_text_fit("abcdef", 2), "..");
    assert_new_text(cke_text_fit_ends("/runs/today/rank-12", 15), "/runs/...ank-12");
    assert_new_text(cke_text_fit_ends("\u6838\u6838\u6838\u6838\u6838\u6838", 9),
                    "\u6838\u6838...\u6838");
    assert_new_text(cke_text_fit_ends("gemm<float>(float*)", 9), "gemm<f...");
    assert_new_text(cke_text_fit_ends("abcdef", 2), "..");

    GString *out = g_string_new(NULL);
    cke_text_append_wrapped(out, "Why: ", "one two three unbreakable-word", 12);
    assert_new_text(g_string_free(out, false), "Why: one two\n     three\n     unbreakable-word\n");
}

static void test_csv(void)
{
    static const char *const cells[][2] = {
        {"f<a, \"b\">", "\"f<a, \"\"b\"\">\""},
        {"=1+1", "\"'=1+1\""},
        {" @x", "\"' @x\""},
        {"\033-2", "\"'-2\""},
        {"\t+x", "\"'\t+x\""},
        {"a\nb\xff", "\"a\nb\uFFFD\""},
        {"", "\"\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        GString *out = g_string_new(NULL);
        cke_text_append_csv(out, cells[i][0]);
        assert_new_text(g_string_free(out, false), cells[i][1]);
    }
}

static void test_json(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    g_autoptr(CkeJson) json = cke_json_new(stream, false);
    cke_json_begin_object(json, NULL);
    cke_json_string(json, "\xff", "\"\\\033\x7f\xc2\x9bµ");
    cke_json_integer(json, "big", INT64_MAX);
    cke_json_decimal(json, "half", 0.5, 2);
    cke_json_decimal(json, "endless", G_MAXDOUBLE * 2, 2);
    cke_json_end_object(json);
    g_assert_cmpint(fclose(stream), ==, 0);
    g_assert_cmpstr(text, ==,
                    "{\"\uFFFD\":\"\\\"\\\\\\u001B\\u007f\\u009bµ\",\"big\":9223372036854775807,"
                    "\"half\":0.50,\"endless\":null}");
    free(text);
}

static void test_cut_names_stay_apart(void)
{
    static const char *const names[] = {
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_execute",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize256x128x64_execute",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_nt_n_tilesize128x128x64_execute",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_nt_n_tilesize256x128x64_execute",
        "sm90_xmma_gemm_bf16bf16_bf16f32_f32_nt_n_tilesize256x128x64_execute_split",
        "ééééééééééééééééééééééééééééééééééééééééééé",
        "éééééééééééééééééééééééééééééééèééééééééééé",
        "short",
    };
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char *cut = cke_text_fit_among(names[i], names, G_N_ELEMENTS(names), 28);
        g_assert_true(g_utf8_validate(cut, -1, NULL));
        g_assert_cmpuint(cke_text_width(cut), <=, 36);
        g_assert_true(g_hash_table_add(seen, cut));
    }
    g_assert_true(g_hash_table_contains(seen, "short"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/figures", test_figures);
    g_test_add_func("/text/parse-duration", test_parse_duration);
    g_test_add_func("/text/short-names", test_short_names);
    g_test_add_func("/text/terminal", test_terminal_text);
    g_test_add_func("/text/csv", test_csv);
    g_test_add_func("/text/json", test_json);
    g_test_add_func("/text/cut-names-stay-apart", test_cut_names_stay_apart);
    return g_test_run();
}

#include "schema/import/decimal.h"

#include <glib.h>
#include <string.h>

static void test_microseconds(void)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"0", 0},
        {"-1.5", -1500},
        {"1712867402348289.001", INT64_C(1712867402348289001)},
        {"9223372036854775.807", INT64_MAX},
        {"0.0004999", 0},
        {"0.0005", 1},
        {"2.2399999999999998", 2240},
        {"1.5e3", 1500000},
        {"15E-4", 2},
        {"9e-5", 0},
        {"0e99999999999999999999", 0},
        {"1e-99999999999999999999", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t ns = -1;
        g_assert_true(cke_decimal_parse(cases[i].text, strlen(cases[i].text), 3, &ns));
        g_assert_cmpint(ns, ==, cases[i].ns);
    }
}

static void test_refusals(void)
{
    static const char *const texts[] = {
        "", "-", "1,5", "0x10", "1e", "1e+", "1 ", ".5", "1e16", "NaN", "9223372036854775.8075"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        int64_t ns = 0;
        g_assert_false(cke_decimal_parse(texts[i], strlen(texts[i]), 3, &ns));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decimal/microseconds", test_microseconds);
    g_test_add_func("/decimal/refusals", test_refusals);
    return g_test_run();
}

/* A parameter counts as a read only where no macro or condition could make it anything else. */
#include "collector/opencl/accesses/parameters.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *modes; /* of the kernel `k`: read, write or unknown */
    const char *source;
    const char *options;
} cases[] = {
    {"rrww?", "kernel void k(const global T *a, __global T const *restrict b, global T *const c,"
              " global T *d, const int n) {}"},
    {"rrww?", "kernel void k(__constant int *a, __read_only image2d_t b, write_only image2d_t c,"
              " read_write image2d_t d, image2d_t e) {}"},
    {"w", "kernel void k(global /* const */ int *a) {} // k(const int *a)"},
    {"w", "kernel void k(__attribute__((const, aligned(2 * 4))) global int *a) {}"},
    {"w", "kernel void k(const global int *global *a) {}"},
    {"r", "kernel void kk(global int *a) {} kernel void k(const global int *a) {}"},
    {"?", "#define K(name) kernel void name(const global int *a) {}\nK(k)"},
    {"?", "typedef global int *P; kernel void k(const P a) {}"},
    {"w", "#define const\nkernel void k(global const int *a) {}"},
    {"w", "kernel void k(global const int *a) {}", "-D const="},
    {"rw", "#define T float\nkernel void k(global const T *a, global T *b) {}"},
    {"wr", "#if A\nkernel void k(constant int *a, constant int *b)\n#else\n"
           "kernel void k(global int *a, constant int *b)\n#endif\n{}"},
    {"r??", "kernel void k(constant int *a,\n#if A\nconstant int *b,\n#endif\nglobal int *c) {}"},
    {"r???", "#define MORE global int *x,\nkernel void k(constant int *a, MORE constant int *b,"
             " constant int *c) {}"},
    {"r??", "kernel void k(constant int *a, MORE constant int *b) {}", "-DMORE=int*x,"},
    {"??", "#include \"more.h\"\nkernel void k(MORE constant int *b) {}"},
    {"??", "kernel void k(constant int *a"},
};

static void test_cases(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t count = strlen(cases[i].modes);
        uint8_t modes[8];
        char found[9] = "";
        cke_parameters_read(cases[i].source, cases[i].options ? cases[i].options : "", "k", modes,
                            count);
        for (size_t j = 0; j < count; j++)
            found[j] = "r?w"[modes[j]];
        g_test_message("%s", cases[i].source);
        g_assert_cmpstr(found, ==, cases[i].modes);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/opencl-parameters/cases", test_cases);
    return g_test_run();
}

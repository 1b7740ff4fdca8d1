#include "collector/cuda/signature.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

/* A letter for each CkeParameterKind. */
static void check(const char *mangled, const char *expected)
{
    uint8_t kinds[16] = {0};
    char letters[16] = "";
    cke_cuda_signature_read(mangled, kinds, strlen(expected));
    for (size_t i = 0; expected[i]; i++)
        letters[i] = "?cpi"[kinds[i]];
    g_assert_cmpstr(letters, ==, expected);
}

static void test_kinds(void)
{
    /* k(const float *, float *, int, const volatile int *, float **, const float *const *) */
    check("_Z1kPKfPfiPVKiPS1_PKS0_", "cp?cii");
    /* k(Pair<const float *, int>, const Pair<float *, int> *, void (*)(const int *, int)) */
    check("_Z1k4PairIPKfiEPKS_IPfiEPFvPKiiE", "?c?");
    /* void (anonymous namespace)::k<float>(const float *, float *) */
    check("_ZN12_GLOBAL__N_11kIfEEvPKT_PS1_", "cp");
    /* void k<main::{lambda(const int *, int)#1}>(main::{lambda(const int *, int)#1}, const int *)
     */
    check("_Z1kIZ4mainEUlPKiiE_EvT_S1_", "?c");
}

static void test_nothing_is_guessed(void)
{
    check("plain_c", "??");
    check("_Zbroken", "?");
    check("_Z1kPKfS0_", "?");
    check("_Z1kPKfS0_", "???");
}

static void *on_small_stack(void *unused)
{
    check("_Z1kPKf", "?");
    return unused;
}

static void test_spares_a_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    g_assert_cmpint(pthread_create(&thread, &attributes, on_small_stack, NULL), ==, 0);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/signature/kinds", test_kinds);
    g_test_add_func("/signature/nothing-is-guessed", test_nothing_is_guessed);
    g_test_add_func("/signature/spares-a-small-stack", test_spares_a_small_stack);
    return g_test_run();
}

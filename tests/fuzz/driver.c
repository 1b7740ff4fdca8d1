/* Runs a libFuzzer-style target on its seeds and on seeded mutations of them, with any compiler.
 *
 *   fuzz_NAME SEED-FOLDER [RUNS [SEED]]
 *
 * A run is repeatable, so a failure is found again by the same command. */
#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target whose input is not stable enough to keep in files defines this, and adds GBytes. */
__attribute__((weak)) void cke_fuzz_add_seeds(GPtrArray *seeds);

static guint below(GRand *random, guint limit)
{
    return (guint)g_rand_int_range(random, 0, (gint32)limit);
}

static void mutate(GRand *random, GByteArray *input)
{
    static const guint8 edges[] = {0, 1, 0x7f, 0x80, 0xff, '"', '-', '9', '[', '{', '\\', '\n'};
    guint at = below(random, input->len);
    guint length = 1 + below(random, MIN(input->len - at, 64));
    switch (below(random, 8)) {
    case 0:
        g_byte_array_remove_range(input, at, length);
        break;
    case 1: {
        guint8 piece[64];
        memcpy(piece, input->data + at, length);
        g_array_insert_vals((GArray *)input, below(random, input->len), piece, length);
        break;
    }
    case 2:
        memmove(input->data + below(random, input->len - length + 1), input->data + at, length);
        break;
    case 3:
        memset(input->data + at, edges[below(random, sizeof edges)], MIN(length, 8));
        break;
    case 4:
        input->data[at] = edges[below(random, sizeof edges)];
        break;
    case 5:
        if (below(random, 4) == 0)
            g_byte_array_set_size(input, at);
        break;
    default:
        input->data[at] ^= 1U << below(random, 8);
    }
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static void read_seeds(const char *folder, GPtrArray *seeds)
{
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; directory && (name = g_dir_read_name(directory));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_names);
    for (guint i = 0; i < paths->len; i++) {
        char *contents = NULL;
        gsize size = 0;
        if (!g_file_get_contents(paths->pdata[i], &contents, &size, NULL))
            g_error("cannot read %s", (char *)paths->pdata[i]);
        g_ptr_array_add(seeds, g_bytes_new_take(contents, size));
    }
}

int main(int argc, char **argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (argc > 1)
        read_seeds(argv[1], seeds);
    if (cke_fuzz_add_seeds)
        cke_fuzz_add_seeds(seeds);
    if (seeds->len == 0) {
        fprintf(stderr, "no seeds; usage: %s SEED-FOLDER [RUNS [SEED]]\n", argv[0]);
        return 2;
    }
    guint64 runs = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 2000;
    g_autoptr(GRand) random =
        g_rand_new_with_seed(argc > 3 ? (guint32)g_ascii_strtoull(argv[3], NULL, 10) : 1);

    for (guint64 run = 0; run < seeds->len + runs; run++) {
        g_autoptr(GByteArray) input =
            g_bytes_unref_to_array(g_bytes_ref(seeds->pdata[run % seeds->len]));
        for (guint left = run < seeds->len ? 0 : 1 + below(random, 6); left && input->len; left--)
            mutate(random, input);
        /* An exact copy, so that AddressSanitizer sees a read past the end. */
        g_autofree uint8_t *exact = g_memdup2(input->data, input->len);
        LLVMFuzzerTestOneInput(exact ? exact : (const uint8_t *)"", input->len);
    }
    printf("%u seeds and %" G_GUINT64_FORMAT " mutations ran\n", seeds->len, runs);
    return 0;
}

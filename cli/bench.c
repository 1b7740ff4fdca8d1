#include "cli/bench.h"

#include "cli/companion.h"
#include <glib/gstdio.h>
#include <signal.h>

enum {
    DEFAULT_LIMIT_SECONDS = 60
};

static bool parse(const CkeUsage *usage, const GOptionEntry *shared, size_t shared_count, int argc,
                  char **argv, int *status)
{
    g_autoptr(GArray) entries = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    for (const GOptionEntry *entry = usage->entries; entry && entry->long_name; entry++)
        g_array_append_vals(entries, entry, 1);
    g_array_append_vals(entries, shared, shared_count);
    CkeUsage whole = *usage;
    whole.entries = (const GOptionEntry *)entries->data;
    g_auto(GStrv) operands = cke_options_parse(&whole, argc, argv, status);
    return operands != NULL;
}

bool cke_bench_open(CkeBench *bench, CkeUsage usage, int argc, char **argv, int *status)
{
    g_autofree char *api = NULL;
    g_autofree char *format = NULL;
    int limit_seconds = DEFAULT_LIMIT_SECONDS;
    const GOptionEntry shared[] = {
        {"api", 0, 0, G_OPTION_ARG_FILENAME, &api, "Look at one API only", "cuda|opencl"},
        {"cupti", 0, 0, G_OPTION_ARG_FILENAME, &bench->cupti, "Use this libcupti.so", "PATH"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "Default: text", "text|json"},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &limit_seconds,
         "Give up on a device after this long (default: 60)", "SECONDS"},
    };
    if (!parse(&usage, shared, G_N_ELEMENTS(shared), argc, argv, status))
        return false;
    *status = CKE_EXIT_BAD_INPUT;
    int chosen = cke_options_choose("--format", format, "text|json");
    if (chosen < 0 || cke_options_choose("--api", api, "cuda|opencl") < 0)
        return false;
    if (limit_seconds < 1) {
        cke_say("--timeout takes a number of seconds from 1 on, not %d", limit_seconds);
        return false;
    }
    g_autoptr(GError) error = NULL;
    bench->scratch = g_dir_make_tmp("ckeprof-XXXXXX", &error);
    if (!bench->scratch) {
        cke_say("%s; set TMPDIR to a folder that you can write to", error->message);
        return false;
    }
    bench->scratch_trace = g_build_filename(bench->scratch, "trials.ckeprof", NULL);
    bench->as_json = chosen == 1;
    bench->folder = cke_path_beside_program(CKE_RUNNER_FOLDER);
    bench->runner = (CkeRunner){bench->folder, bench->cupti, (unsigned)limit_seconds, 0};
    bench->inventory = cke_inventory_take(&bench->runner, api);
    return true;
}

void cke_bench_clear(CkeBench *bench)
{
    if (bench->scratch) {
        g_remove(bench->scratch_trace);
        g_rmdir(bench->scratch);
    }
    g_clear_pointer(&bench->inventory, cke_inventory_free);
    g_free(bench->scratch_trace);
    g_free(bench->scratch);
    g_free(bench->folder);
    g_free(bench->cupti);
    if (bench->runner.interrupted_by)
        raise(bench->runner.interrupted_by);
}

#include "analysis/ranks/summary.h"
#include "cli/output.h"
#include "report/options.h"
#include "report/ranks/reading.h"
#include "report/ranks/report.h"
#include "report/ranks/wording.h"
#include "schema/folder.h"

#include <zlib.h>

enum {
    RANKS_IN_TEXT = 16,
};

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
} Format;

static int refuse(const CkeJob *job)
{
    g_autofree char *why = cke_job_word_misfit(job);
    return cke_fail("%s", why);
}

static int summarise(char **paths, const char *step, const char *path, bool replace)
{
    g_auto(CkeDraft) output = {0};
    if (!cke_output_begin(&output, path, paths, replace))
        return CKE_EXIT_BAD_INPUT;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ranks = cke_ranks_read(paths, step, &error);
    if (!ranks)
        return cke_fail("%s", error->message);
    g_autoptr(GBytes) bytes = cke_summary_pack(ranks);
    /* Found now, a misfit can be mended while the traces are at hand. But what ties one host's
     * ranks together may be on another. */
    g_autoptr(CkeJob) job = ranks->len > 0 ? cke_job_new(g_steal_pointer(&ranks), 0) : NULL;
    if (job && job->misfit && job->misfit != CKE_MISFIT_NOT_TOGETHER)
        return refuse(job);
    /* Kernels' names are long, and much alike. */
    size_t size = g_bytes_get_size(bytes);
    gzFile stream = gzopen(output.draft, "wbe");
    bool written = stream && gzfwrite(g_bytes_get_data(bytes, NULL), 1, size, stream) == size;
    written = stream && gzclose(stream) == Z_OK && written;
    written = written ? cke_output_commit(&output) : cke_output_fail(path);
    return written ? CKE_EXIT_OK : CKE_EXIT_BAD_INPUT;
}

static int compare(char **paths, const char *step, Format format, size_t top, bool lists)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ranks = cke_ranks_read(paths, step, &error);
    if (!ranks)
        return cke_fail("%s", error->message);
    if (ranks->len == 0)
        return cke_fail("there is no rank to compare; name traces that hold GPU work");
    g_autoptr(CkeJob) job = cke_job_new(g_steal_pointer(&ranks), lists ? CKE_KEEP_MATCHES : 0);
    if (job->misfit)
        return refuse(job);
    if (format == FORMAT_JSON)
        cke_job_write_json(job, stdout);
    else if (format == FORMAT_CSV)
        cke_job_write_csv(job, stdout);
    else
        cke_job_print(job, top, stdout, cke_terminal_of(stdout));
    return CKE_EXIT_OK;
}

int cke_command_ranks(int argc, char **argv)
{
    static const char formats[] = "text|json|csv";
    g_auto(CkeFilter) filter = {0};
    g_autofree char *format = NULL;
    g_autofree char *top = NULL;
    g_autofree char *output = NULL;
    gboolean lists = FALSE;
    gboolean summary = FALSE;
    gboolean force = FALSE;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"format", 0, 0, text, &format, "The default is text", formats},
        {"top", 0, 0, text, &top, "List N ranks in text, or all with 0. The default is 16", "N"},
        {"collectives", 0, 0, G_OPTION_ARG_NONE, &lists,
         "Also list each matched collective; in CSV, only those", NULL},
        cke_filter_step_option(&filter),
        {"summary", 0, 0, G_OPTION_ARG_NONE, &summary,
         "Reduce the traces to a small file, which `ranks` reads in their place", NULL},
        {"output", 'o', 0, text, &output, "The summary to write", "FILE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Replace it if it exists", NULL},
        {0},
    };
    const CkeUsage usage = {
        .synopsis = "TRACE|FOLDER... [OPTION...]",
        .description = "Matches the collectives of a job's ranks, and says which rank made the\n"
                       "others wait, why, and what a step would take without it. The files may be\n"
                       "of any format that ckeprof reads, and from any hosts.\n\n"
                       "Example: ckeprof ranks profiles/",
        .entries = entries,
        .min_operands = 1,
        .max_operands = CKE_ANY_NUMBER,
    };
    g_auto(GStrv) operands = cke_options_parse(&usage, argc, argv);
    Format chosen = (Format)cke_options_choose("--format", format, formats);
    size_t rows = (size_t)cke_options_count("--top", top, RANKS_IN_TEXT);
    if (summary ? !output || !*output || g_str_equal(output, "-") : output != NULL)
        cke_options_reject("--summary and -o FILE go together, as in --summary -o rank-0.summary");
    if (summary && (format || top || lists))
        cke_options_reject(
            "--summary prints no report; leave out --format, --top and --collectives");
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) paths = summary ? cke_folders_expand(operands, &error)
                                  : cke_folders_expand_with_summaries(operands, &error);
    if (!paths)
        return cke_fail("%s", error->message);
    return summary ? summarise(paths, filter.step, output, force)
                   : compare(paths, filter.step, chosen, rows, lists);
}

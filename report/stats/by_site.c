#include "report/stats/by_site.h"

#include "analysis/explain/facts/find.h"
#include "analysis/stats/by_site.h"
#include "report/frames.h"

enum {
    FIRST_FORMAT_WITH_STACKS = 3,
};

static int64_t unless_zero(uint32_t line)
{
    return line ? line : CKE_UNKNOWN;
}

/* clang-format off */
#define COLUMNS(COLUMN) \
    COLUMN("site", "site", TEXT, 0, site) \
    COLUMN("file", NULL, TEXT, 0, frame ? cke_unless_empty(trace->strings[frame->file]) : NULL) \
    COLUMN("line", NULL, INTEGER, 0, unless_zero(frame ? frame->line : 0)) \
    COLUMN("function", NULL, TEXT, 0, \
           frame ? cke_unless_empty(trace->strings[frame->function]) : NULL) \
    COLUMN("first_line", NULL, INTEGER, 0, unless_zero(frame ? frame->first_line : 0)) \
    COLUMN("context", NULL, TEXT, 0, \
           frame ? cke_unless_empty(cke_frame_context(trace, frame)) : NULL) \
    COLUMN("calls", "calls", INTEGER, 1, row->calls) \
    COLUMN("host_ns", "in calls", DURATION, 0, row->host_ns) \
    COLUMN("waited_ns", "waited", DURATION, 0, row->waited_ns) \
    COLUMN("kernels", "kernels", INTEGER, 2, row->kernels) \
    COLUMN("kernel_sum_ns", "kernel time", DURATION, 0, row->kernel_sum_ns) \
    COLUMN("transfers", "transfers", INTEGER, 4, row->transfers) \
    COLUMN("transfer_sum_ns", "transfer time", DURATION, 3, row->transfer_sum_ns)
/* clang-format on */

CkeTable *cke_stats_by_site(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    CkeTable *table = CKE_TABLE_NEW(COLUMNS, 0);
    if (trace->stack_count == 0)
        return table;
    g_autoptr(CkeFacts) facts = cke_facts_find(trace, (CkeProgress){0});
    g_autoptr(GArray) rows = cke_site_stats_measure(selection, facts);
    for (guint i = 0; i < rows->len; i++) {
        const CkeSiteStats *row = &g_array_index(rows, CkeSiteStats, i);
        const CkeFrame *frame = row->site == CKE_NONE ? NULL : &trace->frames[row->site];
        g_autofree char *site = frame ? cke_frame_text(trace, row->site) : g_strdup("(no site)");
        CKE_TABLE_ADD(table, COLUMNS);
    }
    return table;
}

typedef struct {
    const char *word;
    const char *sentence;
} Reason;

/* The first that holds is one that recording again would not remove by itself. */
static Reason reason_of(const CkeTrace *trace)
{
    if (trace->stack_count > 0)
        return (Reason){NULL, NULL};
    bool is_imported = cke_trace_is_imported(trace);
    bool is_pytorch = g_strcmp0(cke_trace_meta(trace, "source"), "pytorch") == 0;
    if (is_imported && !is_pytorch)
        return (Reason){"profiler", "ckeprof reads no stacks from this profiler's files. `--by "
                                    "range` gives the NVTX ranges."};
    if (g_strcmp0(cke_trace_meta(trace, "mode"), "light") == 0)
        return (Reason){"light", "--light takes no stacks; record the program again without it."};
    if (trace->format < FIRST_FORMAT_WITH_STACKS)
        return (Reason){"old-trace", "An older ckeprof wrote this trace, without stacks; record or "
                                     "import it again."};
    if (is_pytorch)
        return (Reason){"profile", "The profile has no operator or function around its calls; "
                                   "profile again with ProfilerActivity.CPU and with_stack=True."};
    return (Reason){"not-taken",
                    "No stacks were taken; record the program again without --no-stacks."};
}

const char *cke_sites_why_none(const CkeTrace *trace)
{
    return reason_of(trace).sentence;
}

void cke_sites_write_json(const CkeSelection *selection, CkeJson *json)
{
    cke_json_string(json, "no_stacks", reason_of(selection->trace).word);
}

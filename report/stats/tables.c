#include "report/stats/tables.h"

#include "report/stats/by_group.h"
#include "report/stats/by_pair.h"
#include "report/stats/by_shape.h"
#include "report/stats/by_site.h"
#include "report/stats/by_sm.h"

static const char no_kernels[] = "No kernel ran, only transfers.";

const CkeStatsTable cke_stats_tables[] = {
    {.name = "device", .build = cke_stats_by_device},
    {.name = "queue", .parts = CKE_LOAD_HOST, .build = cke_stats_by_queue},
    {.name = "kernel",
     .parts = CKE_LOAD_HOST,
     .build = cke_stats_by_kernel,
     .when_empty = no_kernels,
     .append_text = cke_payoff_append_text,
     .write_json = cke_payoff_write_json,
     .ranked = true},
    {.name = "shape", .build = cke_stats_by_shape, .when_empty = no_kernels, .ranked = true},
    {.name = "pair",
     .build = cke_stats_by_pair,
     .when_empty = "No two kernels ran at the same time; `ckeprof explain` says why.",
     .ranked = true},
    {.name = "range",
     .parts = CKE_LOAD_HOST,
     .build = cke_stats_by_range,
     .when_empty =
         "Nothing was launched inside an NVTX range. Mark parts of the program with "
         "nvtxRangePush() or torch.cuda.nvtx.range(), and record it again without --light.",
     .ranked = true},
    {.name = "step", .parts = CKE_LOAD_HOST, .build = cke_stats_by_step},
    {.name = "capture",
     .build = cke_stats_by_capture,
     .when_empty = "The trace has no captures; `ckeprof --capture-range` records them."},
    {.name = "site",
     .parts = CKE_LOAD_HOST,
     .build = cke_stats_by_site,
     .lacks = cke_sites_why_none,
     .write_json = cke_sites_write_json,
     .ranked = true},
    {.name = "sm",
     .parts = CKE_LOAD_BLOCKS,
     .build = cke_stats_by_sm,
     .when_empty = "No blocks were measured; record the program with `ckeprof --sm`.",
     .append_text = cke_sm_report_append_text,
     .write_json = cke_sm_report_write_json},
    {0},
};

const char *cke_stats_why_empty(const CkeStatsTable *by, const CkeTrace *trace)
{
    return by->lacks ? by->lacks(trace) : by->when_empty;
}

#include "analysis/stats/groups.h"

GArray *cke_capture_stats_measure(const CkeSelection *selection, uint32_t device)
{
    const CkeTrace *trace = selection->trace;
    GArray *rows = g_array_new(false, false, sizeof(CkeCaptureStats));
    g_autofree CkeTally *tallies = g_new0(CkeTally, trace->capture_count);
    g_auto(CkeSweep) sweep = cke_sweep_begin(selection, device);
    for (CkeEdge edge; trace->capture_count > 0 && cke_sweep_next(&sweep, &edge);)
        cke_tally_add(&tallies[cke_capture_of(trace, &trace->operations[edge.operation])], trace,
                      &edge);
    for (uint32_t i = 0; i < trace->capture_count; i++) {
        if (!cke_tally_is_empty(&tallies[i]))
            g_array_append_vals(rows, &(CkeCaptureStats){i, tallies[i]}, 1);
    }
    return rows;
}

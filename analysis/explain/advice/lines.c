#include "analysis/explain/advice/lines.h"

#include "analysis/explain/thresholds.h"
#include "analysis/times.h"
#include "schema/sort.h"

/* How far before a launch its queue's wait is looked for. */
#define MOST_SYNCS 4096

void cke_lines_show_wait(const CkeTrace *trace, CkeSite *site)
{
    if (site->cause != CKE_CAUSE_EVENT_WAIT || site->call == CKE_NONE || site->stack)
        return;
    uint32_t end = cke_sort_count_up_to(trace->syncs, trace->sync_count, sizeof(CkeSync),
                                        offsetof(CkeSync, call), site->call);
    for (uint32_t i = end; i-- > end - MIN(end, MOST_SYNCS);) {
        const CkeSync *sync = &trace->syncs[i];
        if (sync->kind == CKE_SYNC_WAIT_LIST && sync->call == site->call)
            return;
        if ((sync->kind == CKE_SYNC_QUEUE_WAIT || sync->kind == CKE_SYNC_BARRIER) &&
            sync->queue == site->queue) {
            if (cke_call_site(trace, sync->call) != CKE_NONE)
                site->call = sync->call;
            return;
        }
    }
}

static bool is_fixed_at_caller(CkeCause cause)
{
    return cause == CKE_CAUSE_LAUNCH_BOUND || cause == CKE_CAUSE_SAME_QUEUE ||
           cause == CKE_CAUSE_GRAPH_ORDER;
}

bool cke_lines_find_caller(const CkeTrace *trace, const GArray *sites, CkeSite *caller)
{
    const CkeSite *top = sites->len ? &g_array_index(sites, CkeSite, 0) : NULL;
    if (!top || !is_fixed_at_caller(top->cause))
        return false;
    /* By site. A recursion has a line many times in one stack, and it counts once. */
    g_autofree CkeSite *through = g_new0(CkeSite, trace->frame_count);
    g_autofree guint *last_seen = g_new0(guint, trace->frame_count);
    double all_ns = 0;
    for (guint i = 0; i < sites->len; i++) {
        const CkeSite *site = &g_array_index(sites, CkeSite, i);
        all_ns += (double)site->ns;
        for (uint32_t stack = cke_site_stack(trace, site); stack;
             stack = trace->stacks[stack].caller) {
            uint32_t line = trace->stacks[stack].site;
            if (line == CKE_NONE || last_seen[line] == i + 1)
                continue;
            last_seen[line] = i + 1;
            through[line].count += site->count;
            through[line].ns = cke_saturating_add(through[line].ns, site->ns);
        }
    }
    for (uint32_t stack = cke_site_stack(trace, top); stack; stack = trace->stacks[stack].caller) {
        uint32_t line = trace->stacks[stack].site;
        if (line == CKE_NONE || (double)through[line].ns < all_ns * CKE_LEAST_CALLER_SHARE)
            continue;
        *caller = (CkeSite){top->cause,          top->call,        CKE_NONE,
                            through[line].count, through[line].ns, .predicted_ns = CKE_UNKNOWN,
                            .stack = stack};
        /* Further out there is often only a loop that runs any step. */
        uint32_t innermost = cke_site_frame(trace, top);
        return line != innermost && trace->frames[line].file == trace->frames[innermost].file;
    }
    return false;
}

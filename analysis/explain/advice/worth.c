#include "analysis/explain/advice/worth.h"

#include "analysis/explain/advice/lines.h"
#include "analysis/explain/advice/sites.h"

/* Each costs a replay, so only those with most time are tried. */
#define MOST_TRIED_SITES 12

/* No gain includes what is unexplained. */
double cke_worth_gain(const CkeStudy *study, CkeFix fix, CkeOutlook outlook, double closing_gain)
{
    double gain = 1 - cke_what_if_left(study->what_if, fix, outlook) + closing_gain;
    /* With a second set of buffers, at most two steps are under way. */
    if (fix.across_steps && outlook != CKE_OUTLOOK_BEST) {
        fix.across_steps = false;
        gain = MIN(gain, 1 - cke_what_if_left(study->what_if, fix, outlook) / 2);
    }
    return isnan(gain) ? 0 : MIN(gain, 1 - cke_study_line_share(study, CKE_CAUSE_UNEXPLAINED));
}

int64_t cke_worth_step_after(const CkeStudy *study, double gain)
{
    int64_t step_ns = cke_study_per_step(study, study->steps->steady_ns);
    return step_ns - MIN(cke_saturating_round((double)step_ns * MAX(gain, 0)), step_ns);
}

/* With the site's cause fixed only there, and the finding's other causes everywhere. */
static int64_t predict(const CkeStudy *study, const CkeFinding *finding, const CkeSite *site,
                       double closing_gain)
{
    CkeFix fix = {CKE_CAUSE_BIT(finding->cause) | finding->with, finding->across_steps,
                  CKE_CAUSE_BIT(site->cause), cke_site_frame(study->facts->trace, site)};
    int64_t closing_elsewhere_ns =
        MAX(study->ledger->closing_ns[site->cause] - study->closing_ns[fix.site], 0);
    closing_gain = MAX(closing_gain - cke_study_share(study, closing_elsewhere_ns), 0);
    double gain = cke_worth_gain(study, fix, CKE_OUTLOOK_ESTIMATE, closing_gain);
    /* A gain within the replay's noise must not decide the order. */
    return MAX(cke_worth_step_after(study, gain < CKE_LEAST_SITE_GAIN ? 0 : gain),
               finding->predicted_ns);
}

static int most_worth_first(const void *first, const void *second)
{
    const CkeSite *one = first;
    const CkeSite *other = second;
    return (one->predicted_ns > other->predicted_ns) - (one->predicted_ns < other->predicted_ns);
}

/* The few calls that have a line must not take the blame for the many that have none. */
static bool is_mostly_unplaced(const CkeTrace *trace, const GArray *sites)
{
    double ns[2] = {0};
    for (guint i = 0; i < sites->len; i++) {
        const CkeSite *site = &g_array_index(sites, CkeSite, i);
        ns[cke_site_frame(trace, site) == CKE_NONE] += (double)site->ns;
    }
    return ns[true] > ns[false] * CKE_DOMINANCE;
}

/* A line further out that stands for several: the one that calls the branch to move, if the buffers
 * show one. */
static bool find_leading_site(const CkeTrace *trace, const CkeFinding *finding, const GArray *all,
                              CkeSite *site)
{
    const CkeBranch *branch = finding->data.branches;
    if (finding->data.branch_count != 1 ||
        branch->site == cke_site_that_placed(trace, branch->first))
        return cke_lines_find_caller(trace, all, site);
    *site = (CkeSite){finding->cause,
                      trace->operations[branch->first].call,
                      CKE_NONE,
                      finding->victims.operations,
                      finding->victims.waited_ns,
                      .predicted_ns = CKE_UNKNOWN,
                      .stack = branch->stack};
    return true;
}

/* A helper that waits may be needed at some of its callers, and needless at others. Callers that
 * come only in some steps, as a warm-up loop does, say nothing of that. */
static void rank_callers(const CkeStudy *study, CkeFinding *finding)
{
    const CkeTrace *trace = study->facts->trace;
    g_autoptr(GArray) all =
        cke_sites_find_callers(study, finding, cke_site_frame(trace, finding->sites));
    g_autoptr(GArray) regular = g_array_new(FALSE, FALSE, sizeof(CkeSite));
    for (guint i = 0; i < all->len && regular->len < MOST_TRIED_SITES; i++) {
        const CkeSite *caller = &g_array_index(all, CkeSite, i);
        if (cke_site_frame(trace, caller) != CKE_NONE && caller->count + 1 >= study->steps->count)
            g_array_append_vals(regular, caller, 1);
    }
    if (regular->len < 2)
        return;
    CkeSite *callers = (CkeSite *)regular->data;
    for (guint i = 0; i < regular->len; i++)
        callers[i].predicted_ns = predict(study, finding, &callers[i], 0);
    g_array_sort(regular, most_worth_first);
    for (guint i = 0; i < MIN(regular->len, CKE_FINDING_MOST_SITES) &&
                      callers[i].predicted_ns < cke_worth_step_after(study, 0);
         i++)
        finding->callers[finding->caller_count++] = callers[i];
}

void cke_worth_rank_sites(const CkeStudy *study, CkeFinding *finding, double closing_gain)
{
    const CkeTrace *trace = study->facts->trace;
    if (!trace->stack_count)
        return;
    g_autoptr(GArray) all = cke_sites_find(study, finding);
    if (is_mostly_unplaced(trace, all))
        return;
    g_autoptr(GArray) tried = g_array_new(FALSE, FALSE, sizeof(CkeSite));
    bool gains = finding->predicted_ns != CKE_UNKNOWN &&
                 finding->predicted_ns < cke_worth_step_after(study, 0);
    for (guint i = 0; i < all->len; i++) {
        CkeSite site = g_array_index(all, CkeSite, i);
        /* The wait that ends a step stays, unless the prediction counts on its going. */
        bool stays = site.closing && closing_gain == 0 && !finding->across_steps;
        if (stays || cke_site_frame(trace, &site) == CKE_NONE ||
            finding->all_sites++ >= MOST_TRIED_SITES)
            continue;
        if (gains)
            site.predicted_ns = predict(study, finding, &site, closing_gain);
        cke_lines_show_wait(trace, &site);
        g_array_append_val(tried, site);
    }
    g_array_sort(tried, most_worth_first);
    CkeSite caller;
    if (gains && !finding->with && find_leading_site(trace, finding, all, &caller)) {
        for (guint i = tried->len; i-- > 0;) {
            if (cke_site_frame(trace, &g_array_index(tried, CkeSite, i)) ==
                cke_site_frame(trace, &caller)) {
                g_array_remove_index(tried, i);
                finding->all_sites--;
            }
        }
        g_array_prepend_val(tried, caller);
        finding->all_sites++;
    }
    finding->site_count = MIN(tried->len, CKE_FINDING_MOST_SITES);
    for (uint32_t i = 0; i < finding->site_count; i++)
        finding->sites[i] = g_array_index(tried, CkeSite, i);
    if (gains && finding->site_count && finding->sites->holds && !finding->with)
        rank_callers(study, finding);
}

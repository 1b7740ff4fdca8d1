/* The whole policy of what is shown. docs/causes.md says it in the user's words. */
#include "analysis/explain/advice/advice.h"

#include "analysis/explain/advice/data.h"
#include "analysis/explain/advice/forms.h"
#include "analysis/explain/advice/victims.h"
#include "analysis/explain/advice/worth.h"

#include <math.h>

enum {
    /* Pairs and triples are tried among this many causes. */
    LEADING_CAUSES = 5,
    MOST_COMBINED = 3,
};

#define BIT(cause) CKE_CAUSE_BIT(CKE_CAUSE_##cause)

/* A set of fixes. Gains are shares of a step. */
typedef struct {
    CkeFix fix;
    double closing_gain; /* the part of `gain` that comes from the waits that end steps */
    double gain;
    double untraced_gain; /* without the tracer's share, which the untraced program never pays */
    double merit;         /* that, less what makes it doubtful; findings rank by it */
} Option;

typedef struct {
    const CkeStudy *study;
    int64_t lost_ns[CKE_CAUSE_COUNT];
    CkeCause leading[CKE_CAUSE_COUNT]; /* those that can be fixed, by the time lost to them */
    uint32_t leading_count;
    GHashTable *options; /* by their causes */
    GArray *findings;
    CkeCauses covered; /* by the findings */
} Adviser;

/* Without the wait that ends a step, the device would not stand idle until the next launches. The
 * steps would still not overlap, so that idle time is the whole gain. */
static double closing_gain_of(const CkeStudy *study, CkeFix fix)
{
    double gain = 0;
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (fix.causes & CKE_CAUSE_BIT(cause))
            gain += cke_study_share(study, study->ledger->closing_ns[cause]);
    }
    return !(fix.causes & BIT(LAUNCH_BOUND)) && (gain >= CKE_LEAST_GAIN || fix.across_steps) ? gain
                                                                                             : 0;
}

/* Work that shares no buffer is often on one queue only because that was easiest. An event is put
 * there by hand, so it takes different allocations to doubt it. A program that overlaps well has
 * thought about its queues. */
static bool may_be_meant(const CkeStudy *study, const Option *option)
{
    if (option->fix.across_steps)
        return true;
    if (!(option->fix.causes & cke_causes_with(CKE_SPELLED_OUT)))
        return false;
    if (option->gain < CKE_LEAST_GAIN || cke_study_overlaps_well(study))
        return true;
    CkeDataAdvice data = cke_data_judge(study, option->fix, option->closing_gain > 0);
    return data.independence != CKE_NO_SHARED_BUFFERS || data.pooled ||
           (option->fix.causes & BIT(EVENT_WAIT) && data.same_allocation);
}

static Option weigh(const CkeStudy *study, CkeFix fix)
{
    Option option = {.fix = fix, .closing_gain = closing_gain_of(study, fix)};
    option.gain = cke_worth_gain(study, fix, CKE_OUTLOOK_ESTIMATE, option.closing_gain);
    option.merit = option.untraced_gain = option.gain;
    /* Faster launches also save the tracer's share, and the idle time after a wait, which counts
     * for that wait. Neither may raise the rank. */
    if (fix.causes & BIT(LAUNCH_BOUND)) {
        option.untraced_gain -= cke_study_line_share(study, CKE_LINE_TRACING);
        option.merit = option.untraced_gain - cke_study_share(study, study->ledger->refill_ns);
    }
    if (may_be_meant(study, &option))
        option.merit /= CKE_INTENT_WEIGHT;
    return option;
}

static Option option_for(Adviser *adviser, CkeCauses causes)
{
    const CkeStudy *study = adviser->study;
    const Option *known = g_hash_table_lookup(adviser->options, GUINT_TO_POINTER(causes));
    if (known)
        return *known;
    Option option = weigh(study, (CkeFix){causes, false});
    if (causes & cke_causes_with(CKE_MOVABLE) && study->steps->source != CKE_STEPS_NONE) {
        Option across = weigh(study, (CkeFix){causes, true});
        if (across.merit > option.merit + CKE_LEAST_GAIN / CKE_INTENT_WEIGHT)
            option = across;
    }
    g_hash_table_insert(adviser->options, GUINT_TO_POINTER(causes),
                        g_memdup2(&option, sizeof option));
    return option;
}

static bool is_worthwhile(const CkeStudy *study, Option option)
{
    /* A capture's few steps stand for many more, and selected steps for all of their loop. */
    const CkeSteps *steps = study->steps;
    bool is_excerpt = study->facts->trace->capture_count > 0 && steps->loop_count > 1;
    double loop_ns = (double)steps->steady_ns / steps->count * steps->loop_count;
    if (option.merit < CKE_LEAST_GAIN ||
        (!is_excerpt && option.untraced_gain * loop_ns < CKE_LEAST_TOTAL_GAIN_NS))
        return false;
    /* Host work that runs beside the device already is at fault only if it keeps much from joining
     * that. */
    if (option.fix.causes & BIT(HOST_WORK) && cke_study_works_beside(study) &&
        option.gain < CKE_NOTABLE_SHARE)
        return false;
    double merit = option.merit;
    for (CkeCause cause = 0;
         (study->steps->count > 1 || cke_study_overlaps_well(study)) && cause < CKE_CAUSE_COUNT;
         cause++) {
        double once = cke_study_share(study, study->ledger->largest[cause].ns);
        if (option.fix.causes & cke_causes_with(CKE_ERRATIC) & CKE_CAUSE_BIT(cause) &&
            cke_study_line_share(study, cause) - once < CKE_LEAST_GAIN)
            merit -= once;
    }
    return merit >= CKE_LEAST_GAIN;
}

static void find_leading(Adviser *adviser)
{
    const CkeStudy *study = adviser->study;
    cke_victims_sum(study, adviser->lost_ns);
    if (cke_study_line_share(study, CKE_CAUSE_UNEXPLAINED) > CKE_MOST_SHARE)
        return;
    CkeCauses left = cke_what_if_causes(study->what_if) & ~cke_causes_with(CKE_UNFIXABLE);
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++)
        left |= study->ledger->closing_ns[cause] ? CKE_CAUSE_BIT(cause) : 0;
    while (left) {
        CkeCause most = g_bit_nth_lsf(left, -1);
        for (CkeCause cause = most; cause < CKE_CAUSE_COUNT; cause++) {
            if (left & CKE_CAUSE_BIT(cause) && adviser->lost_ns[cause] > adviser->lost_ns[most])
                most = cause;
        }
        adviser->leading[adviser->leading_count++] = most;
        left &= ~CKE_CAUSE_BIT(most);
    }
}

/* Causes that gain little until all of them are fixed are one finding. */
static bool belong_together(Adviser *adviser, CkeCauses causes, double most_gain)
{
    double part_gain = 0;
    bool stands_alone = false;
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (!(causes & CKE_CAUSE_BIT(cause)))
            continue;
        stands_alone |= is_worthwhile(adviser->study, option_for(adviser, CKE_CAUSE_BIT(cause)));
        if (option_for(adviser, CKE_CAUSE_BIT(cause)).gain * CKE_DOMINANCE >= most_gain)
            return false;
    }
    if (stands_alone && causes & cke_causes_with(CKE_SPELLED_OUT))
        return false;
    for (CkeCause cause = 0; cause < CKE_CAUSE_COUNT; cause++) {
        if (causes & CKE_CAUSE_BIT(cause))
            part_gain = MAX(part_gain, option_for(adviser, causes & ~CKE_CAUSE_BIT(cause)).gain);
    }
    return part_gain * CKE_DOMINANCE < option_for(adviser, causes).gain;
}

static CkeCauses leading_set(const Adviser *adviser, unsigned places)
{
    CkeCauses causes = 0;
    for (uint32_t i = 0; i < adviser->leading_count; i++)
        causes |= places >> i & 1 ? CKE_CAUSE_BIT(adviser->leading[i]) : 0;
    return causes;
}

/* Between gains that the model cannot tell apart, a call that the user can change ranks above the
 * host being slow. */
static double rank_of(const Option *option)
{
    return option->merit -
           (option->fix.causes & (BIT(HOST_WORK) | BIT(LAUNCH_BOUND)) ? CKE_LEAST_GAIN : 0);
}

static bool is_bound(CkeCauses causes)
{
    return causes & cke_causes_with(CKE_BOUNDED);
}

/* A gain that is only an upper bound ranks after all estimates. */
static int compare_options(const void *first, const void *second)
{
    const Option *one = first;
    const Option *other = second;
    int bound = is_bound(one->fix.causes) - is_bound(other->fix.causes);
    if (bound)
        return bound;
    if (rank_of(one) != rank_of(other))
        return rank_of(one) < rank_of(other) ? 1 : -1;
    return one->fix.causes < other->fix.causes ? -1 : 1;
}

/* A fix whose gain is too doubtful for a finding is one if, with a second, it gains much. */
static void add_first_of_two(Adviser *adviser, GArray *options)
{
    uint32_t count = MIN(adviser->leading_count, LEADING_CAUSES);
    for (uint32_t i = 0; i < count; i++) {
        Option first = option_for(adviser, leading_set(adviser, 1U << i));
        for (uint32_t j = 0; j < count && first.untraced_gain >= CKE_LEAST_GAIN; j++) {
            Option both = option_for(adviser, leading_set(adviser, 1U << i | 1U << j));
            if (both.untraced_gain >= CKE_NOTABLE_SHARE && is_worthwhile(adviser->study, both)) {
                g_array_append_val(options, first);
                return;
            }
        }
    }
}

/* NULL when cancelled. */
static GArray *find_options(Adviser *adviser, CkeProgress progress)
{
    g_autoptr(GArray) options = g_array_new(FALSE, FALSE, sizeof(Option));
    for (uint32_t i = 0; i < adviser->leading_count; i++) {
        if (!cke_progress_report(progress, (double)i / adviser->leading_count))
            return NULL;
        Option option = option_for(adviser, CKE_CAUSE_BIT(adviser->leading[i]));
        if (is_worthwhile(adviser->study, option))
            g_array_append_val(options, option);
    }
    unsigned all = (1U << MIN(adviser->leading_count, LEADING_CAUSES)) - 1;
    for (unsigned places = 1; places <= all; places++) {
        CkeCauses causes = leading_set(adviser, places);
        int count = __builtin_popcount(places);
        if (count == 1 || count > MOST_COMBINED ||
            !belong_together(adviser, causes, option_for(adviser, leading_set(adviser, all)).gain))
            continue;
        Option option = option_for(adviser, causes);
        if (is_worthwhile(adviser->study, option))
            g_array_append_val(options, option);
    }
    if (!options->len)
        add_first_of_two(adviser, options);
    g_array_sort(options, compare_options);
    return g_steal_pointer(&options);
}

/* Returns NULL where no selected operation was held up. The pointer lasts until the next one. */
static CkeFinding *add_finding(Adviser *adviser, CkeFinding finding, bool first)
{
    const CkeStudy *study = adviser->study;
    finding.victims = cke_victims_find(study, &finding);
    if (!finding.victims.operations)
        return NULL;
    finding.form = cke_forms_choose(study, &finding);
    if (!finding.start_up)
        finding.line_ns = cke_study_per_step(study, study->ledger->lines_ns[finding.cause]);
    finding.predicted_ns = finding.best_ns = finding.worst_ns = cke_worth_step_after(study, 0);
    finding.predicted_span_ns = cke_steps_length_ns(study->steps, study->steps->whole);
    adviser->covered |= CKE_CAUSE_BIT(finding.cause) | finding.with;
    guint place = first ? 0 : adviser->findings->len;
    g_array_insert_val(adviser->findings, place, finding);
    return &g_array_index(adviser->findings, CkeFinding, place);
}

static void add_unknown(Adviser *adviser, CkeCause cause, bool first)
{
    CkeFinding *finding = add_finding(adviser, (CkeFinding){.cause = cause}, first);
    if (!finding)
        return;
    finding->predicted_ns = finding->best_ns = finding->worst_ns = CKE_UNKNOWN;
    finding->data = cke_data_advise(adviser->study, (CkeFix){CKE_CAUSE_BIT(cause)}, false);
}

/* Several causes that are fixed together are named after the one that lost most time, unless that
 * is an order that the program asked for. */
static CkeCause name_of(const Adviser *adviser, CkeCauses causes)
{
    CkeCauses names = causes & ~cke_causes_with(CKE_SPELLED_OUT)
                          ? causes & ~cke_causes_with(CKE_SPELLED_OUT)
                          : causes;
    for (uint32_t i = 0; i < adviser->leading_count; i++) {
        if (names & CKE_CAUSE_BIT(adviser->leading[i]))
            return adviser->leading[i];
    }
    return g_bit_nth_lsf(names, -1);
}

/* With what the buffers say, fewer waits may be at fault. */
static void narrow_victims(const CkeStudy *study, CkeFinding *finding)
{
    CkeVictims fewer = cke_victims_find(study, finding);
    cke_victims_clear(fewer.operations ? &finding->victims : &fewer);
    if (fewer.operations)
        finding->victims = fewer;
}

static void add_option(Adviser *adviser, Option option, bool first)
{
    const CkeStudy *study = adviser->study;
    CkeCauses causes = option.fix.causes;
    CkeCause cause = name_of(adviser, causes);
    CkeFinding *finding =
        add_finding(adviser,
                    (CkeFinding){.cause = cause,
                                 .with = causes & ~CKE_CAUSE_BIT(cause),
                                 .is_bound = is_bound(causes),
                                 .across_steps = option.fix.across_steps,
                                 .closing = option.closing_gain > option.gain * CKE_MOST_SHARE},
                    first);
    if (!finding)
        return;
    finding->data = cke_data_advise(study, option.fix, option.closing_gain > 0);
    if (finding->data.has_home || finding->data.by_thread)
        finding->form = cke_forms_choose(study, finding);
    finding->needs_independence = cke_data_advice_is_doubtful(&finding->data);
    if (CKE_CAUSE_BIT(cause) & cke_causes_with(CKE_SPELLED_OUT) &&
        finding->data.independence != CKE_INDEPENDENCE_UNKNOWN)
        narrow_victims(study, finding);
    bool copies = causes & (BIT(BLOCKING_COPY) | BIT(PAGEABLE_COPY));
    double best = cke_worth_gain(study, (CkeFix){causes, option.fix.across_steps || copies},
                                 CKE_OUTLOOK_BEST, option.closing_gain);
    double worst = cke_worth_gain(study, option.fix, CKE_OUTLOOK_WORST, option.closing_gain);
    finding->predicted_ns = cke_worth_step_after(study, option.gain);
    finding->closing_ns =
        cke_worth_step_after(study, 0) - cke_worth_step_after(study, option.closing_gain);
    finding->best_ns = cke_worth_step_after(study, MAX(best, option.gain));
    finding->worst_ns = cke_worth_step_after(study, MIN(worst, option.gain));
    /* A selected step may begin with idle time that is not part of the span. */
    finding->predicted_span_ns -=
        MIN((cke_worth_step_after(study, 0) - finding->predicted_ns) * study->steps->count,
            cke_saturating_round((double)finding->predicted_span_ns * MAX(option.gain, 0)));
    finding->predicted_span_ns = MAX(finding->predicted_span_ns, 0);
}

static void add_next(Adviser *adviser, CkeFinding *finding)
{
    CkeCauses causes = CKE_CAUSE_BIT(finding->cause) | finding->with;
    double gain = option_for(adviser, causes).untraced_gain;
    double most = CKE_LEAST_GAIN;
    for (uint32_t i = 0; i < MIN(adviser->leading_count, LEADING_CAUSES); i++) {
        CkeCauses next = CKE_CAUSE_BIT(adviser->leading[i]);
        Option both = option_for(adviser, causes | next);
        double more = both.untraced_gain - gain;
        if (next & cke_causes_with(CKE_SPELLED_OUT) ||
            both.fix.across_steps != finding->across_steps)
            more /= CKE_INTENT_WEIGHT;
        if (more > most) {
            most = more;
            finding->next = adviser->leading[i];
            CkeDataAdvice data = cke_data_judge(adviser->study, both.fix, both.closing_gain > 0);
            finding->next_needs_independence =
                (next & cke_causes_with(CKE_REORDERING) || both.fix.across_steps) &&
                cke_data_advice_is_doubtful(&data);
            finding->next_ns = cke_worth_step_after(adviser->study, both.gain);
        }
    }
}

/* The share of a step that is left without the tracer. */
static double untraced_share(const CkeStudy *study)
{
    return 1 - cke_study_line_share(study, CKE_LINE_TRACING);
}

/* A device that is mostly idle always has a finding, unless above all the tracer kept it so. It
 * leads where its line is most of the step.
 */
static void add_idleness(Adviser *adviser)
{
    const CkeStudy *study = adviser->study;
    double busy = cke_study_share(study, cke_study_busy_ns(study));
    if (!study->steps->steady_ns || busy >= CKE_MOST_SHARE)
        return;
    CkeCause most = CKE_CAUSE_LAUNCH_BOUND;
    for (CkeCause cause = CKE_CAUSE_NONE + 1; cause < CKE_CAUSE_COUNT; cause++)
        most = study->ledger->lines_ns[cause] > study->ledger->lines_ns[most] ? cause : most;
    if (study->ledger->lines_ns[CKE_LINE_TRACING] > study->ledger->lines_ns[most] &&
        busy >= CKE_MOST_SHARE * untraced_share(study))
        return;
    bool leads = cke_study_line_share(study, most) > CKE_MOST_SHARE;
    if (adviser->covered & CKE_CAUSE_BIT(most) || (adviser->findings->len && !leads))
        return;
    if (CKE_CAUSE_BIT(most) & leading_set(adviser, UINT_MAX))
        add_option(adviser, option_for(adviser, CKE_CAUSE_BIT(most)), true);
    else
        add_unknown(adviser, most, true);
}

/* The overlap did not pay where the kernels, each alone, would have taken about as long in a row.
 */
static bool overlap_was_vain(const CkeStudy *study)
{
    const CkeSteps *steps = study->steps;
    double alone_ns = (double)study->overlap->kernel_sum_ns;
    for (uint32_t i = steps->steady->begin; i < steps->steady[steps->count - 1].end; i++) {
        if (cke_selection_has(steps->selection, steps->order[i]))
            alone_ns -= study->facts->runs[steps->order[i]].slowed_ns;
    }
    return alone_ns < (double)study->overlap->kernel_busy_ns * (1 + CKE_LEAST_SLOWDOWN);
}

static bool is_notable(const CkeStudy *study, int64_t ns)
{
    return cke_study_share(study, ns) >= CKE_NOTABLE_SHARE;
}

/* Kernels of unknown size are taken to fill the device, which hides any gain from overlap. */
static bool is_unsized(const CkeStudy *study, CkeCause cause)
{
    CkeVictims victims = cke_victims_find(study, &(CkeFinding){.cause = cause});
    bool pipeline = CKE_CAUSE_BIT(cause) & cke_causes_with(CKE_SPELLED_OUT) &&
                    victims.different_names > CKE_MOST_UNRELATED_KERNELS;
    cke_victims_clear(&victims);
    return victims.operations && !pipeline &&
           study->facts->trace->operations[victims.worst].kind == CKE_KIND_KERNEL &&
           !victims.worst_is_sized;
}

/* No finding so far makes kernels overlap: they only shorten the gaps between them. */
static bool only_shortens_gaps(const Adviser *adviser)
{
    for (guint i = 0; i < adviser->findings->len; i++) {
        const CkeFinding *finding = &g_array_index(adviser->findings, CkeFinding, i);
        if (finding->with || (finding->cause != CKE_CAUSE_LAUNCH_BOUND && !finding->closing))
            return false;
    }
    return true;
}

/* Kernels that would gain from more queues if only they did not need each other. */
static void add_chain(Adviser *adviser)
{
    const CkeStudy *study = adviser->study;
    CkeFix fix = {cke_causes_with(CKE_SPELLED_OUT)};
    CkeCauses causes = fix.causes & leading_set(adviser, UINT_MAX);
    if (!causes || !only_shortens_gaps(adviser) || !study->facts->trace->access_set_count ||
        study->overlap->kernel_overlap_ns > study->overlap->kernel_busy_ns * CKE_LEAST_GAIN)
        return;
    CkeCause cause = name_of(adviser, causes);
    if (!is_notable(study, adviser->lost_ns[cause]) ||
        !(cke_what_if_left(study->what_if, fix, CKE_OUTLOOK_ESTIMATE) > 1 - CKE_LEAST_GAIN))
        return;
    CkeFix reckless = {.causes = fix.causes, .ignores_sharing = true};
    if (is_unsized(study, cause)
            ? cke_data_advise(study, fix, false).independence != CKE_SHARED_BUFFERS
            : cke_worth_gain(study, reckless, CKE_OUTLOOK_ESTIMATE, 0) < CKE_NOTABLE_SHARE)
        return;
    CkeFinding *chain = add_finding(
        adviser, (CkeFinding){.cause = cause, .data.independence = CKE_SHARED_BUFFERS}, false);
    if (chain)
        cke_data_describe_chain(study, chain);
}

/* Shorter gaps leave open why overlap would not help. */
static void add_limits(Adviser *adviser)
{
    const CkeStudy *study = adviser->study;
    if (is_notable(study, study->ledger->lines_ns[CKE_CAUSE_CONTENTION]) && overlap_was_vain(study))
        add_finding(adviser, (CkeFinding){.cause = CKE_CAUSE_CONTENTION}, false);
    if (cke_study_share(study, adviser->lost_ns[CKE_CAUSE_DEVICE_FULL]) >=
            CKE_NOTABLE_SHARE * untraced_share(study) &&
        cke_study_line_share(study, CKE_LINE_KERNELS) > CKE_MOST_SHARE * untraced_share(study))
        add_finding(adviser, (CkeFinding){.cause = CKE_CAUSE_DEVICE_FULL}, false);
}

/* Where nothing gains, the findings say why the work still did not overlap. */
static void add_reasons(Adviser *adviser)
{
    const CkeStudy *study = adviser->study;
    add_limits(adviser);
    if (!study->facts->trace->host_function_count &&
        is_notable(study, study->ledger->lines_ns[CKE_CAUSE_HOST_FUNCTION]))
        add_unknown(adviser, CKE_CAUSE_HOST_FUNCTION, false);
    for (uint32_t i = 0; i < adviser->leading_count && !cke_study_overlaps_well(study); i++) {
        CkeCause cause = adviser->leading[i];
        if (!adviser->findings->len && is_notable(study, adviser->lost_ns[cause]) &&
            is_unsized(study, cause))
            add_unknown(adviser, cause, false);
    }
    /* Without launches, the path runs from kernel to kernel and shows no wait. */
    if (!adviser->findings->len && !cke_study_overlaps_well(study) &&
        is_notable(study, adviser->lost_ns[CKE_CAUSE_UNEXPLAINED]))
        add_unknown(adviser, CKE_CAUSE_UNEXPLAINED, false);
}

/* The start-up is a finding only where the steps have nothing to fix. */
static void add_start_up(Adviser *adviser)
{
    const CkeStudy *study = adviser->study;
    int64_t loading_ns = study->start_up->lines_ns[CKE_CAUSE_LAZY_LOAD];
    const CkeFinding *best = (const CkeFinding *)adviser->findings->data;
    CkeCauses reasons = BIT(DEVICE_FULL) | BIT(CONTENTION);
    if (adviser->findings->len && best->form == CKE_FORM_CHAIN)
        reasons |= CKE_CAUSE_BIT(best->cause);
    if (loading_ns < CKE_LEAST_START_UP_NS || adviser->covered & ~reasons ||
        loading_ns < cke_steps_length_ns(study->steps, study->steps->whole) * CKE_NOTABLE_SHARE)
        return;
    CkeFinding *finding = add_finding(adviser,
                                      (CkeFinding){.cause = CKE_CAUSE_LAZY_LOAD,
                                                   .start_up = true,
                                                   .is_bound = true,
                                                   .line_ns = loading_ns},
                                      false);
    if (finding)
        finding->predicted_span_ns -= loading_ns;
}

GArray *cke_advice_give(const CkeStudy *study, CkeProgress progress)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Adviser adviser = {.study = study, .options = known};
    find_leading(&adviser);
    g_autoptr(GArray) options = find_options(&adviser, progress);
    if (!options)
        return NULL;

    adviser.findings = g_array_new(FALSE, FALSE, sizeof(CkeFinding));
    for (guint i = 0; i < options->len; i++) {
        if (!(g_array_index(options, Option, i).fix.causes & adviser.covered))
            add_option(&adviser, g_array_index(options, Option, i), false);
    }
    add_chain(&adviser);
    add_idleness(&adviser);
    CkeFinding *best = (CkeFinding *)adviser.findings->data;
    if (adviser.findings->len && best->predicted_ns != CKE_UNKNOWN && best->form != CKE_FORM_CHAIN)
        add_next(&adviser, best);
    if (!adviser.findings->len)
        add_reasons(&adviser);
    else if (only_shortens_gaps(&adviser) &&
             !is_notable(study, study->steps->steady_ns - cke_study_busy_ns(study)))
        add_limits(&adviser);
    double unexplained = cke_study_line_share(study, CKE_CAUSE_UNEXPLAINED);
    if (unexplained >= CKE_NOTABLE_SHARE && !(adviser.covered & BIT(UNEXPLAINED)))
        add_unknown(&adviser, CKE_CAUSE_UNEXPLAINED, unexplained > CKE_MOST_SHARE);
    add_start_up(&adviser);
    for (guint i = 0; i < adviser.findings->len; i++) {
        CkeFinding *finding = &g_array_index(adviser.findings, CkeFinding, i);
        CkeFix fix = {CKE_CAUSE_BIT(finding->cause) | finding->with, finding->across_steps};
        cke_worth_rank_sites(study, finding, closing_gain_of(study, fix));
    }
    return adviser.findings;
}

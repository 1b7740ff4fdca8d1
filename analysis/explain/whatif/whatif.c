#include "analysis/explain/whatif/whatif.h"

#include <math.h>

/* These bound the work, whatever the trace's length. */
enum {
    MOST_REPLAYED = 1 << 15, /* operations */
    HASTILY_REPLAYED = 1 << 13,
    FEWEST_REPLAYED = 1 << 9,
    SAMPLES = 8, /* unless the steps are too long for so many */
};

typedef struct {
    CkeNetwork *network;
    double weight; /* the share of the time that it stands for */
    double unfixed_ns[CKE_OUTLOOK_COUNT];
} Sample;

struct CkeWhatIf {
    GArray *samples;
};

/* Joins steps that follow each other, and splits long ones, into stretches of up to `longest`. */
static GArray *find_stretches(const CkeFacts *facts, const CkeSteps *steps, uint32_t longest)
{
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(CkeStep));
    for (uint32_t i = 0; i < steps->count; i++) {
        CkeStep rest = steps->steady[i];
        while (rest.end - rest.begin > longest) {
            CkeStep part = {
                {rest.time.start_ns, rest.time.start_ns}, rest.begin, rest.begin + longest};
            for (; rest.begin < part.end; rest.begin++)
                part.time.end_ns = CLAMP(facts->trace->operations[steps->order[rest.begin]].end_ns,
                                         part.time.end_ns, rest.time.end_ns);
            rest.time.start_ns = part.time.end_ns;
            g_array_append_val(stretches, part);
        }
        CkeStep *last =
            stretches->len ? &g_array_index(stretches, CkeStep, stretches->len - 1) : NULL;
        if (last && last->end == rest.begin && last->time.end_ns == rest.time.start_ns &&
            rest.end - last->begin <= longest) {
            last->end = rest.end;
            last->time.end_ns = rest.time.end_ns;
        } else {
            g_array_append_val(stretches, rest);
        }
    }
    return stretches;
}

/* Where a process uses several devices, a replay for one may take in the work of all. */
static double budget_of(const CkeTrace *trace, uint32_t device, double most)
{
    g_autofree bool *uses_it = g_new0(bool, trace->process_count);
    g_autofree bool *tied = g_new0(bool, trace->device_count);
    for (uint32_t i = 0; i < trace->queue_count; i++)
        uses_it[trace->queues[i].process] |= trace->queues[i].device == device;
    for (uint32_t i = 0; i < trace->queue_count; i++)
        tied[trace->queues[i].device] |= uses_it[trace->queues[i].process];
    double operations = 0;
    for (uint32_t i = 0; i < trace->device_count; i++)
        operations += tied[i] ? trace->devices[i].operation_count : 0;
    double share = trace->devices[device].operation_count / operations;
    return MAX(most * share * share, FEWEST_REPLAYED);
}

CkeWhatIf *cke_what_if_new(const CkeFacts *facts, const CkeSteps *steps, uint32_t *scratch,
                           bool is_hasty)
{
    double operations = 0;
    double all_ns = 0;
    for (uint32_t i = 0; i < steps->count; i++) {
        operations += steps->steady[i].end - steps->steady[i].begin;
        all_ns += (double)cke_length_ns(steps->steady[i].time);
    }
    double budget =
        budget_of(facts->trace, steps->device, is_hasty ? HASTILY_REPLAYED : MOST_REPLAYED);
    bool whole = operations <= budget;
    double step = operations / steps->count;
    double longest = whole           ? budget
                     : step < budget ? MAX(budget / SAMPLES, 2 * step)
                                     : budget / SAMPLES;
    g_autoptr(GArray) stretches = find_stretches(facts, steps, (uint32_t)longest);
    double picks = ceil(stretches->len * budget / operations);

    CkeWhatIf *what_if = g_new(CkeWhatIf, 1);
    what_if->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    double passed = 0;
    for (guint i = 0; all_ns > 0 && i < stretches->len; i++) {
        CkeStep stretch = g_array_index(stretches, CkeStep, i);
        Sample sample = {0};
        double share = (double)cke_length_ns(stretch.time) / all_ns;
        sample.weight =
            whole ? share : (round((passed + share) * picks) - round(passed * picks)) / picks;
        passed += share;
        if (sample.weight <= 0)
            continue;
        sample.network = cke_network_new(facts, steps, stretch, scratch);
        for (CkeOutlook outlook = 0; outlook < CKE_OUTLOOK_COUNT; outlook++)
            sample.unfixed_ns[outlook] = cke_replay(sample.network, (CkeFix){0}, outlook);
        g_array_append_val(what_if->samples, sample);
    }
    return what_if;
}

static const Sample *sample_at(const CkeWhatIf *what_if, guint index)
{
    return &g_array_index(what_if->samples, Sample, index);
}

void cke_what_if_free(CkeWhatIf *what_if)
{
    for (guint i = 0; i < what_if->samples->len; i++)
        cke_network_free(sample_at(what_if, i)->network);
    g_array_unref(what_if->samples);
    g_free(what_if);
}

CkeCauses cke_what_if_causes(const CkeWhatIf *what_if)
{
    CkeCauses causes = 0;
    for (guint i = 0; i < what_if->samples->len; i++)
        causes |= sample_at(what_if, i)->network->causes;
    return causes;
}

/* Each replay is set against the one with nothing fixed, which takes the model's own error out. */
static double gain_in(const Sample *sample, CkeFix fix, CkeOutlook outlook)
{
    double unfixed_ns = sample->unfixed_ns[outlook];
    if (isnan(unfixed_ns))
        return NAN;
    if (unfixed_ns <= 0 || !(sample->network->causes & fix.causes))
        return 0;
    return sample->weight * (1 - cke_replay(sample->network, fix, outlook) / unfixed_ns);
}

double cke_what_if_left(const CkeWhatIf *what_if, CkeFix fix, CkeOutlook outlook)
{
    double gained = 0;
    for (guint i = 0; i < what_if->samples->len; i++)
        gained += gain_in(sample_at(what_if, i), fix, outlook);
    return isnan(gained) ? NAN : CLAMP(1 - gained, 0, 1);
}

const CkeNetwork *cke_what_if_example(const CkeWhatIf *what_if, CkeFix fix)
{
    const CkeNetwork *best = NULL;
    double most = -INFINITY;
    for (guint i = 0; i < what_if->samples->len; i++) {
        double gain = gain_in(sample_at(what_if, i), fix, CKE_OUTLOOK_ESTIMATE);
        if (gain > most) {
            most = gain;
            best = sample_at(what_if, i)->network;
        }
    }
    return best;
}

double cke_what_if_fidelity(const CkeWhatIf *what_if)
{
    double error = 0;
    for (guint i = 0; i < what_if->samples->len; i++) {
        const Sample *sample = sample_at(what_if, i);
        error +=
            sample->weight *
            (sample->unfixed_ns[CKE_OUTLOOK_ESTIMATE] / MAX(sample->network->measured_ns, 1) - 1);
    }
    return 1 + error;
}

#include "viewer/timeline/survey.h"

#include "schema/captures.h"

#include <math.h>

enum {
    /* Where a leg cuts its first and last step then changes its mean by too little to look slow. */
    FEWEST_STEPS = 4,
    /* A leg must fit into a part. */
    MOST_CHUNKS = 48,
};

/* Those of all devices, as in the index. */
static double operations_per_step(const CkeTrace *trace, const CkeDeviceExplanation *device)
{
    CkeSelection steps = {trace,
                          {device->steps->start_ns, device->steps[device->pace.count - 1].end_ns}};
    double count = 0;
    for (uint32_t i = 0; i < trace->operation_count; i++)
        count += cke_selection_has(&steps, i);
    return MAX(count / device->pace.count, 1);
}

CkeSurvey *cke_survey_new(const CkeDocument *document, const CkeDeviceExplanation *device)
{
    const CkeTimeIndex *index = document->large->index;
    double steps_per_chunk = CKE_CHUNK_ROWS / operations_per_step(document->trace, device);
    int64_t chunks = (int64_t)MIN(ceil(FEWEST_STEPS / steps_per_chunk), MOST_CHUNKS);
    int64_t first = MAX(cke_time_index_place(index, document->work.start_ns) - 1, 0);
    int64_t all = MAX(cke_time_index_place(index, document->work.end_ns) - first, 1);
    uint32_t count = (uint32_t)((all + chunks - 1) / chunks);

    CkeSurvey *survey = g_malloc0(sizeof *survey + count * sizeof(CkeLeg));
    survey->typical = device->pace.typical;
    survey->step_count = llround((double)all * steps_per_chunk);
    survey->leg_count = count;
    CkeBreaks breaks = cke_breaks_of(document->trace, device->device);
    for (uint32_t i = 0; i < count; i++) {
        CkeLeg *leg = &survey->legs[i];
        int64_t place = first + i * chunks;
        leg->time = cke_intersect((CkeInterval){cke_time_index_time(index, place),
                                                cke_time_index_time(index, place + chunks)},
                                  document->work);
        /* The first has the start-up, and the last has the tail and fewer operations. */
        if (i > 0 && i + 1 < count)
            leg->mean_ns = leg->estimate_ns =
                cke_saturating_round((double)cke_breaks_recorded_ns(breaks, leg->time) /
                                     ((double)chunks * steps_per_chunk));
    }
    return survey;
}

void cke_survey_note(CkeSurvey *survey, const CkeDocument *document,
                     const CkeDeviceExplanation *device)
{
    /* A leg at the part's edge lacks the step that is cut there. */
    CkeInterval part = document->selection.window;
    CkeInterval inside = {part.start_ns + (part.start_ns > document->work.start_ns),
                          part.end_ns - (part.end_ns < document->work.end_ns)};
    uint32_t next = 0;
    for (CkeLeg *leg = survey->legs; leg < survey->legs + survey->leg_count; leg++) {
        if (leg->is_measured || !cke_contains(inside, leg->time))
            continue;
        int64_t sum_ns = 0;
        int64_t count = 0;
        for (; device && next < device->pace.count; next++) {
            CkeInterval step = device->steps[next];
            if (cke_middle_ns(step) >= leg->time.end_ns)
                break;
            if (cke_middle_ns(step) < leg->time.start_ns)
                continue;
            sum_ns += cke_length_ns(step);
            count++;
            if (cke_length_ns(step) > cke_length_ns(leg->longest))
                leg->longest = step;
        }
        leg->is_measured = true;
        leg->estimate_ns = count > 0 ? leg->estimate_ns : 0;
        leg->mean_ns = sum_ns / MAX(count, 1);
    }
}

const CkeLeg *cke_survey_slowest(const CkeSurvey *survey)
{
    const CkeLeg *slowest = survey->legs;
    const CkeLeg *longest = survey->legs;
    for (const CkeLeg *leg = survey->legs; leg < survey->legs + survey->leg_count; leg++) {
        slowest = leg->estimate_ns > slowest->estimate_ns ? leg : slowest;
        longest = cke_length_ns(leg->longest) > cke_length_ns(longest->longest) ? leg : longest;
    }
    return slowest->is_measured ? longest : slowest;
}

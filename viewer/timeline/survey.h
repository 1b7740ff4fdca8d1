/* How long the steps are all through a large trace, of which only a part is loaded.
 *
 * The run is cut into "legs" of equally many operations, each some steps long. The time index tells
 * how long a leg took, which gives an estimate of its mean step. Once a leg has been loaded, its
 * steps are measured, and stay so. */
#pragma once

#include "viewer/timeline/document.h"

typedef struct {
    CkeInterval time;
    int64_t estimate_ns; /* of its mean step; 0 where nothing is known, and without steps */
    int64_t mean_ns;     /* the same, until it is measured */
    bool is_measured;
    CkeInterval longest; /* empty without a measured step */
} CkeLeg;

typedef struct {
    CkeInterval typical; /* a step of the first sample */
    int64_t step_count;  /* an estimate */
    uint32_t leg_count;
    CkeLeg legs[];
} CkeSurvey;

/* `device` has the steps of the document's part. Free the result with g_free(). */
CkeSurvey *cke_survey_new(const CkeDocument *document, const CkeDeviceExplanation *device);

/* Measures the legs that lie in the document's part. `device` is NULL where that has no steps. */
void cke_survey_note(CkeSurvey *survey, const CkeDocument *document,
                     const CkeDeviceExplanation *device);

/* The leg with the highest estimate or, once that is measured, the one with the longest step. */
const CkeLeg *cke_survey_slowest(const CkeSurvey *survey);

/* Where to look for its longest step. */
static inline CkeInterval cke_leg_aim(const CkeLeg *leg)
{
    return cke_length_ns(leg->longest) > 0 ? leg->longest : leg->time;
}

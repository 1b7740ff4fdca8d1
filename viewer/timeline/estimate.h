/* A finding's predicted step as a section of lanes, which goes under its device's measured ones. It
 * holds copies of the operations, so it borrows nothing from the document. */
#pragma once

#include "analysis/explain/forecast.h"
#include "viewer/timeline/lanes.h"

typedef struct {
    unsigned document;
    CkeCause cause;
    CkeForecast *forecast;
    CkeSection section; /* a lane for each queue, whose rows index the forecast's operations */
    char *title;        /* "Estimate: default stream fixed" */
    char *note;         /* "8.04 ms → 2.04 ms, if ..." */
} CkeEstimate;

/* `device` and its `finding` explain `selection`. NULL where the finding predicts no gain. It may
 * run on any thread. */
CkeEstimate *cke_estimate_new(unsigned document, const CkeFacts *facts,
                              const CkeSelection *selection, const CkeDeviceExplanation *device,
                              const CkeFinding *finding);
void cke_estimate_free(CkeEstimate *estimate);

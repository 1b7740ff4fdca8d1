/* One step as it would run with a finding's fix. Every time in it is an estimate. */
#pragma once

#include "analysis/explain/explain.h"

typedef struct {
    uint32_t device;
    CkeInterval measured;  /* the step */
    CkeInterval predicted; /* it starts at the same time */
    GArray *operations;    /* copies of its CkeOperations, by their predicted start */
} CkeForecast;

/* `device` and its `finding` explain `selection`, from these facts. The step is the typical one or,
 * where that has too little of the gain, the one with the finding's worst instance. NULL where the
 * finding predicts no gain in the steps. */
CkeForecast *cke_forecast_new(const CkeFacts *facts, const CkeSelection *selection,
                              const CkeDeviceExplanation *device, const CkeFinding *finding);
void cke_forecast_free(CkeForecast *forecast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeForecast, cke_forecast_free)

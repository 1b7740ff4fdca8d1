/* Runs a network again on a model of its devices. An operation starts when its links allow it and
 * its pool has room, and those that run together share the pool's speed. */
#pragma once

#include "analysis/explain/whatif/network.h"

typedef struct {
    CkeCauses causes;
    bool across_steps; /* transfers and host functions may also run beside another step's kernels */
    CkeCauses confined; /* those of `causes` that are fixed only at one site */
    uint32_t site;
    /* These two ask what the buffers cost a fix. */
    bool ignores_sharing;
    bool ignores_memory;
} CkeFix;

typedef enum {
    CKE_OUTLOOK_ESTIMATE,
    CKE_OUTLOOK_BEST,
    CKE_OUTLOOK_WORST,
    CKE_OUTLOOK_COUNT,
} CkeOutlook;

typedef struct {
    double start_ns;
    double end_ns;
    bool is_hidden; /* it runs beside another step, so only its length counts */
} CkeTaskTimes;

/* How long the network then takes; NAN when its links form a cycle. `times` may be NULL, or else
 * has room for each task. */
double cke_replay_timed(const CkeNetwork *network, CkeFix fix, CkeOutlook outlook,
                        CkeTaskTimes *times);

static inline double cke_replay(const CkeNetwork *network, CkeFix fix, CkeOutlook outlook)
{
    return cke_replay_timed(network, fix, outlook, NULL);
}

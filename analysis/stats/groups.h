/* The figures of one device's selected operations, grouped by queue, kernel, range or step.
 *
 * Each function returns a new array of its struct. `device` is an index. A figure that the trace
 * does not give is CKE_UNKNOWN, or NAN. */
#pragma once

#include "analysis/explain/facts/facts.h"
#include "analysis/ranges.h"
#include "analysis/stats/tally.h"

typedef struct {
    uint32_t queue;
    CkeTally tally;
    int64_t device_span_ns;
    int64_t overlapped_ns;   /* of its kernels, with any other kernel running */
    int64_t median_delay_ns; /* from the launch to the start */
} CkeQueueStats;

GArray *cke_queue_stats_measure(const CkeSelection *selection, uint32_t device);

typedef struct {
    uint32_t name; /* a string */
    int64_t count;
    int64_t total_ns;
    int64_t all_kernels_ns; /* the total of all names */
    int64_t min_ns;
    int64_t median_ns;
    int64_t p95_ns;
    int64_t max_ns;
    int64_t median_delay_ns;
    int64_t overlapped_ns;
    double probe_ns; /* the estimated part of the total that the block probe added */
} CkeKernelStats;

GArray *cke_kernel_stats_measure(const CkeSelection *selection, uint32_t device);

/* The figures that `--range NAME` gives for the device. */
typedef struct {
    uint32_t name;     /* a string, as far as cke_range_name_length() says */
    int64_t instances; /* that launched something */
    CkeTally tally;
} CkeRangeStats;

GArray *cke_range_stats_measure(const CkeSelection *selection, uint32_t device,
                                const CkeOpenRanges *open);

/* The figures that `--capture NUMBER` gives for the device. */
typedef struct {
    uint32_t capture; /* an index */
    CkeTally tally;
} CkeCaptureStats;

GArray *cke_capture_stats_measure(const CkeSelection *selection, uint32_t device);

typedef enum {
    CKE_PHASE_START_UP,
    CKE_PHASE_LEAD_IN,
    CKE_PHASE_STEADY,
    CKE_PHASE_TAIL,
} CkePhase;

/* The steps that an explanation speaks of. The times are of whatever ran during the step, so that
 * they add up to the device's figures. */
typedef struct {
    CkeInterval time;
    int64_t length_ns; /* without breaks */
    CkePhase phase;
    int64_t number; /* of a steady step, from 1 */
    CkeTally tally;
} CkeStepStats;

GArray *cke_step_stats_measure(const CkeSelection *selection, uint32_t device,
                               const CkeFacts *facts);

/* How much of a device's time had several operations running.
 *
 * Intervals are half-open, so operations that only touch do not overlap. The fields are the keys of
 * `ckeprof stats --format json`. */
#pragma once

#include "analysis/selection.h"
#include "schema/outline/outline.h"

typedef struct {
    int64_t kernels;
    int64_t transfers; /* copies and fills */
    int64_t queues;    /* that ran either */
    int64_t start_ns;  /* of the first operation, on the trace's clock */
    int64_t span_ns;   /* without the breaks between captures, */
    int64_t breaks;    /* of which it has this many */
    int64_t busy_ns;   /* at least one operation running */
    int64_t kernel_sum_ns;
    int64_t kernel_busy_ns;    /* at least one kernel running */
    int64_t kernel_overlap_ns; /* at least two */
    int64_t max_concurrent_kernels;
    int64_t *levels_ns; /* time with 0, 1, ... max_concurrent_kernels running */
    int64_t transfer_busy_ns;
    int64_t transfer_hidden_ns; /* with a kernel running too */
    int64_t comm_busy_ns;
    int64_t comm_hidden_ns; /* with another kind of kernel running too */
} CkeOverlap;

/* `device` is an index. Clear the result afterwards. */
CkeOverlap cke_overlap_measure(const CkeSelection *selection, uint32_t device);
void cke_overlap_clear(CkeOverlap *overlap);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeOverlap, cke_overlap_clear)

/* The same figures from an outline, but for `levels_ns`, which is NULL. `trace` is any part of
 * the file. Where the span has breaks, it is an estimate. */
CkeOverlap cke_overlap_of_outline(const CkeOutline *outline, const CkeTrace *trace,
                                  uint32_t device);

/* The time with kernels running on two or more devices. */
int64_t cke_overlap_between_devices(const CkeSelection *selection);

/* Which parts of two ranks' series are the same collectives.
 *
 * Sequence numbers say so. Without them it goes by order, and needs to know how many collectives
 * earlier one profile began. Two clocks that share no origin still agree on the time from one
 * collective's end to another's, so the right shift is the one under which those times agree. */
#pragma once

#include "analysis/ranks/rank.h"

/* Ranks leave a short collective within this time of each other. */
#define CKE_END_TOLERANCE_NS 20e3

/* How well a series fits a reference. */
typedef struct {
    bool by_sequence;
    int64_t shift;       /* part i of the series is part i + shift of the reference */
    double roughness_ns; /* by how much the times between ends typically differ; or INFINITY */
    double transfer_ns;  /* the typical duration on whichever came later */
    double spread_ns;    /* by how much the durations typically differ */
    double offset_ns;    /* from the series' clock to the reference's, at `anchor` */
    uint32_t anchor;     /* a part of the series */
    uint32_t evidence;   /* how many pairs were looked at */
} CkeFitting;

/* By sequence numbers, or by the profiler's numbers for steps, or from the first part of each. */
CkeFitting cke_pairing_try(const CkeSeries *reference, const CkeSeries *series);

/* `tried` or, where one fits much better, another shift. It takes time in proportion to both. */
CkeFitting cke_pairing_search(const CkeSeries *reference, const CkeSeries *series,
                              CkeFitting tried);

/* A new array: for each part of the series, the reference's, or CKE_NONE. */
uint32_t *cke_pairing_make(const CkeSeries *reference, const CkeSeries *series, CkeFitting fitting);

/* Rearranges the values. Of an even number, it is halfway between the middle two. */
double cke_median(double *values, size_t count);

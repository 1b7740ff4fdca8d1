/* Arithmetic on nanoseconds that stays defined whatever a damaged trace holds. */
#pragma once

#include "schema/trace.h"

#include <math.h>

static inline int64_t cke_length_ns(CkeInterval interval)
{
    return interval.end_ns > interval.start_ns ? interval.end_ns - interval.start_ns : 0;
}

static inline int64_t cke_middle_ns(CkeInterval interval)
{
    return interval.start_ns / 2 + interval.end_ns / 2;
}

static inline bool cke_contains(CkeInterval outer, CkeInterval inner)
{
    return outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
}

/* It ends before it starts where the two are apart. */
static inline CkeInterval cke_intersect(CkeInterval one, CkeInterval other)
{
    return (CkeInterval){MAX(one.start_ns, other.start_ns), MIN(one.end_ns, other.end_ns)};
}

/* Stops at the largest number. `amount` is not negative. */
static inline int64_t cke_saturating_add(int64_t sum, int64_t amount)
{
    return amount > INT64_MAX - sum ? INT64_MAX : sum + amount;
}

/* The same for rounding. */
static inline int64_t cke_saturating_round(double ns)
{
    return ns < 0x1p63 ? llround(ns) : INT64_MAX;
}

/* NAN where `whole` is 0. */
static inline double cke_ratio(double part, double whole)
{
    return whole != 0 ? part / whole : NAN;
}

static inline double cke_percent(int64_t part, int64_t whole)
{
    return part == whole && whole != 0 ? 100 : cke_ratio(100 * (double)part, (double)whole);
}

/* The causes of waiting, and the lines of a ledger. */
#pragma once

#include <stdint.h>

/* What the advice must know about a cause. */
typedef enum {
    CKE_UNFIXABLE = 1 << 0,   /* there is nothing to remove */
    CKE_SPELLED_OUT = 1 << 1, /* the program asked for this order, so it is usually meant */
    CKE_MOVABLE = 1 << 2,     /* its fix can move work beside another step */
    CKE_REORDERING = 1 << 3,  /* its fix drops an order that the program's data may need */
    CKE_ERRATIC = 1 << 4,     /* a single instance may be the operating system's doing */
    CKE_BOUNDED = 1 << 5,     /* only the best case of its gain is known */
} CkeTrait;

enum {
#define CAUSE(name, ...) CKE_CAUSE_ROW_##name,
#include "schema/causes.def"
    CKE_CAUSE_ROWS,
};

typedef enum {
    CKE_CAUSE_NONE, /* it started as soon as it was launched */
#define CAUSE(name, number, ...) CKE_CAUSE_##name = (number),
#include "schema/causes.def"
    CKE_CAUSE_COUNT = 1 + CKE_CAUSE_ROWS,
} CkeCause;

/* A CkeCause, or one of the values below, which are nobody's fault. */
typedef uint8_t CkeLine;

enum {
    CKE_LINE_KERNELS = CKE_CAUSE_COUNT,
    CKE_LINE_COMMUNICATION,
    CKE_LINE_TRANSFERS,
    CKE_LINE_HANDOVER, /* the device's own short delay between two operations */
    CKE_LINE_TRACING,
    CKE_LINE_COUNT,
};

/* A set, made of CKE_CAUSE_BIT()s. */
typedef uint32_t CkeCauses;

/* Empty for CKE_CAUSE_NONE, and for lines that are no cause. */
#define CKE_CAUSE_BIT(line)                                                                        \
    ((line) && (line) < CKE_CAUSE_COUNT ? (CkeCauses)1 << (line) : (CkeCauses)0)

/* The order within one queue. */
#define CKE_QUEUE_ORDER (CKE_CAUSE_BIT(CKE_CAUSE_SAME_QUEUE) | CKE_CAUSE_BIT(CKE_CAUSE_GRAPH_ORDER))

static inline CkeCauses cke_causes_with(CkeTrait trait)
{
    _Static_assert(CKE_CAUSE_COUNT <= 32, "CkeCauses");
    CkeCauses causes = 0;
#define CAUSE(name, number, traits, ...) causes |= (trait & (traits)) ? 1U << (number) : 0;
#include "schema/causes.def"
    return causes;
}

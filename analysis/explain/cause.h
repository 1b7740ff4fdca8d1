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

/* The table of causes: CAUSE(name, number, traits, rule).
 *
 * Numbers run from 1 without a gap. They break ties, and order the lists in reports.
 *
 * A rule is a function cke_rule_NAME() in facts/rules/. When an operation was free to start and did
 * not, the rules are tried from the top, and the first that finds its evidence names the cause.
 * ALSO(name, rule) tries one more rule for a cause. Causes with the rule `none` are found among the
 * host's calls, in how long kernels ran, or by another cause's rule. */
/* clang-format off */
#define CKE_CAUSES(CAUSE, ALSO) \
    CAUSE(SAME_QUEUE,       1, CKE_SPELLED_OUT | CKE_MOVABLE | CKE_REORDERING, same_queue) \
    CAUSE(LAZY_LOAD,       11, CKE_ERRATIC, lazy_load) \
    CAUSE(OTHER_PROCESS,   24, CKE_BOUNDED, other_process) \
    CAUSE(EVENT_WAIT,       4, CKE_SPELLED_OUT | CKE_REORDERING, event_wait) \
    CAUSE(KERNEL_LIMIT,    14, 0, kernel_limit) \
    CAUSE(DEVICE_FULL,     13, CKE_UNFIXABLE, full_until_end) \
    CAUSE(GRAPH_ORDER,      2, CKE_SPELLED_OUT | CKE_REORDERING, graph_order) \
    CAUSE(COPY_ENGINE,     15, 0, copy_engine) \
    ALSO(DEVICE_FULL, full_until_tail) \
    CAUSE(HARDWARE_QUEUE,  12, 0, hardware_queue) \
    ALSO(HARDWARE_QUEUE, timed_event) \
    CAUSE(SERIAL_DRIVER,   23, 0, serial_driver) \
    CAUSE(DEFAULT_STREAM,   3, CKE_REORDERING, default_stream) \
    ALSO(NONE, stuck_behind) \
    CAUSE(HOST_FUNCTION,   21, CKE_MOVABLE, host_function) \
    ALSO(LAZY_LOAD, first_launch) \
    ALSO(LAZY_LOAD, first_run) \
    ALSO(OTHER_PROCESS, time_slice) \
    CAUSE(HOST_WORK,        5, CKE_REORDERING | CKE_ERRATIC, none) \
    CAUSE(SLOW_CALL,        6, CKE_ERRATIC, none) \
    CAUSE(HOST_SYNC,        7, CKE_REORDERING, none) \
    CAUSE(BLOCKING_COPY,    8, CKE_MOVABLE | CKE_REORDERING, none) \
    CAUSE(PAGEABLE_COPY,    9, CKE_MOVABLE | CKE_REORDERING, none) \
    CAUSE(BLOCKING_CALL,   10, CKE_REORDERING, none) \
    CAUSE(LAUNCH_BOUND,    16, CKE_ERRATIC, none) \
    CAUSE(LAUNCH_BLOCKING, 17, CKE_REORDERING, none) \
    CAUSE(LAUNCH_QUEUE,    18, 0, none) \
    CAUSE(THREAD_TURNS,    26, CKE_REORDERING | CKE_BOUNDED, none) \
    CAUSE(PRIORITY,        19, 0, none) \
    CAUSE(PAGE_FAULTS,     20, 0, none) \
    CAUSE(CONTENTION,      22, CKE_UNFIXABLE, none) \
    CAUSE(UNEXPLAINED,     25, CKE_UNFIXABLE, none)
/* clang-format on */

#define CKE_SKIP_ROW(...)
#define CKE_NUMBER_ROW(name, number, ...) CKE_CAUSE_##name = (number),
#define CKE_COUNT_ROW(...) 0,

typedef enum {
    CKE_CAUSE_NONE, /* it started as soon as it was launched */
    CKE_CAUSE_COUNT = 1 + sizeof(char[]){CKE_CAUSES(CKE_COUNT_ROW, CKE_SKIP_ROW)},
    CKE_CAUSES(CKE_NUMBER_ROW, CKE_SKIP_ROW)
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
#define CKE_TRAIT_ROW(name, number, traits, rule) causes |= (trait & (traits)) ? 1U << (number) : 0;
    CKE_CAUSES(CKE_TRAIT_ROW, CKE_SKIP_ROW)
    return causes;
}

/* How the measured blocks of one device used its SMs.
 *
 * Intervals are half-open. "Kernels" are launches: two launches of one function are two kernels. */
#pragma once

#include "analysis/selection.h"

typedef struct {
    uint32_t sm;
    int64_t blocks;
    int64_t kernels;
    int64_t busy_ns;   /* with at least one block */
    int64_t shared_ns; /* with blocks of at least two kernels */
    uint32_t max_resident_blocks;
} CkeSmUsage;

typedef struct {
    uint32_t blocks; /* within the window */
    uint32_t sms;
    /* How long most of the device's SMs stood idle, after the kernel had started its last block and
     * left at least half of the SMs that it used. */
    int64_t tail_ns;
} CkeKernelUsage;

typedef struct {
    GArray *sms;             /* CkeSmUsage by number, idle ones included; none without blocks */
    CkeKernelUsage *kernels; /* for the device's slice of operations */
    int64_t blocks;
    int64_t kernel_count;
    int64_t whole_kernel_count; /* those of which the trace has every block */
    uint32_t used_sms;
    int64_t span_ns;        /* from the first block's start to the last one's end */
    int64_t busy_ns;        /* with at least one block */
    int64_t mostly_idle_ns; /* the part of it with more than half of the SMs idle */
    int64_t shared_ns;      /* with an SM that holds blocks of several kernels */
    int64_t separate_ns;    /* with blocks of several kernels, and no such SM */
} CkeBlockUsage;

/* `device` is an index. The trace needs CKE_LOAD_BLOCKS. */
CkeBlockUsage cke_block_usage_measure(const CkeSelection *selection, uint32_t device);
void cke_block_usage_clear(CkeBlockUsage *usage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeBlockUsage, cke_block_usage_clear)

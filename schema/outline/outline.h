/* A large trace in a few megabytes: each device's exact totals, and what each queue and thread did
 * in each "bin" of time, of which there are some thousands.
 *
 * The writer stores it when it finishes. For a file without one, such as an older or a killed
 * recording, it is worked out in one pass over the tables. */
#pragma once

#include "schema/time_index.h"

/* A trace with no more operations is quick to load whole, and stores no outline. */
#define CKE_OUTLINE_SMALL_TRACE 65536

/* Time is sorted by its "mix": the kinds of work that ran in it, with a bit for each. */
typedef enum {
    CKE_WORK_COMPUTE,
    CKE_WORK_COMMUNICATION,
    CKE_WORK_TRANSFER,
    CKE_WORK_COUNT,
} CkeWork;

#define CKE_MIX_COUNT (1 << CKE_WORK_COUNT)

/* `running` is by CkeWork. */
static inline unsigned cke_mix_of(const int64_t *running)
{
    return (running[CKE_WORK_COMPUTE] > 0) << CKE_WORK_COMPUTE |
           (running[CKE_WORK_COMMUNICATION] > 0) << CKE_WORK_COMMUNICATION |
           (running[CKE_WORK_TRANSFER] > 0) << CKE_WORK_TRANSFER;
}

/* Its members are the columns of the table `outline_total`, in order. */
typedef struct {
    int64_t device; /* its id */
    int64_t start_ns;
    int64_t end_ns;
    int64_t kernels;
    int64_t transfers;
    int64_t queues;
    int64_t kernel_sum_ns;
    int64_t kernel_overlap_ns;
    int64_t max_concurrent_kernels;
    int64_t mixes_ns[CKE_MIX_COUNT]; /* the first is idle time */
} CkeOutlineTotal;

/* These numbers, and the bytes of the two structs below, are part of the file format. */
typedef enum {
    CKE_OUTLINE_QUEUE,
    CKE_OUTLINE_CALLS,
    CKE_OUTLINE_RANGES,
    CKE_OUTLINE_LEVELS,
    CKE_OUTLINE_KIND_COUNT,
} CkeOutlineKind;

/* For the keys up to CKE_KEY_RANGE. */
static inline CkeOutlineKind cke_outline_kind_of(CkeIndexKey key)
{
    return (const CkeOutlineKind[]){CKE_OUTLINE_QUEUE, CKE_OUTLINE_CALLS, CKE_OUTLINE_RANGES}[key];
}

/* A bin of a queue or a thread. */
typedef struct {
    float busy;     /* the share of the bin; exactly 0 only where nothing ran */
    uint32_t shape; /* of a queue's longest operation in it; see cke_part_shape() */
} CkeOutlineCell;

/* How many kernels a device ran during a bin, or during a column of pixels. */
typedef struct {
    float mean;    /* kernels running, on average */
    float overlap; /* the share with two or more; exactly 0 when there is none */
    uint32_t peak;
} CkeLevel;

typedef struct {
    CkeOutlineKind kind;
    int64_t subject; /* a queue, a thread, or a device's id */
    int64_t start_ns;
    int64_t bin_ns;
    uint32_t bin_count;
    void *bins; /* CkeLevel for CKE_OUTLINE_LEVELS, otherwise CkeOutlineCell */
} CkeOutlineLane;

typedef struct {
    GArray *totals; /* of CkeOutlineTotal, for the devices that have an operation */
    GArray *lanes;  /* of CkeOutlineLane, by kind and subject */
} CkeOutline;

CkeOutline *cke_outline_new(void);
void cke_outline_free(CkeOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeOutline, cke_outline_free)

void cke_outline_store(const CkeOutline *outline, CkeInserter *inserter);

/* NULL unless the file has one that is sound, and is of that many operations. */
CkeOutline *cke_outline_read(CkeScan scan, int64_t operations);

/* NULL for a device without operations. */
const CkeOutlineTotal *cke_outline_total(const CkeOutline *outline, int64_t device_id);

/* NULL for a subject that did nothing, and where `outline` is. */
const CkeOutlineLane *cke_outline_lane(const CkeOutline *outline, CkeOutlineKind kind,
                                       int64_t subject);

/* For whoever has added lanes. */
void cke_outline_sort(CkeOutline *outline);

static inline size_t cke_outline_bin_size(CkeOutlineKind kind)
{
    return kind == CKE_OUTLINE_LEVELS ? sizeof(CkeLevel) : sizeof(CkeOutlineCell);
}

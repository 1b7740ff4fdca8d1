/* One rank of a job, reduced to what comparing it with the others needs. It refers to no trace, so
 * a job is never in memory whole, and a rank can be reduced on the host where its trace lies.
 *
 * A rank is one process's work on one device. Its times count from `base_ns`, its first operation.
 */
#pragma once

#include "analysis/times.h"
#include "schema/collectives.h"

/* 52 days. No time of a rank lies further from its base, so that sums of a few cannot overflow. */
#define CKE_RANK_TIME_LIMIT_NS (INT64_C(1) << 52)

/* The fractions of a CkeBend are of this. */
#define CKE_BEND_WHOLE (UINT32_C(1) << 31)

/* A collective's exposed time adds up along a line that is straight between these. */
typedef struct {
    uint32_t elapsed; /* of its duration */
    uint32_t exposed; /* of its exposed time */
} CkeBend;

/* A rank's part in a collective: one kernel. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t exposed_ns; /* with no other kind of kernel running */
    uint32_t operation; /* its index in the trace */
    uint32_t sequence;  /* or CKE_NONE */
    uint32_t step;      /* among the rank's steady steps, or CKE_NONE */
    uint32_t label;     /* the N of the ProfilerStep#N that launched it, or CKE_NONE */
    uint32_t first_bend;
    uint16_t bend_count;
    uint16_t kind; /* CkeCollectiveKind */
} CkeRankPart;

/* What the ends of a collective's parts say about each other. */
typedef enum {
    CKE_SERIES_JOINT,  /* all ranks end at about one time */
    CKE_SERIES_ROOTED, /* they often do */
    CKE_SERIES_LOOSE,  /* it may be no collective at all, but traffic between pairs */
    CKE_SERIES_COUNT,
} CkeSeriesKind;

/* The parts of one kind on one communicator or, where the trace names none, on one stream. */
typedef struct {
    char *communicator; /* or "" */
    uint32_t kind;      /* CkeSeriesKind */
    uint32_t ranks;     /* in the communicator, or 0 */
    CkeRankPart *parts; /* by start */
    uint32_t count;     /* at least 1 */
} CkeSeries;

/* These divide the steady steps. Time goes to the first that applies. */
typedef enum {
    CKE_SPENT_KERNELS,
    CKE_SPENT_COMMUNICATION,
    CKE_SPENT_TRANSFERS,
    CKE_SPENT_IDLE,
    CKE_SPENT_COUNT,
} CkeSpent;

typedef enum {
    CKE_DETAIL_KERNEL, /* the launches of one name and size */
    CKE_DETAIL_RANGE,  /* the device was idle while the host was in ranges of this name */
    CKE_DETAIL_LOADER, /* the same, for a data loader's range */
    CKE_DETAIL_SITE,   /* it was idle before launches from this line */
    CKE_DETAIL_COUNT,
} CkeDetailKind;

/* A closer look at some of the steady steps' time. A rank keeps only its largest. */
typedef struct {
    int64_t ns;
    int64_t count;
    int64_t host_ns; /* in a range, whatever the device did */
    uint32_t kind;   /* CkeDetailKind */
    uint32_t size;   /* a hash of a kernel's grid and block */
    char *name;
} CkeDetail;

/* Names are from g_ref_string_new_intern(): all ranks share them, and equal ones are one pointer.
 */
typedef struct {
    char *path;
    char *source; /* the profiler */
    CkeMembership member;
    int64_t pid;
    uint32_t process;     /* its index in the trace; a summary lacks it */
    int64_t device;       /* its id */
    uint64_t fingerprint; /* of its operations' times */
    int64_t base_ns;      /* on its trace's clock */
    int64_t origin_ns;    /* the UTC of that clock's 0, or CKE_UNKNOWN */
    bool is_complete;     /* its trace lost nothing */

    uint32_t steps;   /* at least 1 */
    bool has_steps;   /* otherwise all of its work counts as one */
    int64_t began_ns; /* its first steady step */
    int64_t spent_ns[CKE_SPENT_COUNT];
    GArray *details;

    int64_t communication_ns; /* in the whole trace, as is the next */
    int64_t exposed_ns;
    uint32_t pairs; /* kernels that are known to be one send or one receive */
    GArray *series;
    GArray *bends;
} CkeRank;

/* A rank's place on the clock of its job. */
typedef struct {
    int64_t offset_ns; /* from the rank's times to the first rank's, at its time 0 */
    double drift;      /* more, for each nanosecond after that */
    /* The first rank of those that collectives tie it to. Between such islands, only the hosts'
     * time of day sets the clocks. */
    uint32_t island;
} CkeClock;

/* With empty arrays, and no names. */
CkeRank *cke_rank_new(const char *path);
void cke_rank_free(CkeRank *rank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeRank, cke_rank_free)

/* An empty array that owns its CkeRanks. */
GPtrArray *cke_ranks_new(void);

/* The mean of its steady steps. */
int64_t cke_rank_step_ns(const CkeRank *rank);

/* How much of the part's first `elapsed_ns` was exposed. */
int64_t cke_rank_exposed_within(const CkeRank *rank, const CkeRankPart *part, int64_t elapsed_ns);

static inline const CkeSeries *cke_rank_series(const CkeRank *rank, unsigned index)
{
    return &g_array_index(rank->series, CkeSeries, index);
}

/* From the clock of its trace. */
static inline int64_t cke_rank_time(const CkeRank *rank, int64_t trace_ns)
{
    return CLAMP(trace_ns - rank->base_ns, -CKE_RANK_TIME_LIMIT_NS, CKE_RANK_TIME_LIMIT_NS);
}

static inline int64_t cke_part_ns(const CkeRankPart *part)
{
    return part->end_ns - part->start_ns;
}

static inline int64_t cke_clock_time(const CkeClock *clock, int64_t rank_ns)
{
    return rank_ns + clock->offset_ns + (int64_t)(clock->drift * (double)rank_ns);
}

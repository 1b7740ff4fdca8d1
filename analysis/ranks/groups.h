/* A "group" is the series of several ranks that hold the same collectives: a communicator, as far
 * as the files show it. Where they name none, series belong together if their ends keep time. */
#pragma once

#include "analysis/ranks/pairing.h"

typedef struct {
    uint32_t rank; /* its index */
    const CkeSeries *series;
    uint32_t *places; /* for each part, the reference's or CKE_NONE; NULL for the reference */
    CkeFitting fitting;
    bool keeps_time;  /* with the reference, so that its clock can be set by this group */
    bool is_doubtful; /* of a reference: its group may be several, and so is not matched */
} CkeMember;

/* Without members. It owns their `places`. */
GArray *cke_group_new(void);

/* A new array of groups. Each is a GArray of CkeMember by rank, and its first is the reference.
 * Every series of the ranks is in exactly one.
 *
 * With `clocks`, which may be NULL, nameless series must also end at the same times. */
GPtrArray *cke_groups_find(const GPtrArray *ranks, const CkeClock *clocks);

static inline const CkeMember *cke_group_member(const GArray *group, unsigned index)
{
    return &g_array_index(group, CkeMember, index);
}

static inline const CkeSeries *cke_group_reference(const GArray *group)
{
    return cke_group_member(group, 0)->series;
}

static inline uint32_t cke_member_place(const CkeMember *member, uint32_t part)
{
    return member->places ? member->places[part] : part;
}

/* False for what may be traffic between pairs of ranks, whose ends need not agree. */
static inline bool cke_group_is_collective(const GArray *group, unsigned rank_count)
{
    const CkeSeries *reference = cke_group_reference(group);
    return reference->kind != CKE_SERIES_LOOSE || group->len == rank_count ||
           (group->len > 2 && (*reference->communicator || !reference->parts->kind));
}

/* What each fix does to the calls, operations and edges of the facts. A fix does only what it would
 * do in the program: pinning memory, for one, makes a copy faster and frees the host, but the copy
 * still takes time. */
#pragma once

#include "analysis/explain/steps/steps.h"

/* A length of time, and what it becomes when one of some causes is fixed. */
typedef struct {
    float ns;
    float eased_ns;
    CkeCauses eased_by;
} CkeEffort;

typedef enum {
    CKE_LINK_RECORDED, /* the program's calls ask for it */
    CKE_LINK_INFERRED, /* from the times */
    CKE_LINK_CLOSING,  /* the wait that ends a step */
    CKE_LINK_DATA,     /* the two share a buffer */
    CKE_LINK_FENCE,    /* what is left of a queue's order, for another reason than a buffer */
} CkeLinkRole;

typedef struct {
    uint32_t source;
    uint32_t target;
    CkeEffort lag;
    CkeCauses removed_by;
    CkeCauses added_by; /* where not empty, the link exists only with one of these fixed */
    bool from_start;
    uint8_t role;  /* CkeLinkRole */
    bool is_event; /* the program's own event or barrier, even if no gain is counted for it */
} CkeLink;

static inline bool cke_link_is_kept(const CkeLink *link, CkeCauses fixed)
{
    return !(link->removed_by & fixed) && (!link->added_by || link->added_by & fixed);
}

static inline double cke_effort_ns(CkeEffort effort, CkeCauses fixed)
{
    return effort.eased_by & fixed ? effort.eased_ns : effort.ns;
}

/* The time between a call and the one that it followed. */
CkeEffort cke_fixes_gap(const CkeFacts *facts, uint32_t call);

/* The call's own time, after its wait. */
CkeEffort cke_fixes_call(const CkeFacts *facts, const CkeSteps *steps, uint32_t call);

/* The causes whose fix ends the call's waiting. */
CkeCauses cke_fixes_wait(const CkeFacts *facts, const CkeSteps *steps, uint32_t call);

CkeEffort cke_fixes_operation(const CkeFacts *facts, uint32_t operation);

/* The share of its device's memory bandwidth that a kernel takes if it goes once through its
 * buffers. 0 where that is unknown. */
float cke_fixes_traffic(const CkeFacts *facts, uint32_t operation);

/* What keeps the order of two users of a buffer, whatever else a fix removes. */
CkeLink cke_fixes_need(const CkeFacts *facts, uint32_t earlier, uint32_t later);

/* An edge into any node, without its tasks. Order within a queue stays: see reorder.h. */
CkeLink cke_fixes_edge(const CkeFacts *facts, uint32_t node, uint32_t edge);

static inline bool cke_is_queue_order(CkeCause cause)
{
    return CKE_CAUSE_BIT(cause) & CKE_QUEUE_ORDER;
}

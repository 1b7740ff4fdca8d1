/* What a rule sees, and what it answers. An operation was free to start at `ready_ns`, and started
 * later; a rule asks what else happened just then. */
#pragma once

#include "analysis/explain/facts/room.h"

/* What is known of a queue so far, or of its whole life. */
typedef struct {
    uint32_t last;          /* its operation that ends latest so far, or CKE_NONE */
    bool overlaps_itself;   /* at any time */
    bool serialised;        /* out of order, and an operation has waited for `last` all the same */
    uint32_t stuck;         /* its latest operation that waited for room, or CKE_NONE */
    int64_t stuck_since_ns; /* when that wait began */
} CkeQueueFacts;

/* An operation at its start. */
typedef struct {
    const CkeFacts *facts;
    const CkeRoom *room;
    const CkeQueueFacts *queues;
    uint32_t queue_count;  /* of its device */
    bool default_overlaps; /* at some time, another stream ran beside the default stream */
    uint32_t index;
    const CkeOperation *waiter; /* the operation with that index */
    bool on_processor;          /* the device is a CPU */
    bool is_cuda;
    int64_t ready_ns;
    uint32_t ahead;    /* the last operation in its hardware queue, or CKE_NONE */
    bool first_launch; /* of its kernel */
} CkeMoment;

typedef struct {
    CkeCause cause;
    uint32_t blocker; /* an operation, or CKE_NONE for its own launch */
    bool after_start; /* it followed the blocker's start, not its end */
    bool proven;
    CkeResource resource; /* for a full device */
} CkeEvidence;

/* Returns whether it found its cause. `evidence` comes with that cause set, as proven and with no
 * blocker, and the rule corrects what is otherwise. The fix of the cause drops the wait for the
 * blocker. */
typedef bool CkeRule(const CkeMoment *moment, CkeEvidence *evidence);

#define ALSO(name, rule) CkeRule cke_rule_##rule;
#define CAUSE(name, number, traits, rule, ...) ALSO(name, rule)
#include "schema/causes.def"

/* The blocker, which may be CKE_NONE, ended during the wait, and the operation started promptly
 * after that. Either way, it becomes the evidence's blocker. */
bool cke_moment_follows_end(const CkeMoment *moment, uint32_t blocker, CkeEvidence *evidence);

/* The same for the start of a blocker that was launched earlier, and was itself kept waiting. */
bool cke_moment_follows_start(const CkeMoment *moment, uint32_t blocker, CkeEvidence *evidence);

/* Whether a delay is small enough for what ended at its beginning, after a wait of `waited_ns`, to
 * count as the reason for the start. */
bool cke_rules_is_prompt(const CkeRoom *room, int64_t delay_ns, int64_t waited_ns);

/* A shorter wait could be chance, so a rule with weak evidence asks for this. */
static inline bool cke_moment_waited_long(const CkeMoment *moment)
{
    return moment->waiter->start_ns - moment->ready_ns > moment->room->model->slack_ns;
}

static inline const CkeOperation *cke_moment_operation(const CkeMoment *moment, uint32_t index)
{
    return &moment->facts->trace->operations[index];
}

static inline const CkeQueue *cke_moment_queue_of(const CkeMoment *moment, uint32_t index)
{
    return &moment->facts->trace->queues[cke_moment_operation(moment, index)->queue];
}

static inline bool cke_moment_in_other_context(const CkeMoment *moment, uint32_t other)
{
    const CkeQueue *own = cke_moment_queue_of(moment, moment->index);
    return other != CKE_NONE && (cke_moment_queue_of(moment, other)->process != own->process ||
                                 cke_moment_queue_of(moment, other)->context != own->context);
}

static inline bool cke_cause_is_lack_of_room(CkeCause cause)
{
    return cause == CKE_CAUSE_DEVICE_FULL || cause == CKE_CAUSE_KERNEL_LIMIT;
}

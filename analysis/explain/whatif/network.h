/* A stretch of the facts as a network that can be replayed, with what each fix would change in it.
 *
 * It holds some operations and all that they waited for since the stretch began. Whatever had ended
 * by then keeps its measured time, and hangs on task 0. Times count from that beginning. The
 * stretch's own operations are the next tasks, in the order of their launches. */
#pragma once

#include "analysis/explain/whatif/fixes.h"

typedef struct {
    double earliest_ns;
    CkeEffort work;
    CkeCauses hidden_by; /* fixed across steps, these let it run beside another step's kernels */
    uint32_t operation;  /* or CKE_NONE */
    uint32_t site;       /* of the call, or of the launch; or CKE_NONE */
    uint32_t first_link; /* its links to other tasks end where the next task's begin */
    /* Another line at which it can be fixed, or CKE_NONE: that which captured a graph's node, or
     * which called the function that waits. */
    uint32_t outer_site;
    uint32_t fence; /* off its queue, it would follow this task and its buffers; 0 if it stays */
    float traffic;  /* as from cke_fixes_traffic() */
    bool counts;    /* the stretch lasts until it has ended */
    bool is_known;  /* as in flow.h */
    bool begins_step;
    bool ends_step; /* as in CkeMove */
} CkeTask;

/* Two tasks that share a buffer. */
typedef struct {
    uint32_t source;
    uint32_t target;
} CkeNeed;

typedef struct {
    const CkeFacts *facts;
    CkeTask *tasks; /* and one more, for its `first_link` */
    CkeLink *links; /* by source */
    GArray *needs;  /* of CkeNeed; those of one target stand together */
    uint32_t task_count;
    uint32_t own_count;  /* of the stretch's operations */
    CkeCauses causes;    /* that change anything */
    double measured_ns;  /* until the tasks that count had ended */
    double host_work_ns; /* of the thread with most */
} CkeNetwork;

/* `stretch` is a slice of the order of launches, which may be many steps or part of one. `tasks` is
 * scratch memory with a zero for each node, and is left so. */
CkeNetwork *cke_network_new(const CkeFacts *facts, const CkeSteps *steps, CkeStep stretch,
                            uint32_t *tasks);
void cke_network_free(CkeNetwork *network);

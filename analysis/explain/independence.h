/* What the buffers say about a fix: whether it is safe, what to move, and what order to keep. */
#pragma once

#include "schema/trace.h"

typedef enum {
    CKE_INDEPENDENCE_NOT_NEEDED, /* the fix drops no order */
    CKE_INDEPENDENCE_UNKNOWN,    /* the gain holds only if the work shares no data */
    CKE_NO_SHARED_BUFFERS,       /* between the operations that would now run side by side */
    CKE_SHARED_BUFFERS,          /* the operations need each other, and stay in a row */
} CkeIndependence;

#define CKE_MOST_NAMED 5

/* Operations that follow from each other, and could leave their queue together. All are indices. */
typedef struct {
    uint32_t first;
    uint32_t members[CKE_MOST_NAMED]; /* its first few, and then CKE_NONE */
    uint32_t last;
    uint32_t operations;
    uint32_t instances; /* such branches from one line, with the same first kernel and join */
    uint32_t beside;    /* comes just before `first`, which does not depend on it */
    uint32_t after;     /* the last that `first` depends on, or CKE_NONE for all before `opening` */
    uint32_t before;    /* the first of the others that depends on the branch, or CKE_NONE */
    uint32_t site;      /* the frame at which the program turns to the branch, or CKE_NONE */
    uint32_t stack;     /* that has this site, or CKE_NO_STACK */
    bool joins_next_step; /* `before` is in that */
} CkeBranch;

/* Two users of a buffer that nothing would order after the fix. */
typedef struct {
    uint32_t after;
    uint32_t before;
} CkeNeededEvent;

/* A damaged file can chain millions of frames. */
#define CKE_MOST_LIBRARY_FRAMES 256

#define CKE_MOST_BRANCHES 4
#define CKE_MOST_NEEDED_EVENTS 4

typedef struct {
    CkeIndependence independence;
    bool same_allocation; /* only their addresses tell some of those buffers apart */
    bool pooled;          /* they are tensors in PyTorch's pool */
    /* In a chain: the weaker mode of two neighbours that may both write one buffer, and so might
     * both only read it. Otherwise CKE_ACCESS_READ. */
    CkeAccessMode doubted;
    bool by_launch;     /* only some launches of a line could move, so no branch is named */
    bool by_thread;     /* threads that share a queue but no buffer can have one each */
    bool reuses_upload; /* the wait may be what lets the host refill the source of an upload */
    bool pipelines;     /* in a chain, a step need not follow the end of the one before */
    bool memory_bound;  /* the sizes of the buffers limit the gain */
    CkeBranch branches[CKE_MOST_BRANCHES]; /* in the order of their launches */
    uint32_t branch_count;
    uint32_t opening; /* with branches: the first operation that they may run beside */
    uint32_t more_branches;
    CkeNeededEvent events[CKE_MOST_NEEDED_EVENTS];
    uint32_t event_count;
    uint32_t more_events;
    /* One line launches on the default stream, each time with the buffers of one other stream. */
    bool has_home;
    struct {
        uint32_t stray;     /* one of them, */
        uint32_t neighbour; /* and an operation on that stream */
    } home;
} CkeDataAdvice;

/* The buffers do not settle that the work may overlap. */
static inline bool cke_data_advice_is_doubtful(const CkeDataAdvice *data)
{
    return data->independence == CKE_INDEPENDENCE_UNKNOWN || data->same_allocation;
}

/* The stack of the code that chose the operation's queue: for a graph's node, that of its capture.
 */
static inline uint32_t cke_stack_that_placed(const CkeTrace *trace, uint32_t index)
{
    const CkeOperation *operation = &trace->operations[index];
    uint32_t captured = cke_operation_captured_stack(trace, operation);
    return captured != CKE_NO_STACK || operation->call == CKE_NONE
               ? captured
               : trace->calls[operation->call].stack;
}

/* The user's own frame in that stack, or CKE_NONE. */
static inline uint32_t cke_site_that_placed(const CkeTrace *trace, uint32_t index)
{
    return trace->stack_count ? trace->stacks[cke_stack_that_placed(trace, index)].site : CKE_NONE;
}

/* The part of the stack that called the function of its site. CKE_NO_STACK without a site. */
uint32_t cke_stack_of_caller(const CkeTrace *trace, uint32_t stack);

/* The operation's name, as a string's index. CKE_NONE for CKE_NONE. */
static inline uint32_t cke_name_of(const CkeTrace *trace, uint32_t operation)
{
    return operation == CKE_NONE ? CKE_NONE
                                 : trace->shapes[trace->operations[operation].shape].name;
}

/* The same words describe both: a name and a line. Either may be CKE_NONE. */
bool cke_are_named_alike(const CkeTrace *trace, uint32_t one, uint32_t other);

/* The operation's stack, up to the outermost frame of the user's own in which it differs from that
 * of its neighbour: `b = self.right(x)`, and not a line inside that module. */
uint32_t cke_stack_apart_from(const CkeTrace *trace, uint32_t index, uint32_t neighbour);

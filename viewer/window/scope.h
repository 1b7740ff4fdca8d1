/* The "scope" is what the ledger and the findings are about: the selected time, or else the steady
 * steps. It is worked out on another thread, so it follows the selection a little later, with
 * CKE_CHANGED_SCOPE.
 *
 * Selecting a range selects the time in which its work ran. */
#pragma once

#include "analysis/stats/shapes.h"
#include "viewer/window/window.h"

typedef struct {
    int64_t length_ns; /* without breaks */
    CkeOverlap overlap;
    CkePayoff payoff;
} CkeScopeDevice;

typedef struct {
    const CkeDocument *document;
    const CkeFacts *facts;
    CkeSelection selection;
    const CkeExplanation *explanation; /* of the selection */
    CkeExplanation *own;               /* the same, unless it is the document's */
    CkeScopeDevice *devices;
} CkeScopePart;

/* It never changes, so a thread that holds a reference may read it. */
struct CkeScope {
    GPtrArray *documents;
    CkeScopePart *parts; /* one for each */
    char *name;          /* "Step 3", or NULL where no time is selected */
    uint32_t step;       /* the selected one, or CKE_NONE */
};

void cke_scope_init(CkeWindow *window);

CkeScope *cke_scope_ref(CkeScope *scope);
void cke_scope_unref(CkeScope *scope);

/* It has not caught up with the selection yet. */
bool cke_scope_is_pending(void);

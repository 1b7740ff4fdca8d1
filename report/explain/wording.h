/* A finding in words, for the terminal, JSON and the window alike. The texts quote the user's
 * names, already made printable, but not escaped for markup. */
#pragma once

#include "analysis/explain/explain.h"
#include "report/explain/names.h"
#include "report/explain/sentences.h"

typedef struct {
    char *summary;  /* "3 kernels waited for `nop` on the default stream." */
    char *evidence; /* the summary, and how the trace shows it */
    char **places;  /* the lines of the user's code, as in places.h */
    char *where;    /* thread, time and ranges of the worst instance */
    char *fix;      /* "Pass a stream to `nop`." */
    char *estimate; /* "8.04 ms -> 2.04 ms (estimate, if this work is independent)" */
} CkeWording;

/* It reads every operation, to find when the trace began. */
CkeWording cke_wording_of(const CkeTrace *trace, const CkeDeviceExplanation *device,
                          const CkeFinding *finding);
void cke_wording_clear(CkeWording *wording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeWording, cke_wording_clear)

/* A new copy of `fix` alone, which is quick. */
char *cke_wording_fix(const CkeTrace *trace, const CkeDeviceExplanation *device,
                      const CkeFinding *finding);

/* Whether to call a cause "likely". A wait without any known cause is neither that nor proven. */
static inline bool cke_wording_is_likely(CkeCause cause, bool proven)
{
    return !proven && cause != CKE_CAUSE_UNEXPLAINED;
}

/* How a trace's program ended, from the `exit_` keys of its meta table. */
#pragma once

#include "schema/trace.h"

/* Values of `exit_when`. Without the key, the program ended while it was being recorded. */
#define CKE_EXIT_WHILE_RECORDED "recording"
#define CKE_EXIT_AFTER_DURATION "after-duration"
#define CKE_EXIT_AFTER_CAPTURE "after-capture"
#define CKE_EXIT_AFTER_KILL "kill"

typedef struct {
    bool is_known;     /* not in other profilers' files, nor while the program runs */
    int status;        /* as a shell reports it */
    int signal;        /* that it died of, or 0 */
    bool was_killed;   /* by --kill, whatever status it then chose */
    bool was_stopped;  /* by SIGTERM, SIGINT or SIGHUP once recording was over, as a server is */
    bool has_failed;   /* any other signal, or status but 0 */
    bool failed_early; /* and while it was recorded, so the trace may show part of a run */
} CkeEnding;

CkeEnding cke_trace_ending(const CkeTrace *trace);

/* The recording ended cleanly and lost nothing, and no signal cut the program short. */
bool cke_trace_is_complete(const CkeTrace *trace);

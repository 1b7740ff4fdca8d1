/* Has each capture judged while the program runs on.
 *
 * A verdict loads the trace, which must neither stall the rings nor grow the recorder, so another
 * process prints it. One runs at a time, and captures that end meanwhile share the next. */
#pragma once

#include "recorder/options.h"

/* Starts zeroed. Only verdicts.c changes these. */
typedef struct {
    uint32_t asked;   /* captures up to this number have been handed to a process, */
    uint32_t covered; /* one verdict has been given on all captures up to this one */
    bool is_first;
    GPid pid; /* or 0 */
    int64_t began_ns;
    int64_t rests_until_ns;
} CkeVerdicts;

/* Notices the end of a verdict, and starts one on the captures up to `readable` if that is due.
 * Never blocks. */
void cke_verdicts_update(CkeVerdicts *verdicts, const CkeRecordOptions *options, const char *path,
                         uint32_t readable);

/* Ends the process of a verdict that is under way. */
void cke_verdicts_abandon(CkeVerdicts *verdicts);

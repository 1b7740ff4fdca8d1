/* --capture-range: whether a capture is on, and the rows of `capture` and `pause`.
 *
 * A signal starts and stops a capture. With the program's own marks, it lasts while any process has
 * a mark open. Collectors send nothing in between; collector/ring/capture.h is their side. */
#pragma once

#include "collector/ring/settings.h"
#include "schema/writer.h"

/* Only captures.c changes these. Times are the trace's, unless they say "host". */
typedef struct {
    CkeWriter *writer;
    const char *range; /* --capture-range, or NULL */
    CkeTrigger trigger;
    bool is_on;
    uint32_t count;          /* the one that is on included */
    CkeInterval last;        /* while it is on, its end is that of the latest mark to end */
    int64_t changed_host_ns; /* when `is_on` last changed */
    bool was_left_on;        /* the last one ended only because the program did */
    uint64_t open_marks;
} CkeCaptures;

/* What one process has said. Starts zeroed. */
typedef struct {
    uint32_t begun;
    uint64_t open;
    bool is_paused;
    int64_t paused_ns;
    uint32_t captures_before_pause; /* that were over by then */
} CkeMarks;

CkeCaptures cke_captures_new(CkeWriter *writer, const char *range);

static inline bool cke_captures_are_between(const CkeCaptures *captures)
{
    return captures->range && !captures->is_on;
}

void cke_captures_start(CkeCaptures *captures, int64_t time_ns);
void cke_captures_stop(CkeCaptures *captures, int64_t time_ns);

void cke_captures_begin_mark(CkeCaptures *captures, CkeMarks *marks, int64_t time_ns);
void cke_captures_end_mark(CkeCaptures *captures, CkeMarks *marks, int64_t time_ns);

void cke_captures_pause(const CkeCaptures *captures, CkeMarks *marks, int64_t time_ns);
void cke_captures_resume(const CkeCaptures *captures, CkeMarks *marks, uint32_t process,
                         int64_t time_ns);

/* The process has ended, which ends its marks. A pause that it never came back from is a loss. */
void cke_captures_forget(CkeCaptures *captures, CkeMarks *marks, int64_t now_ns);

/* The recording ends. Adds a notice if no capture began, or if the last is still on. */
void cke_captures_finish(CkeCaptures *captures, int64_t now_ns);

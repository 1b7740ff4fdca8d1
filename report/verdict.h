/* What a recording ends with: a small timeline for the terminal, and whether kernels overlapped. */
#pragma once

#include "report/sample.h"
#include "report/text.h"

typedef struct {
    const CkeSample *sample;
    const CkeOutline *outline; /* of all that the sample stands for, unless the sample is all */
} CkeJudged;

/* A new string of whole lines, the last of which says what to run next. It tells of losses and
 * notices, and gives the likely reasons when there is no GPU work. */
char *cke_verdict_text(const CkeJudged *judged, CkeTerminal terminal);

/* The same for the captures from index `first` to `last`, while the program runs on. The sample
 * has no explanation where they hold no work. */
char *cke_verdict_on_captures(const CkeJudged *judged, uint32_t first, uint32_t last,
                              CkeTerminal terminal);

/* What is known about why a recording holds no GPU work. */
typedef struct {
    int exit_status;
    const char *api;   /* --api, or NULL */
    bool has_window;   /* --delay or --duration */
    bool has_captures; /* --capture-range */
    bool has_warnings;
    bool is_incomplete; /* so nothing is known about what the program did */
    bool used_an_api;
} CkeNoWork;

/* The verdict on such a recording, less its warnings, for a caller that need not load it. */
void cke_verdict_append_no_work(const CkeNoWork *known, GString *out, CkeTerminal terminal);

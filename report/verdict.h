/* What a recording ends with: a small timeline for the terminal, and whether kernels overlapped. */
#pragma once

#include "report/text.h"
#include "schema/trace.h"

/* Explaining more operations would keep the user waiting for seconds after every run. A larger
 * trace therefore need not be loaded with its host calls or blocks. */
#define CKE_VERDICT_MOST_EXPLAINED 1000000

/* A new string of whole lines, the last of which says what to run next. It tells of losses and
 * notices, and gives the likely reasons when there is no GPU work. Load with CKE_LOAD_HOST. */
char *cke_verdict_text(const CkeTrace *trace, CkeTerminal terminal);

/* The same for the captures from index `first` to `last`, while the program runs on. */
char *cke_verdict_on_captures(const CkeTrace *trace, uint32_t first, uint32_t last,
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

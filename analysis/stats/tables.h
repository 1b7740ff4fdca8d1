/* The tables of `ckeprof stats --by`, each a new CkeTable about a selection. */
#pragma once

#include "analysis/selection.h"
#include "analysis/table.h"

CkeTable *cke_stats_by_device(const CkeSelection *selection);
CkeTable *cke_stats_by_queue(const CkeSelection *selection);
CkeTable *cke_stats_by_kernel(const CkeSelection *selection);

/* By kernel and launch shape: its duration alone, and its duration when overlapped. */
CkeTable *cke_stats_by_shape(const CkeSelection *selection);

/* Which kernels, and which queues, ran kernels at the same time. */
CkeTable *cke_stats_by_pair(const CkeSelection *selection);
CkeTable *cke_stats_by_range(const CkeSelection *selection);

typedef struct {
    const char *name; /* after --by */
    unsigned parts;   /* the CkeLoadParts that it needs */
    CkeTable *(*build)(const CkeSelection *selection);
    const char *when_empty; /* why there are no rows although the trace has GPU work */
    /* What rows cannot say: lines under the text table, and members beside "rows". May be NULL. */
    void (*append_text)(const CkeSelection *selection, GString *out, CkeTerminal terminal);
    void (*write_json)(const CkeSelection *selection, CkeJson *json);
} CkeStatsTable;

/* Ends with a row whose name is NULL. */
extern const CkeStatsTable cke_stats_tables[];

/* An "excerpt" is the selected time of the open traces, copied so that another thread can compute a
 * table from it while the user goes on. */
#pragma once

#include "report/stats/sheet.h"
#include "viewer/timeline/scene.h"

typedef struct {
    GPtrArray *documents;
    CkeSelection *selections;        /* one for each; they borrow from the documents */
    const CkeStatsTable *table;      /* NULL for the comparison of two traces */
    const CkeExplanation *steady[2]; /* whose steps that compares, where no time is selected */
} CkeExcerpt;

/* All time when none is selected. `table` is a name for `stats --by` or, with two documents,
 * "diff". */
CkeExcerpt *cke_excerpt_new(const CkeScene *scene, const char *table);
void cke_excerpt_free(CkeExcerpt *excerpt);

/* With a first column for the file when there are several. A comparison may set `remark` to a new
 * clause on the speed. */
CkeTable *cke_excerpt_tabulate(const CkeExcerpt *excerpt, char **remark);

/* Writes what `ckeprof stats --by TABLE` or `ckeprof diff` would. Returns what cke_sheet_add()
 * does. */
const char *cke_excerpt_write(const CkeExcerpt *excerpt, CkeSheetFormat format, FILE *stream);

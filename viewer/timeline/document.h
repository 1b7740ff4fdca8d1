/* A "document" is an open trace, with everything that is derived from it once: lanes, overlap,
 * warnings.
 *
 * Of a large trace, a document holds only a part, and its selection is that part's time. The
 * overlap, the verdict, `work` and `extent` are still those of the whole. See parts.h.
 *
 * Opening and explaining take long, and may run on any thread. */
#pragma once

#include "analysis/explain/explain.h"
#include "analysis/overlap.h"
#include "report/filter.h"
#include "viewer/timeline/large.h"
#include "viewer/timeline/ranks.h"

typedef struct {
    CkeTrace *trace;
    char *name;             /* the file's, printable */
    CkeSelection selection; /* what the filters leave */
    GPtrArray *sections;    /* of CkeSection */
    CkeOverlap *overlaps;   /* by device */
    CkeOverlap total;       /* their counts and kernel times, summed */
    int64_t *shape_ns;      /* the time in the chosen operations of each shape */
    bool has_blocks;
    CkeLargeTrace *large; /* or NULL */
    char *step;           /* the filter's, for the next part */

    int64_t origin_ns;  /* what the ruler calls 0: the first operation's start, until aligned */
    CkeInterval work;   /* the selected operations */
    CkeInterval extent; /* everything, the host's calls too */

    CkeShownJob *job; /* NULL unless it is open with the other ranks of its job */

    char *verdict;    /* one sentence on whether kernels overlapped */
    char **warnings;  /* sentences on what is missing or distorted */
    bool is_doubtful; /* the figures may be wrong, so the warnings go above the timeline */

    /* These two belong to the thread that paints. */
    CkeExplanation *explanation; /* NULL until it is set */
    char **labels;
} CkeDocument;

CkeDocument *cke_document_open(const char *path, const CkeFilter *filter, CkeProgress progress,
                               GError **error);

/* Takes the trace, also when it fails. */
CkeDocument *cke_document_new(CkeTrace *trace, const CkeFilter *filter, CkeProgress progress,
                              GError **error);

/* Another part of a large trace. One thread at a time may load parts of it. */
CkeDocument *cke_document_load_part(const CkeDocument *document, CkeInterval time,
                                    CkeProgress progress, GError **error);

/* A new explanation that keeps its facts; NULL when cancelled. */
CkeExplanation *cke_document_explain(const CkeDocument *document, CkeProgress progress);

/* New: "8.56 s from 18.5 s on", for a part of a large trace; otherwise NULL. */
char *cke_document_part_text(const CkeDocument *document);

/* It is freed once more often than this was called. */
CkeDocument *cke_document_ref(CkeDocument *document);
void cke_document_free(CkeDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeDocument, cke_document_free)

unsigned cke_count_working_devices(const CkeTrace *trace);

/* A new sentence like a document's verdict, about a part of it. */
char *cke_selection_verdict(const CkeSelection *selection);

/* What a time in a break gets, in place of any claim that the device was idle. */
extern const char cke_unrecorded_remark[];

/* The short printable name of an item or a shape. The document owns it. */
const char *cke_document_label(CkeDocument *document, CkeItemKind kind, uint32_t index);
const char *cke_document_shape_label(CkeDocument *document, const CkeShape *shape);

/* The string that names an item. */
uint32_t cke_document_item_name(const CkeDocument *document, CkeItemKind kind, uint32_t index);

/* The queue, thread or SM lane that an item belongs to, or NULL when it was filtered out. */
const CkeLane *cke_document_lane_of(const CkeDocument *document, CkeItemKind kind, uint32_t index,
                                    const CkeSection **section);

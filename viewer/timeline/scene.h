/* A "scene" is what the timeline shows: the documents, the time in view, the places of the lanes,
 * and the selection.
 *
 * Several documents stack on one time scale. Scene time counts nanoseconds from each document's
 * origin, and places are logical pixels from the top left corner. Read the fields freely, but
 * change those under "Kept by the functions" only through the functions. */
#pragma once

#include "analysis/dependencies.h"
#include "report/text.h"
#include "viewer/timeline/document.h"
#include "viewer/timeline/estimate.h"
#include "viewer/timeline/matches.h"
#include "viewer/timeline/palette.h"
#include "viewer/timeline/survey.h"
#include "viewer/timeline/theme.h"

/* In pixels. Neighbouring items that together are narrower are drawn as one box, a "fold". */
#define CKE_FOLD_WIDTH 4

/* An operation, block, range or call, by its index in the trace. */
typedef struct {
    CkeItemKind kind;
    unsigned document;
    uint32_t index;
} CkeItem;

/* An interval of scene time. */
typedef struct {
    double start_ns;
    double end_ns;
} CkeStretch;

/* A lane or a section's heading, at its place on the screen. */
typedef struct {
    unsigned document;
    const CkeSection *section;
    const CkeLane *lane; /* NULL for the heading */
    double top;          /* before scrolling */
    double height;
    /* 0 for an SM lane whose blocks would be too thin or narrow, and which shows residencies. */
    unsigned rows;
    unsigned fold_width; /* runs narrower than this are folded into one box */
    bool is_pinned;
} CkeBand;

/* A lane that the user keeps above the others. */
typedef struct {
    unsigned document;
    uint32_t device;
    CkeLaneKind kind;
    uint32_t subject;
} CkePin;

/* The strip of steps has a bar for each or, where they are too many, for the longest of several.
 * In a large trace, it is for the mean step of a leg, or of the slowest of several. */
typedef struct {
    CkeInterval all; /* the time that it stands for */
    CkeInterval aim; /* the longest step or, for an estimate, the time to look for it in */
    int64_t ns;
    uint32_t step; /* CKE_NONE in a large trace */
    bool is_estimate;
} CkeStepBar;

/* The longest step within a time, which need not be loaded. */
typedef struct {
    unsigned document;
    CkeInterval time;
    bool is_slowest; /* of the run, as far as is known; a new part may lead elsewhere */
} CkeStepGoal;

typedef struct {
    CkeTheme theme;
    bool is_picture; /* a title in place of the overview, and nothing to click */
    unsigned legend_lines;

    /* Kept by the functions. */
    CkeStretch range;      /* the selected time; empty when there is none */
    uint32_t step;         /* the step that it is, or CKE_NONE; see steps.h */
    CkeStepGoal awaited;   /* until its part is loaded, or the user goes elsewhere */
    CkeSurvey *surveys[2]; /* for a large trace with a strip of steps; otherwise NULL */
    GPtrArray *documents;
    CkeCanvas *canvas;
    CkePalette *palette;
    CkeMode mode;
    CkeItem selected;
    uint32_t lit_operation; /* highlighted: the selected one, or that of a selected block or call */
    GArray *dependencies;   /* its CkeDataDependencies; NULL where it does not show its buffers */
    GPtrArray *matches;     /* for each document, the CkeMatches of the search; or NULL */
    CkeEstimate *estimate;  /* or NULL */
    GArray *pins;           /* of CkePin */
    GHashTable *toggled;    /* the `lanes` of sections that are not folded as they started */
    CkeStretch view;
    CkeStretch work;
    CkeStretch extent;
    double scroll;
    double lane_zoom;

    double width;
    double height;
    CkeBox plot;   /* where the lanes' contents go */
    GArray *bands; /* of CkeBand, from the top */
    double bands_height;
    unsigned fixed_bands; /* the first ones, which are pinned and do not scroll */
    double fixed_height;
    GArray *step_bars[2]; /* kept between frames; see step_bars.h */
    GArray *overview;     /* of CkeLevel, kept between frames */
} CkeScene;

/* `documents` is an array of CkeDocument, which the scene keeps a reference to. Give the scene a
 * size with cke_layout_resize() before it is painted or moved. */
CkeScene *cke_scene_new(GPtrArray *documents, const char *font_family);
void cke_scene_free(CkeScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeScene, cke_scene_free)

void cke_scene_set_colouring(CkeScene *scene, CkeColouring colouring);
bool cke_scene_is_folded(const CkeScene *scene, const CkeSection *section);
void cke_scene_select(CkeScene *scene, CkeItem item);

/* Shifts a document until its `time_ns` lies under the first document's `to_ns`. */
void cke_scene_align(CkeScene *scene, unsigned document, int64_t time_ns, int64_t to_ns);

/* A device's critical path, or NULL until its document is explained. */
const CkePath *cke_scene_path(const CkeScene *scene, unsigned document, uint32_t device);

/* The view never strays far from the trace, nor gets narrower than some nanoseconds. */
void cke_scene_show(CkeScene *scene, CkeStretch stretch);
void cke_scene_fit(CkeScene *scene, CkeStretch stretch); /* with a margin */
void cke_scene_zoom(CkeScene *scene, double factor, double x);
void cke_scene_pan(CkeScene *scene, double pixels);
void cke_scene_scroll_to(CkeScene *scene, double scroll);

/* Decides, for the time in view and the lanes' heights, whether SM lanes show single blocks. */
void cke_scene_choose_detail(CkeScene *scene);

/* The operation that the selected item is, belongs to or launched; or no item. */
CkeItem cke_scene_lit(const CkeScene *scene);

/* The call that launched an operation, or no item. This and the next also take no item. */
CkeItem cke_scene_launch(const CkeScene *scene, CkeItem operation);

/* What an operation waited for last, once its document is explained; otherwise no item. */
CkeItem cke_scene_blocker(const CkeScene *scene, CkeItem operation);

CkeStretch cke_scene_item_time(const CkeScene *scene, CkeItem item);
CkeStretch cke_scene_from_trace(const CkeScene *scene, unsigned document, CkeInterval interval);

/* Rounded outwards. */
CkeInterval cke_scene_to_trace(const CkeScene *scene, unsigned document, CkeStretch stretch);

/* What the overview spans. */
CkeStretch cke_scene_overview_time(const CkeScene *scene);

static inline CkeDocument *cke_scene_document(const CkeScene *scene, unsigned index)
{
    return scene->documents->pdata[index];
}

/* NULL unless the documents are the ranks of a job. */
static inline const CkeShownJob *cke_scene_job(const CkeScene *scene)
{
    return cke_scene_document(scene, 0)->job;
}

static inline bool cke_scene_is_estimate(const CkeScene *scene, const CkeSection *section)
{
    return scene->estimate && section == &scene->estimate->section;
}

static inline bool cke_scene_has_range(const CkeScene *scene)
{
    return scene->range.end_ns > scene->range.start_ns;
}

static inline CkeLabel cke_scene_range_length(const CkeScene *scene)
{
    return cke_text_duration_typeset(
        (int64_t)MIN(scene->range.end_ns - scene->range.start_ns, (double)CKE_TIME_LIMIT_NS));
}

static inline double cke_scene_ns_per_pixel(const CkeScene *scene)
{
    return (scene->view.end_ns - scene->view.start_ns) / (scene->plot.right - scene->plot.left);
}

static inline double cke_scene_x(const CkeScene *scene, double time_ns)
{
    return scene->plot.left + (time_ns - scene->view.start_ns) / cke_scene_ns_per_pixel(scene);
}

static inline double cke_scene_time(const CkeScene *scene, double x)
{
    return scene->view.start_ns + (x - scene->plot.left) * cke_scene_ns_per_pixel(scene);
}

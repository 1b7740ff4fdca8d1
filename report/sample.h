/* Explains a trace of any size in bounded time and memory: a large one from a sample of its steps.
 * Every report of such an explanation must say so, in the words or the JSON from here. */
#pragma once

#include "analysis/explain/explain.h"
#include "analysis/sample.h"
#include "report/filter.h"
#include "report/json.h"

/* How many operations a sample starts with. It grows until it holds enough steps. */
typedef enum {
    CKE_SAMPLE_NONE = 0,
    CKE_SAMPLE_QUICK = 24 << 10,    /* for a user who has not asked, and is kept waiting */
    CKE_SAMPLE_THOROUGH = 96 << 10, /* takes all of up to CKE_SAMPLE_MOST operations */
} CkeSampleSize;

/* A sample grows no further. More is read only where the filters select nothing of it. */
#define CKE_SAMPLE_MOST 500000

typedef struct {
    CkeTrace *trace;
    CkeSelection selection;
    CkeExplanation *explanation;
    CkeInterval within; /* the time that the filters leave */
    bool is_all;        /* of that; then `place` is not set */
    CkeSamplePlace place;
} CkeSample;

/* Sets the `selection` of `options` itself. Clear the sample either way: where it was the filters
 * that failed, it has a trace, and is all. */
bool cke_sample_explain(CkeSample *sample, CkeReader *reader, const CkeFilter *filter,
                        CkeSampleSize size, CkeExplainOptions options, GError **error);
void cke_sample_clear(CkeSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeSample, cke_sample_clear)

/* New sentences on what the sample is, and how typical; NULL where it is all. */
char *cke_sample_describe(const CkeSample *sample);

/* The member "sample" of the open object. `sample` may be NULL. */
void cke_sample_write(const CkeSample *sample, CkeJson *json);

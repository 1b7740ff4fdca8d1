/* Which ranges a name means.
 *
 * "step" means the first of these that the trace has: "step" itself; "step 1" and "Step#2";
 * "ProfilerStep#3"; "optimizer.step". Two kinds at one level, such as "train step 1" and
 * "test step 1", are ambiguous. */
#pragma once

#include "schema/trace.h"

#define CKE_RANGE_EXAMPLES 6

/* The length of a name without what PyTorch's emit_nvtx() adds to tell its instances apart: 8 for
 * "aten::to, seq = 7, op_id = 9". Ranges that agree in that much have the same name. */
size_t cke_range_name_length(const char *name);

/* How well a range's name fits what the user typed, here "step". Only the best fit counts. */
typedef enum {
    CKE_FIT_NONE,
    CKE_FIT_PART,      /* "timestep 3": no match, but the first thing to suggest */
    CKE_FIT_CUT,       /* "a long na...ing" for "a long name of something" */
    CKE_FIT_PRINTED,   /* equal but for spaces and control codes */
    CKE_FIT_LAST_WORD, /* "Optimizer.step#SGD.step", which PyTorch puts inside each ProfilerStep#N
                        */
    CKE_FIT_NUMBERED_LAST_WORD, /* "ProfilerStep#7" */
    CKE_FIT_STEM,               /* "step 3", "Step" */
    CKE_FIT_WHOLE,
} CkeFit;

typedef CkeFit CkeFitOf(const char *name, const char *wanted);

typedef struct {
    CkeFit fit;
    bool *names;         /* by string: a range has this name, and none fits better */
    GPtrArray *examples; /* one of those names of each kind, up to CKE_RANGE_EXAMPLES + 1 */
    bool is_clear;       /* they match, and are not ambiguous */
} CkeRangeMatch;

/* `otherwise` is asked about the names that do not match, and may be NULL. */
CkeRangeMatch cke_range_match_find(const CkeTrace *trace, const char *wanted, CkeFitOf *otherwise);
void cke_range_match_clear(CkeRangeMatch *match);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeRangeMatch, cke_range_match_clear)

/* The length of a name without its trailing number: 4 for "step 3", "step_3" and "step[3]". */
size_t cke_range_stem_length(const char *name);

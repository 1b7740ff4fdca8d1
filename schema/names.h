/* What the names of calls and kernels mean: that cudaStreamSynchronize is a wait, or that a kernel
 * is NCCL's. The analysis never looks at a name itself; it goes by the roles and flags set here. */
#pragma once

#include "schema/trace.h"

/* PyTorch's profiler puts each step in a range of this name, followed by its number. */
#define CKE_PROFILER_STEP_RANGE "ProfilerStep"

/* The N of "ProfilerStep#N", and CKE_NONE for any other name. */
uint32_t cke_names_profiler_step(const char *range);

/* The length of a range's name without what emit_nvtx() adds, as in "aten::mm, op_id = 7". */
size_t cke_names_range_length(const char *range);

/* Whether a range is a data loader's. */
bool cke_names_is_loader(const char *range);

/* The role of calls of this name, as the view `calls` spells it: "launch", "queue-wait", ... */
const char *cke_names_role_of(const char *call);

/* Whether a kernel of this name is a collective's. */
bool cke_names_is_collective(const char *kernel);

/* The last word of a mangled name, such as "spin" in "N2ns4spin", or NULL. */
const char *cke_names_mangled_word(const char *at, size_t *length);

/* Sets CkeCall.role, CKE_SHAPE_COMMUNICATION and CkeProcess.uses_pytorch in a trace being
 * loaded. */
void cke_names_classify(CkeTrace *trace);

/* What is said about each cause. */
#pragma once

#include "analysis/explain/finding.h"

/* In the sentences, {waiters} stands for "3 kernels a step", {blocker} for the quoted name of what
 * the worst of them waited for, {blockers} for that "among others", {worst} for its own name,
 * {time} for the cause's line in the ledger, {place} for where the host was, and {resource} for
 * what the device ran out of. {graph} advises a CUDA graph, unless they are in one. {home} is the
 * operation whose stream a stray launch belongs on. {unless} gives the limits of what is known of a
 * chain. */
typedef struct {
    const char *name;
    const char *title;
    const char *summary;
    const char *evidence;
    const char *fix;
    const char *opencl_fix;   /* where it differs */
    const char *pytorch_fix;  /* likewise */
    const char *pyopencl_fix; /* where it differs from OpenCL's */
} CkeSentences;

/* By CkeLine. */
extern const CkeSentences *const cke_cause_sentences[CKE_LINE_COUNT];

/* By CkeForm. A form that gives no summary or evidence has those of its cause. */
extern const CkeSentences cke_form_sentences[CKE_FORM_COUNT];

/* "default-stream", as in JSON. It names any line. */
static inline const char *cke_cause_name(CkeLine line)
{
    return cke_cause_sentences[line]->name;
}

/* "default stream", for a heading or within a sentence. */
static inline const char *cke_cause_title(CkeLine line)
{
    return cke_cause_sentences[line]->title;
}

/* "threads", "shared memory", ... */
const char *cke_resource_name(const CkeDevice *device, CkeResource resource);

/* What a full device ran out of; NULL for the victims of any other cause. */
const char *cke_victims_resource_name(const CkeDevice *device, const CkeVictims *victims);

/* What the buffers say about a finding, in words and as JSON. Only arguments are seen, so the words
 * are never "are independent". Each function appends whole sentences, if it has any. */
#pragma once

#include "analysis/explain/finding.h"
#include "report/json.h"

/* "`a` and `b` share no buffer ...: put `b` (model.py:58) on a second stream, ...", and the events
 * that must replace the order that the fix removes. */
void cke_buffers_append_fix(GString *out, const CkeTrace *trace, const CkeDataAdvice *data);

/* How much the buffers show, and what they do not. */
void cke_buffers_append_evidence(GString *out, const CkeFinding *finding);

/* What an estimate rests on: ", if this work is independent", or "". */
const char *cke_buffers_caveat(const CkeDataAdvice *data);

/* The members of a finding from "independence" to "events". */
void cke_buffers_write(const CkeTrace *trace, const CkeDataAdvice *data, CkeJson *json);

/* Its name, with the line that tells it from `other`, and not one in a function that launches both.
 */
void cke_buffers_append_operation(GString *out, const CkeTrace *trace, uint32_t operation,
                                  uint32_t other);

/* A comparison of two traces, as text and as JSON. */
#pragma once

#include "analysis/stats/comparison.h"
#include "report/sample.h"
#include "report/table.h"

/* New: "a step is 1.29x faster". NULL where the device has nothing to be compared with. */
char *cke_comparison_word_speed(const CkeComparison *comparison, const CkeComparedDevice *device);

/* A new table of the kernels that changed. */
CkeTable *cke_comparison_tabulate(const CkeComparison *comparison);

/* `samples` are the two that the steps come from, or NULL. */
void cke_comparison_append_text(const CkeComparison *comparison, const CkeSample *samples,
                                GString *out, CkeTerminal terminal);
void cke_comparison_write_json(const CkeComparison *comparison, const CkeSample *samples,
                               CkeJson *json);

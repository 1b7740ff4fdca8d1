/* A trace in other tools' formats. Intervals are clipped to the selection's window.
 *
 * Write errors stay in the stream, for ferror(). */
#pragma once

#include "analysis/selection.h"

#include <stdio.h>

/* One row for each operation, by device and then by start. Times are those of the SQL views. */
void cke_export_csv(const CkeSelection *selection, FILE *stream);

/* Chrome trace JSON, with steps and findings, and times counted from the earliest event. */
void cke_export_perfetto(const CkeSelection *selection, FILE *stream);

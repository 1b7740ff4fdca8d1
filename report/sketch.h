/* A device's timeline in a few lines of a terminal: one lane for each of its busiest queues.
 *
 * A cell is solid only where the queue ran kernels for more than half of it, so two solid cells
 * above each other always mean real overlap. No operation is too short to leave a mark. A break
 * between captures is one column, however long it lasted. */
#pragma once

#include "analysis/overlap.h"
#include "report/text.h"

/* `device` is an index. The sketch spans the selection's window or, without one, its operations. */
void cke_sketch_append(const CkeSelection *selection, uint32_t device, size_t max_lanes,
                       GString *out, CkeTerminal terminal);

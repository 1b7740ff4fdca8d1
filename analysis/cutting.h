/* Decides what a trace that is cut down keeps of the host's side. */
#pragma once

#include "analysis/selection.h"
#include "schema/cut.h"

/* Keeps the operations of `selection`, whole, with their launches. `period` is the same selection
 * before any device or kernel was left out. A process that has kept work also keeps its other calls
 * and its ranges between the last launch before that period and the first one after it. A range
 * that reaches beyond those would look like a whole step, and is left out. */
CkeCut cke_cut_of(const CkeSelection *selection, const CkeSelection *period);

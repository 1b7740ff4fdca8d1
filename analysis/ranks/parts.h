/* A rank's communication kernels, each with what the program said about it, sorted into series. */
#pragma once

#include "analysis/explain/steps/steps.h"
#include "analysis/ranks/rank.h"

/* Sets the rank's figures from `communication_ns` on. The steps' selection is the rank's work. */
void cke_parts_find(CkeRank *rank, const CkeSteps *steps, uint32_t process);

/* Advice must fit what the program does already: CUDA graphs are no fix for one that uses them. */
#pragma once

#include "analysis/explain/advice/study.h"

/* For a finding whose victims are known. Only a chain has its `data` by then. */
CkeForm cke_forms_choose(const CkeStudy *study, const CkeFinding *finding);

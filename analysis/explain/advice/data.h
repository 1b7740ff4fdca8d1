/* What the buffers say about a fix. It goes by the replay of one stretch of the steps, and by which
 * operations run side by side there that did not before. */
#pragma once

#include "analysis/explain/advice/study.h"

/* Sets only `independence` and `same_allocation`. `closing` says that the fix counts on the waits
 * that end steps going too. */
CkeDataAdvice cke_data_judge(const CkeStudy *study, CkeFix fix, bool closing);

/* Sets all. */
CkeDataAdvice cke_data_advise(const CkeStudy *study, CkeFix fix, bool closing);

/* Adds how sure it is, and how far it reaches. */
void cke_data_describe_chain(const CkeStudy *study, CkeFinding *chain);

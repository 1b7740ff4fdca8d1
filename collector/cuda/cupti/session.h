/* Recording through CUPTI's activity API, from cuInit to the end of the process.
 *
 * One thread of its own flushes, follows --delay, --duration and the recorder's captures, and does
 * the last flush. The program's own marks switch CUPTI on their thread. */
#pragma once

#include "collector/cuda/cupti/library.h"

/* What goes wrong is reported in the trace, and the program then runs untouched.
 * `may_subscribe` lets it take CUPTI's one subscription to callbacks, which is safe only where we
 * would notice the program asking for it. */
void cke_cuda_session_start(bool may_subscribe);

/* Whether it runs in this process, on the copy of CUPTI that `function` is in. */
bool cke_cuda_session_uses(const void *function);

/* Sends what has been recorded and leaves the activity API to the program, until loan.h says that
 * the program has finished with it. */
void cke_cuda_session_lend(void);
bool cke_cuda_session_is_lent(void);

/* Records again now, if that time has come. Otherwise its thread would notice a little later. */
void cke_cuda_session_reclaim(void);

/* As cke_cuda_session_lend(), but for good. Before the start it keeps the session from starting. */
void cke_cuda_session_stand_down(void);

/* Gives a stream the program's own name for it. */
void cke_cuda_session_name_stream(CUstream stream, const char *name);

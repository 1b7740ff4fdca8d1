/* What a rival has set up in CUPTI's activity API while ckeprof has lent it. This tells when the
 * rival has finished, and lets either side find its own settings when its turn comes again. */
#pragma once

#include "collector/cuda/cupti/library.h"

/* These note what the rival asks of CUPTI. The first replaces its callbacks with ones that count
 * its buffers, and then call it. */
void cke_cuda_loan_wrap_buffers(CUpti_BuffersCallbackRequestFunc *request,
                                CUpti_BuffersCallbackCompleteFunc *complete);
void cke_cuda_loan_note_clock(CUpti_TimestampCallbackFunc clock);
void cke_cuda_loan_note_kind(CUpti_ActivityKind kind, bool is_on);

/* The rival is setting something up, so it has not finished until it has recorded. */
void cke_cuda_loan_extend(void);

/* It has recorded, switched everything off again, and has all of its buffers back. */
bool cke_cuda_loan_is_over(void);

/* Whether a rival has had a turn. */
bool cke_cuda_loan_was_made(void);

/* Gives CUPTI the rival's callbacks of its last turn, if it had one. */
void cke_cuda_loan_begin(const CkeCupti *cupti);

/* Puts CUPTI back on the system's clock. */
CUptiResult cke_cuda_loan_end(const CkeCupti *cupti);

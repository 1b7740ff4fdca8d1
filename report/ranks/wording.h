/* The sentences about a job that the terminal, JSON and the window share. All are new strings. */
#pragma once

#include "analysis/ranks/job.h"

/* Why its ranks are not one job, and what to do. */
char *cke_job_word_misfit(const CkeJob *job);

/* "8 ranks, 8 collectives matched". */
char *cke_job_word_headline(const CkeJob *job);

/* The first straggler and its reason, or that there is none. */
char *cke_job_word_verdict(const CkeJob *job);

/* "Rank 7 spends 6.00 ms more a step in the data loader ..." */
char *cke_job_word_why(const CkeJob *job, const CkeStraggler *straggler);

/* What limits the answer, for g_strfreev(). */
char **cke_job_word_notes(const CkeJob *job);

/* Static: "slow-host", "all-reduce". */
const char *cke_reason_name(CkeReason reason);
const char *cke_collective_name(CkeCollectiveKind kind);

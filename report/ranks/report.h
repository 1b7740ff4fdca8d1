/* `ckeprof ranks` as text, JSON and CSV. Each also lists the collectives if the job has kept them,
 * and CSV then lists nothing else. */
#pragma once

#include "analysis/ranks/job.h"
#include "report/text.h"

#include <stdio.h>

/* `top` limits the rows of ranks and the stragglers; 0 shows all. */
void cke_job_print(const CkeJob *job, size_t top, FILE *stream, CkeTerminal terminal);
void cke_job_write_json(const CkeJob *job, FILE *stream);
void cke_job_write_csv(const CkeJob *job, FILE *stream);

/* `ckeprof stats --by shape`, and the answer that its rows give to "did the overlap pay?". */
#pragma once

#include "analysis/stats/shapes.h"
#include "report/table.h"

CkeTable *cke_stats_by_shape(const CkeSelection *selection);

/* New sentences: the answer, and what it rests on. */
char *cke_payoff_describe(const CkePayoff *payoff);

/* A paragraph for each device on which kernels overlapped, and the shapes that matter most. */
void cke_payoff_append_text(const CkeSelection *selection, GString *out, CkeTerminal terminal);

/* The member "payoff": an object for each of those devices. */
void cke_payoff_write_json(const CkeSelection *selection, CkeJson *json);

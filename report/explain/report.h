/* An explanation as text and as JSON. Devices without a selected operation are left out. */
#pragma once

#include "report/explain/overview.h"
#include "report/explain/wording.h"
#include "report/json.h"
#include "report/sample.h"
#include "report/text.h"

typedef struct {
    const CkeSelection *selection;
    const CkeExplanation *explanation;
    bool operations;         /* also list each selected operation's wait */
    const CkeSample *sample; /* that the two are of, or NULL */
} CkeExplainReport;

static inline const char *cke_explain_confidence(bool proven)
{
    return proven ? "proven" : "likely";
}

void cke_explain_report_print(const CkeExplainReport *report, FILE *stream, CkeTerminal terminal);

/* The lines about its steps and its ledger. */
void cke_explain_append_overview(const CkeOverview *overview, GString *out, CkeTerminal terminal);

/* The lines "Where:", "Fix:" and "Gain:", each after `indent`. */
void cke_explain_append_advice(const CkeWording *words, const char *indent, GString *out,
                               CkeTerminal terminal);

/* Writes the members of the open object. */
void cke_explain_report_write(const CkeExplainReport *report, CkeJson *json);

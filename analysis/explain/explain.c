#include "analysis/explain/explain.h"

static const char *const names[CKE_CAUSE_COUNT] = {
    "none",          "same-queue",    "graph-order",    "default-stream",
    "event-wait",    "host-sync",     "blocking-copy",  "pageable-copy",
    "blocking-call", "lazy-load",     "hardware-queue", "device-full",
    "kernel-limit",  "copy-engine",   "launch-bound",   "launch-blocking",
    "serial-driver", "other-process", "unexplained"};

const char *cke_cause_name(CkeCause cause)
{
    return names[cause];
}

const char *cke_cause_title(CkeCause cause)
{
    return names[cause];
}

CkeExplanation *cke_explain(const CkeTrace *trace, G_GNUC_UNUSED const CkeExplainOptions *options)
{
    CkeExplanation *explanation = g_new0(CkeExplanation, 1);
    explanation->waits = g_new0(CkeWait, trace->operation_count);
    explanation->devices = g_new0(CkeDeviceExplanation, trace->device_count);
    explanation->device_count = trace->device_count;
    return explanation;
}

void cke_explanation_free(CkeExplanation *explanation)
{
    if (!explanation)
        return;
    g_free(explanation->waits);
    g_free(explanation->devices);
    g_free(explanation);
}

/* The part of an explanation about communication. */
#pragma once

#include "analysis/explain/explain.h"
#include "report/json.h"
#include "report/text.h"

/* Nothing where little was exposed and nothing was slowed. */
void cke_exposed_append_text(const CkeTrace *trace, const CkeDeviceExplanation *device,
                             GString *out, CkeTerminal terminal);

/* The member "communication" of the open object: null on a device without any. */
void cke_exposed_write(const CkeTrace *trace, const CkeExposed *exposed, CkeJson *json);

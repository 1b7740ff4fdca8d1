/* The sets of buffers that one process has sent. A set is written when an operation first has it,
 * so those of work outside the recording's window stay out of the trace. */
#pragma once

#include "collector/ring/wire.h"
#include "schema/writer.h"

typedef struct CkeSentAccesses CkeSentAccesses;

CkeSentAccesses *cke_sent_accesses_new(CkeWriter *writer);
void cke_sent_accesses_free(CkeSentAccesses *sent);

/* False for a damaged record. */
bool cke_sent_accesses_define(CkeSentAccesses *sent, const CkeWireAccesses *record);

/* For CkeOperation.accesses; CKE_NO_ACCESSES for an id that is unknown. */
uint32_t cke_sent_accesses_row(CkeSentAccesses *sent, uint32_t id);

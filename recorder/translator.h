/* Turns one process's records into rows of the trace, and counts those that make no sense. */
#pragma once

#include "recorder/catalog.h"
#include "recorder/reader.h"

typedef struct CkeTranslator CkeTranslator;

CkeTranslator *cke_translator_new(CkeRecording *recording, int pid);

/* A CkeRecordFunction for a translator. Records on a device's clock wait for the next flush. */
void cke_translator_consume(const CkeWireHeader *header, void *data);

/* Writes the records that were waiting. Call cke_recording_fit_clocks() first. */
void cke_translator_flush(CkeTranslator *translator);

/* False while the process buffers records, a launch is still untimed, or records are waiting. */
bool cke_translator_is_up_to_date(const CkeTranslator *translator);

/* What the process's ring is to say of captures now. */
uint64_t cke_translator_capture_word(const CkeTranslator *translator);

/* Accounts for what the process left unfinished and for what its ring lost, then frees the
 * translator. Flush first. */
void cke_translator_finish(CkeTranslator *translator, const CkeReader *reader);

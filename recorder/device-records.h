/* Operations and their blocks. Those on a device's own clock wait here until its mapping to the
 * host's clock has been fitted to them. */
#pragma once

#include "recorder/accesses.h"
#include "recorder/translation.h"

typedef struct {
    CkeTranslation *translation;
    GByteArray *waiting;                 /* whole records, one after another */
    GHashTable *launches[CKE_API_COUNT]; /* operations whose blocks are still to come */
    CkeSentAccesses *accesses;
} CkeDeviceRecords;

void cke_device_records_init(CkeDeviceRecords *records, CkeTranslation *translation);

void cke_take_clock(const CkeTranslation *translation, const CkeWireClock *sample);

/* Keeps an operation, or blocks, until the next flush. Blocks always wait, as their operation may.
 */
void cke_device_records_postpone(CkeDeviceRecords *records, const CkeWireHeader *header);

/* False for a damaged record. */
bool cke_take_operation(CkeDeviceRecords *records, const CkeWireOperation *wire);

/* Writes the records that were waiting. */
void cke_device_records_flush(CkeDeviceRecords *records);

/* Counts the blocks that never came, and frees what `records` holds. */
void cke_device_records_finish(CkeDeviceRecords *records);

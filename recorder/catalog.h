/* The things that records refer to: strings, stacks, devices, queues and threads.
 *
 * Collectors number them as they like, per process. This turns their numbers into rows of the
 * trace, and gives a physical device one row however many processes use it. */
#pragma once

#include "collector/ring/wire.h"
#include "recorder/recording.h"

/* One process's. */
typedef struct CkeCatalog CkeCatalog;

CkeCatalog *cke_catalog_new(CkeRecording *recording, int pid);
void cke_catalog_free(CkeCatalog *catalog);

void cke_catalog_define_process(CkeCatalog *catalog, const CkeWireProcess *record);
bool cke_catalog_define_string(CkeCatalog *catalog, const CkeWireString *record);
bool cke_catalog_define_stack(CkeCatalog *catalog, const CkeWireStack *record);
void cke_catalog_define_device(CkeCatalog *catalog, const CkeWireDevice *record);
void cke_catalog_define_queue(CkeCatalog *catalog, const CkeWireQueue *record);
void cke_catalog_name_queue(CkeCatalog *catalog, const CkeWireQueueName *record);

const char *cke_catalog_process_name(const CkeCatalog *catalog);

/* Demangled; "" when unknown. */
const char *cke_catalog_text(const CkeCatalog *catalog, uint32_t string);

/* NULL when unknown. */
CkeSharedDevice *cke_catalog_device(const CkeCatalog *catalog, CkeApi api, uint64_t id);
CkeClock *cke_catalog_queue_clock(const CkeCatalog *catalog, CkeApi api, uint64_t queue);

/* These give the trace's numbers, and write the rows on first use. */
uint32_t cke_catalog_process(CkeCatalog *catalog);
uint32_t cke_catalog_string(CkeCatalog *catalog, uint32_t string);
uint32_t cke_catalog_thread(CkeCatalog *catalog, uint32_t tid);
uint32_t cke_catalog_queue(CkeCatalog *catalog, CkeApi api, uint64_t queue); /* or CKE_NONE */
int64_t cke_catalog_id(CkeCatalog *catalog, CkeApi api, uint64_t number);    /* CKE_NO_ID for 0 */

/* As cke_stacks_for_call(). `call` is the trace's id. */
uint32_t cke_catalog_stack(CkeCatalog *catalog, uint32_t id, int64_t call);

/* NULL when unknown. */
CkeSentStack *cke_catalog_sent_stack(const CkeCatalog *catalog, uint32_t id);

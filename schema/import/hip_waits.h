/* Works out what HIP's calls waited for, from the handles of streams and events in their arguments.
 *
 * Kernels name their stream by a number and calls by its handle, so the two meet only in a launch.
 * A stream that launched nothing stays unknown. */
#pragma once

#include "schema/import/events.h"

typedef struct CkeHipWaits CkeHipWaits;

CkeHipWaits *cke_hip_waits_new(void);
void cke_hip_waits_free(CkeHipWaits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeHipWaits, cke_hip_waits_free)

/* Add one process's calls in the order of their starts. It borrows them. Equal handles must have
 * one address, and either may be NULL. */
void cke_hip_waits_add_call(CkeHipWaits *waits, const CkeHostEvent *call, const char *stream,
                            const char *event);

/* Says where the work of one of those calls ran. */
void cke_hip_waits_add_work(CkeHipWaits *waits, const CkeHostEvent *launch,
                            const CkeStream *stream);

void cke_hip_waits_write(CkeHipWaits *waits, CkeImport *import);

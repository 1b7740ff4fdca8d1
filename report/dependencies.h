/* Dependencies between operations, in words and as JSON. */
#pragma once

#include "analysis/dependencies.h"
#include "report/json.h"

/* "read-after-write", as in JSON. */
const char *cke_hazard_name(CkeHazard hazard);

/* What each of a trace's operations depends on. */
typedef struct CkeDependencyList CkeDependencyList;

CkeDependencyList *cke_dependency_list_new(const CkeTrace *trace);
void cke_dependency_list_free(CkeDependencyList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeDependencyList, cke_dependency_list_free)

/* The member "depends_on", which is null where the trace has no buffers. */
void cke_dependency_list_write(const CkeDependencyList *list, uint32_t operation, CkeJson *json);

/* What a search asks for, and which of a trace's names, queues and stacks have it. */
#pragma once

#include "schema/trace.h"

typedef enum {
    /* A regular expression or else plain text, in any letter case. It is looked for in names or,
     * where no name has it, in sites and the names of queues. */
    CKE_QUERY_TEXT,
    /* The others take whole texts, as a table has them. */
    CKE_QUERY_NAME,
    CKE_QUERY_QUEUE,
    CKE_QUERY_SITE,
    CKE_QUERY_FRAME, /* anywhere in the stack */
} CkeQueryKind;

typedef struct CkeQuery CkeQuery;

/* `other` is a second text that matches too, or NULL. */
CkeQuery *cke_query_new(CkeQueryKind kind, const char *text, const char *other);
void cke_query_free(CkeQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeQuery, cke_query_free)

bool cke_query_finds(CkeQuery *query, const char *text);

/* Flags by index. */
typedef struct {
    bool *names;
    bool *queues;
    bool *stacks; /* NULL where none matches */
} CkeMatches;

CkeMatches *cke_matches_new(const CkeTrace *trace, CkeQuery *query);
void cke_matches_free(CkeMatches *matches);

static inline bool cke_matches_call(const CkeMatches *matches, const CkeCall *call)
{
    return matches->names[call->name] || (matches->stacks && matches->stacks[call->stack]);
}

/* By its name, its queue, or the stack that launched or captured it. */
bool cke_matches_operation(const CkeMatches *matches, const CkeTrace *trace,
                           const CkeOperation *operation);

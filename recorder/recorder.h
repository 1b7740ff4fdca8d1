/* Runs a program under the collector and writes its trace. */
#pragma once

#include "recorder/options.h"

/* From the folder of the ckeprof program, in the build tree and installed. */
#define CKE_COLLECTOR_PATH "../lib/ckeprof/libckeprof-collector.so"

typedef struct {
    char *path;
    int wait_status;     /* the program's, as from waitpid() */
    int exit_status;     /* as a shell reports it */
    bool was_killed;     /* by --kill */
    bool is_lost;        /* `path` was deleted, moved or replaced, so it is not this trace */
    bool is_empty;       /* no process sent anything */
    bool was_judged;     /* one verdict on all of its captures has been printed */
    bool has_remarks;    /* the trace holds a loss or a notice */
    GError *trace_error; /* why the trace stops early, or NULL */
} CkeRecordResult;

void cke_record_result_free(CkeRecordResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeRecordResult, cke_record_result_free)

/* NULL, with no trace left behind, when the program could not be started. It handles signals while
 * it runs, so the calling process must have no other thread. They stay blocked afterwards, so that
 * a late one cannot replace the program's status. A caller that goes on must restore its mask. */
CkeRecordResult *cke_record(const CkeRecordOptions *options, GError **error);

/* The state of an import, and what every importer needs: beginning a file, shifting its times, and
 * keeping private texts out.
 *
 * An importer begins its file, describes processes, devices and streams (places.h), and adds events
 * (events.h). Only the places that events use are written. */
#pragma once

#include "schema/cut.h"
#include "schema/import/launches.h"
#include "schema/import/source.h"
#include "schema/privacy.h"
#include "schema/progress.h"
#include "schema/rows.h"
#include "schema/writer.h"

/* Its times count from the host's boot, so its files share a clock without saying when they began.
 */
#define CKE_PROFILER_ROCPROF "rocprofv3"

/* What a file says about itself. */
typedef struct {
    const char *profiler;
    const char *api;
    const char *host;           /* or NULL */
    const char *environment;    /* or NULL */
    int64_t origin_ns;          /* the UTC of its time 0, or CKE_UNKNOWN */
    CkeMembership member;       /* of its processes */
    bool has_own_devices;       /* nothing says which devices of two processes are one */
    const char *event_advice;   /* how to make the profiler record events, or "" */
    uint32_t side_stream_flags; /* CkeQueueFlags of the streams that it does not describe */
} CkeProvenance;

typedef struct {
    CkeWriter *writer;
    CkePrivacy privacy;
    CkeProgress progress;
    const CkeCut *cut; /* read in place of the file, or NULL */
    GStringChunk *text;
    GError *error; /* the first failure in a function that cannot return one */

    /* For all files. */
    GHashTable *files; /* their paths, by fingerprint */
    const char *first_path;
    bool counts_from_boot;
    CkeRows devices;
    GHashTable *written; /* the processes, threads and queues that the trace has */
    GHashTable *call_names;
    uint32_t source_count;
    const char *host;
    int64_t origin_ns;

    /* For the current file. */
    const char *path;
    uint32_t file_number;
    CkeProvenance provenance;
    int64_t shift_ns;       /* from its clock to the trace's */
    GHashTable *described;  /* what the file says about its places, under its own numbers */
    GHashTable *call_roles; /* by a call's id; only for those whose names have a meaning */
    CkeRows waits;          /* the calls whose names say that they wait */
    CkeLaunches *launches;
    bool has_markers;
    bool has_queue_waits;
    uint64_t uncorrelated_calls;
    int64_t last_ns;      /* the latest end so far */
    uint64_t fingerprint; /* of its operations, in any order */
} CkeImport;

/* A format. Its file defines one as `cke_importer_NAME`, and schema/open.c lists it. */
typedef struct {
    bool (*recognises)(const CkeSource *source); /* by its tables, or by its first chunk */
    bool (*read)(CkeImport *import, CkeSource *source, GError **error);
} CkeImporter;

/* An importer calls this once, before it adds any event. It fails for a file that cannot be put on
 * the clock of those before it. */
bool cke_import_begin(CkeImport *import, const CkeProvenance *provenance, GError **error);

void cke_import_notice(CkeImport *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* On the trace's clock. What overflows becomes a time that the writer counts as impossible. */
int64_t cke_import_time(const CkeImport *import, int64_t time_ns);

/* Call it for every operation, so that a file that is named twice is noticed. */
void cke_import_fingerprint(CkeImport *import, const CkeOperation *operation, int64_t pid);

/* A copy that lives as long as the import. */
static inline const char *cke_import_keep(CkeImport *import, const char *text)
{
    return text ? g_string_chunk_insert_const(import->text, text) : NULL;
}

/* Adds a word to a command line, quoted where a shell needs that. */
void cke_import_append_word(GString *line, const char *word);

/* The rest give texts as `privacy` allows them to be written. Each text may be NULL. */

/* A message, without folders and the host's name in an anonymous trace. */
const char *cke_import_shareable(CkeImport *import, const char *text);
const char *cke_import_process_name(CkeImport *import, const char *name);

/* The trace's string for a frame's file: only its base name in an anonymous trace. */
uint32_t cke_import_source_file(CkeImport *import, const char *path);

/* `line` is the program with its arguments. */
void cke_import_command(CkeImport *import, const char *program, const char *line);

/* A digest, as in a recording, so that no trace holds a device's serial number. */
const char *cke_import_identity(CkeImport *import, const char *identity);

#include "schema/reader.h"

#include "schema/outline/outliner.h"

struct CkeReader {
    sqlite3 *database;
    char *path;
    unsigned parts;
    void *owner;
    GDestroyNotify free_owner;
    CkeTimeIndex *index;
    CkeTrace *catalogue;
};

CkeReader *cke_reader_new(sqlite3 *database, const char *path, unsigned parts, void *owner,
                          GDestroyNotify free_owner, GError **error)
{
    parts |= cke_database_has_breaks(database) ? CKE_LOAD_HOST : 0;
    g_autoptr(CkeReader) reader = g_new(CkeReader, 1);
    *reader = (CkeReader){database, g_strdup(path), parts, owner, free_owner};
    return cke_trace_check_format(database, path, error) ? g_steal_pointer(&reader) : NULL;
}

void cke_reader_free(CkeReader *reader)
{
    g_clear_pointer(&reader->index, cke_time_index_free);
    cke_trace_free(reader->catalogue);
    if (reader->free_owner)
        reader->free_owner(reader->owner);
    g_free(reader->path);
    g_free(reader);
}

bool cke_reader_has_more(const CkeReader *reader, int64_t operations)
{
    return cke_scan_ids(reader->database, "operation").last >= operations;
}

static CkeScan scan_of(const CkeReader *reader, CkeProgress progress)
{
    return (CkeScan){reader->database, reader->path, .progress = progress};
}

const CkeTimeIndex *cke_reader_index(CkeReader *reader, CkeProgress progress, GError **error)
{
    if (!reader->index)
        reader->index = cke_time_index_read(scan_of(reader, progress), reader->parts, error);
    return reader->index;
}

CkeTrace *cke_reader_load(CkeReader *reader, CkeInterval time, CkeProgress progress, GError **error)
{
    CkeLoadOptions options = {reader->parts, progress};
    g_auto(CkePlan) plan = {0};
    if (!cke_is_all_time(time)) {
        const CkeTimeIndex *index = cke_reader_index(reader, progress, error);
        if (!index || !cke_plan_make(&plan, scan_of(reader, (CkeProgress){0}), index, time,
                                     reader->parts, error))
            return NULL;
        options.plan = plan.part.operation_count > 0 ? &plan : NULL;
    }
    return cke_trace_load_database(reader->database, reader->path, &options, error);
}

const CkeTrace *cke_reader_catalogue(CkeReader *reader, GError **error)
{
    if (!reader->catalogue)
        reader->catalogue =
            cke_reader_load(reader, (CkeInterval){INT64_MIN, INT64_MIN}, (CkeProgress){0}, error);
    return reader->catalogue;
}

CkeBreaks cke_reader_breaks(CkeReader *reader)
{
    const CkeTrace *catalogue =
        cke_database_has_breaks(reader->database) ? cke_reader_catalogue(reader, NULL) : NULL;
    return catalogue ? cke_breaks_of(catalogue, CKE_NONE) : (CkeBreaks){0};
}

CkeOutline *cke_reader_outline(CkeReader *reader, CkeInterval time, CkeProgress progress,
                               GError **error)
{
    const CkeTimeIndex *index = cke_reader_index(reader, progress, error);
    if (!index)
        return NULL;
    CkeScan scan = scan_of(reader, progress);
    CkeOutline *stored =
        cke_is_all_time(time)
            ? cke_outline_read(scan, cke_time_index_count(index, CKE_KEY_OPERATION))
            : NULL;
    return stored ? stored : cke_outline_measure(scan, index, time, error);
}

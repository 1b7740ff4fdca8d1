/* Reads a .nsys-rep through the SQLite export that nsys makes of it. */
#include "schema/format.h"
#include "schema/import/nsight.h"
#include "schema/import/nsys.h"

/* Of the time that reading a report takes. */
#define EXPORT_SHARE 0.7

/* Without nsys it is not recognised, and schema/import/unreadable.c says how to convert it. */
static bool is_report(const CkeSource *source)
{
    g_autofree char *nsys =
        cke_source_starts_with(source, CKE_NSYS_REPORT_START) ? cke_nsys_find() : NULL;
    return nsys != NULL;
}

static bool read_report(CkeImport *import, CkeSource *source, GError **error)
{
    CkeProgress whole = import->progress;
    g_autofree char *nsys = cke_nsys_find();
    g_auto(CkeNsysExport) export = {0};
    if (!cke_nsys_export(&export, nsys ? nsys : "nsys", source,
                         cke_progress_part(whole, 0, EXPORT_SHARE), error))
        return false;
    g_autoptr(CkeSource) exported = cke_source_open(export.path, NULL);
    if (!exported || !cke_importer_nsight.recognises(exported))
        return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                              "%s wrote no usable export of %s; check that %s has room", nsys,
                              source->path, g_get_tmp_dir());
    g_free(exported->path);
    exported->path = g_strdup(source->path);
    import->progress = cke_progress_part(whole, EXPORT_SHARE, 1);
    bool read = cke_importer_nsight.read(import, exported, error);
    import->progress = whole;
    return read;
}

const CkeImporter cke_importer_nsight_report = {is_report, read_report};

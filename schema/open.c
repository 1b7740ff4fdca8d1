#include "schema/open.h"

#include "schema/format.h"
#include "schema/import/import.h"
#include "schema/import/unreadable.h"

/* Other profilers' formats. X(NAME, ...) stands for the `cke_importer_NAME` that
 * schema/import/NAME.c defines. The first to recognise a file reads it; PyTorch's takes any
 * JSON. */
#define IMPORTERS(X)                                                                               \
    X(nsight_report, "Nsight Systems reports")                                                     \
    X(nsight, "their SQLite exports")                                                              \
    X(rocpd, "rocprofv3 databases")                                                                \
    X(rocprof_json, "rocprofv3 JSON")                                                              \
    X(pytorch, "PyTorch profiler JSON")

#define DECLARATION(name, description) extern const CkeImporter cke_importer_##name;
IMPORTERS(DECLARATION)
extern const CkeImporter cke_importer_native;

#define IMPORTER(name, description) &cke_importer_##name,
static const CkeImporter *const importers[] = {&cke_importer_native, IMPORTERS(IMPORTER)};

#define DESCRIPTION(name, description) description,
static const char *const formats[] = {IMPORTERS(DESCRIPTION)};

/* Of the time that opening another profiler's file takes; the rest is loading. */
#define IMPORT_SHARE 0.9

char *cke_foreign_formats(void)
{
    GString *list = g_string_new(formats[0]);
    for (size_t i = 1; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(list, "%s%s", i + 1 < G_N_ELEMENTS(formats) ? ", " : " and ",
                               formats[i]);
    return g_string_free(list, FALSE);
}

static const CkeImporter *importer_of(const CkeSource *source)
{
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++) {
        if (importers[i]->recognises(source))
            return importers[i];
    }
    return NULL;
}

static bool add_source(CkeImport *import, CkeSource *source, GError **error)
{
    const CkeImporter *importer = importer_of(source);
    if (importer)
        return cke_import_add(import, importer, source, error);
    g_autofree char *readable = cke_foreign_formats();
    g_autofree char *why = cke_unreadable_describe(source, readable);
    return cke_trace_fail(error, CKE_TRACE_ERROR_FOREIGN, "%s %s", source->path, why);
}

bool cke_trace_is_likely(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CkeSource) source = cke_source_open(path, &error);
    if (!source)
        return error->code != CKE_TRACE_ERROR_FOREIGN;
    const CkeImporter *importer = importer_of(source);
    if (importer != &cke_importer_pytorch)
        return importer != NULL;
    return !cke_source_mentions(source, "\"" CKE_EXPORT_FIRST_KEY "\"") &&
           (cke_source_mentions(source, "\"traceEvents\"") ||
            cke_source_mentions(source, "\"deviceProperties\"") ||
            cke_source_mentions(source, "\"ph\""));
}

static bool merge_into(CkeWriter *writer, char *const *paths, CkePrivacy privacy,
                       CkeProgress progress, GError **error)
{
    g_autoptr(CkeImport) import = cke_import_new(writer, privacy, (CkeProgress){0});
    double count = g_strv_length((char **)paths);
    for (unsigned i = 0; paths[i]; i++) {
        import->progress = cke_progress_part(progress, i / count, (i + 1) / count);
        g_autoptr(CkeSource) source = cke_source_open(paths[i], error);
        if (!source || !add_source(import, source, error))
            return false;
    }
    return cke_writer_finish(writer, error);
}

bool cke_trace_import(char *const *paths, const char *output, CkePrivacy privacy,
                      CkeProgress progress, GError **error)
{
    g_autoptr(CkeWriter) writer = cke_writer_create(output, true, error);
    return writer && merge_into(writer, paths, privacy, progress, error);
}

CkeTrace *cke_trace_merge(char *const *paths, CkePrivacy privacy, CkeProgress progress,
                          GError **error)
{
    g_autoptr(CkeWriter) writer = cke_writer_create_in_memory();
    if (!merge_into(writer, paths, privacy, progress, error))
        return NULL;
    return cke_trace_load_database(cke_writer_database(writer), paths[0], NULL, error);
}

bool cke_trace_write_cut(const CkeCut *cut, const CkeNotice *notice, const char *output,
                         CkePrivacy privacy, GError **error)
{
    g_autoptr(CkeWriter) writer = cke_writer_create(output, true, error);
    if (!writer)
        return false;
    g_autoptr(CkeImport) import = cke_import_new(writer, privacy, (CkeProgress){0});
    import->cut = cut;
    if (notice)
        cke_writer_add_notice(writer, notice);
    return cke_import_add(import, &cke_importer_native, &(CkeSource){.path = cut->trace->path},
                          error) &&
           cke_writer_finish(writer, error);
}

static bool import_into(CkeWriter *writer, CkeSource *source, CkeProgress progress, GError **error)
{
    g_autoptr(CkeImport) import = cke_import_new(writer, (CkePrivacy){0}, progress);
    return add_source(import, source, error) && cke_writer_finish(writer, error);
}

CkeReader *cke_reader_open(const char *path, unsigned parts, CkeProgress *progress, GError **error)
{
    g_autoptr(CkeSource) source = cke_source_open(path, error);
    if (!source)
        return NULL;
    if (cke_source_is_trace(source)) {
        CkeSource *owner = g_steal_pointer(&source);
        return cke_reader_new(owner->database, owner->path, parts, owner,
                              (GDestroyNotify)cke_source_free, error);
    }
    /* Through a trace in memory, so that `stats FILE` says the same as after `import FILE`. */
    g_autoptr(CkeWriter) writer = cke_writer_create_in_memory();
    if (!import_into(writer, source, cke_progress_part(*progress, 0, IMPORT_SHARE), error))
        return NULL;
    *progress = cke_progress_part(*progress, IMPORT_SHARE, 1);
    sqlite3 *database = cke_writer_database(writer);
    return cke_reader_new(database, source->path, parts, g_steal_pointer(&writer),
                          (GDestroyNotify)cke_writer_free, error);
}

CkeTrace *cke_trace_open(const char *path, const CkeLoadOptions *options, GError **error)
{
    CkeLoadOptions given = options ? *options : (CkeLoadOptions){.parts = CKE_LOAD_ALL};
    g_autoptr(CkeReader) reader = cke_reader_open(path, given.parts, &given.progress, error);
    return reader ? cke_reader_load(reader, CKE_ALL_TIME, given.progress, error) : NULL;
}

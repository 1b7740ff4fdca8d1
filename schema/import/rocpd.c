/* rocpd, the SQLite file that rocprofv3 writes by default.
 *
 * Each process has its own set of tables, whose names end in its UUID. A file that `rocpd merge`
 * made has several sets. The views over them are not used, as nothing in the file is trusted. */
#include "schema/database.h"
#include "schema/format.h"
#include "schema/import/rocprof.h"
#include "schema/launcher.h"
#include "schema/scan.h"

#include <string.h>

#define PROCESS_TABLE "rocpd_info_process"
#define READABLE_VERSION 3

/* A member of a row's `extdata`, which is JSON. */
#define EXTRA(key) "iif(json_valid(extdata),json_extract(extdata,'$." key "'),NULL)"
#define WORK_COLUMNS "start, end, event_id, stream_id"

/* Every region, kernel and copy has an event. */
typedef struct {
    const char *category;
    const char *message;
    int64_t correlation;
    uint32_t region; /* its index, or CKE_NONE */
} Event;

typedef struct Reader Reader;

typedef struct {
    const char *name;
    const char *columns;
    void (*read)(Reader *reader, CkeRow *row);
} Table;

struct Reader {
    CkeScan scan;
    const Table *table;
    CkeRocprof run;
    /* By id. Events have their index in `events`, plus 1. */
    GHashTable *strings;
    GHashTable *threads;
    GHashTable *event_places;
    CkeRows events;
    uint32_t process_count;
    int64_t version;
};

static void *key_in(CkeRow *row, int column)
{
    return GSIZE_TO_POINTER(cke_row_any(row, column, -1));
}

static const char *text_in(const Reader *reader, CkeRow *row, int column)
{
    return cke_import_keep(reader->run.import, cke_unless_empty(cke_row_text(row, column)));
}

static uint32_t size_in(CkeRow *row, int column)
{
    return cke_import_size(cke_row_any(row, column, 0));
}

/* NULL if there is none. */
static Event *event_in(const Reader *reader, CkeRow *row, int column)
{
    uint32_t place =
        GPOINTER_TO_UINT(g_hash_table_lookup(reader->event_places, key_in(row, column)));
    return place ? (Event *)reader->events.items + place - 1 : NULL;
}

static void read_metadata(Reader *reader, CkeRow *row)
{
    if (g_str_equal(cke_row_text(row, 0), "schema_version"))
        reader->version = g_ascii_strtoll(cke_row_text(row, 1), NULL, 10);
}

static void read_string(Reader *reader, CkeRow *row)
{
    g_hash_table_insert(reader->strings, key_in(row, 0), (void *)text_in(reader, row, 1));
}

static void read_node(Reader *reader, CkeRow *row)
{
    reader->run.host = text_in(reader, row, 0);
}

/* The environment is a JSON object, and what launchers set needs no escapes. */
static CkeMembership find_membership(const char *environment)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("\"(\\w++)\": ?\"([^\"\\\\\\n]*+)\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, environment, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_expand_references(match, "\\1=\\2\n", NULL);
        if (line && cke_launcher_sets(line))
            g_string_append(lines, line);
    }
    return cke_launcher_take(lines->str);
}

static void read_process(Reader *reader, CkeRow *row)
{
    const char *command = cke_row_text(row, 1);
    g_autofree char *program = g_strndup(command, strcspn(command, " "));
    reader->run.pid = cke_row_any(row, 0, 0);
    reader->run.program = cke_import_keep(reader->run.import, cke_unless_empty(program));
    reader->run.command = text_in(reader, row, 1);
    reader->run.member = find_membership(cke_row_text(row, 2));
    reader->process_count++;
}

static void read_thread(Reader *reader, CkeRow *row)
{
    g_hash_table_insert(reader->threads, key_in(row, 0), key_in(row, 1));
}

/* Its column `uuid` is of no use: it holds the number of the model. */
static void read_agent(Reader *reader, CkeRow *row)
{
    CkeRocprofAgent agent = {
        .is_gpu = g_str_equal(cke_row_text(row, 1), "GPU"),
        .number = cke_row_any(row, 2, 0),
        .name = text_in(reader, row, 3) ? text_in(reader, row, 3) : text_in(reader, row, 4),
        .identity = cke_row_any(row, 5, 0),
        .compute_units = size_in(row, 6),
        .wave_size = size_in(row, 7),
        .waves_per_unit = size_in(row, 8),
        .shared_kibibytes = size_in(row, 9),
    };
    cke_rocprof_add_agent(&reader->run, cke_row_any(row, 0, -1), agent);
}

static void read_symbol(Reader *reader, CkeRow *row)
{
    CkeRocprofKernel kernel = {text_in(reader, row, 1) ? text_in(reader, row, 1)
                                                       : text_in(reader, row, 2),
                               size_in(row, 3) + size_in(row, 4)};
    cke_rocprof_add_kernel(&reader->run, cke_row_any(row, 0, -1), kernel);
}

/* `stack_id` is what the JSON calls the internal correlation id. */
static void read_event(Reader *reader, CkeRow *row)
{
    CKE_ROWS_APPEND(&reader->events, Event) =
        (Event){g_hash_table_lookup(reader->strings, key_in(row, 1)), text_in(reader, row, 3),
                cke_row_any(row, 2, 0), CKE_NONE};
    g_hash_table_insert(reader->event_places, key_in(row, 0),
                        GUINT_TO_POINTER(reader->events.count));
}

static void read_region(Reader *reader, CkeRow *row)
{
    Event *event = event_in(reader, row, 4);
    const char *name = g_hash_table_lookup(reader->strings, key_in(row, 3));
    if (!event || !name) {
        cke_writer_add_loss(reader->run.import->writer, "calls whose names the profile lacks", 1);
        return;
    }
    void *tid = key_in(row, 2);
    g_hash_table_lookup_extended(reader->threads, key_in(row, 2), NULL, &tid);
    event->region = reader->run.regions.count;
    CKE_ROWS_APPEND(&reader->run.regions, CkeRocprofRegion) = (CkeRocprofRegion){
        .event = {.start_ns = cke_row_any(row, 0, CKE_UNKNOWN),
                  .end_ns = cke_row_any(row, 1, CKE_UNKNOWN),
                  .tid = (int64_t)GPOINTER_TO_SIZE(tid),
                  .correlation = event->correlation,
                  .name = name},
        .domain = event->category,
        .message = event->message,
    };
}

static void read_argument(Reader *reader, CkeRow *row)
{
    const Event *event = event_in(reader, row, 0);
    if (event && event->region != CKE_NONE)
        cke_rocprof_add_argument(&reader->run,
                                 (CkeRocprofRegion *)reader->run.regions.items + event->region,
                                 cke_row_text(row, 1), cke_row_text(row, 2));
}

static CkeRocprofWork read_work(const Reader *reader, CkeRow *row)
{
    const Event *event = event_in(reader, row, 2);
    return (CkeRocprofWork){.start_ns = cke_row_any(row, 0, CKE_UNKNOWN),
                            .end_ns = cke_row_any(row, 1, CKE_UNKNOWN),
                            .correlation = event ? event->correlation : 0,
                            .stream = cke_row_any(row, 3, CKE_UNKNOWN),
                            .agent = cke_row_any(row, 4, CKE_UNKNOWN)};
}

static void read_kernel(Reader *reader, CkeRow *row)
{
    CkeRocprofWork work = read_work(reader, row);
    work.kernel = cke_row_any(row, 5, CKE_UNKNOWN);
    work.hardware_queue = cke_row_any(row, 6, CKE_UNKNOWN);
    work.shared_bytes = size_in(row, 7);
    for (int side = 0; side < 3; side++) {
        work.threads[side] = size_in(row, 8 + side);
        work.block[side] = size_in(row, 11 + side);
    }
    CKE_ROWS_APPEND(&reader->run.work, CkeRocprofWork) = work;
}

static void read_copy(Reader *reader, CkeRow *row)
{
    CkeRocprofWork work = read_work(reader, row);
    work.is_copy = true;
    work.target_agent = cke_row_any(row, 5, CKE_UNKNOWN);
    work.bytes = cke_row_any(row, 6, 0);
    CKE_ROWS_APPEND(&reader->run.work, CkeRocprofWork) = work;
}

static void read_counter(Reader *reader, CkeRow *row)
{
    const Event *event = event_in(reader, row, 0);
    if (event && g_strcmp0(event->category, "KERNEL_DISPATCH") == 0)
        reader->run.has_counters = true;
}

static const Table metadata = {"rocpd_metadata", "tag, value", read_metadata};

static const Table tables[] = {
    {"rocpd_string", "id, string", read_string},
    {"rocpd_info_node", "hostname", read_node},
    {PROCESS_TABLE, "pid, command, environment", read_process},
    {"rocpd_info_thread", "id, tid", read_thread},
    {"rocpd_info_agent",
     "id, type, type_index, product_name, name, " EXTRA("gpu_id") ", " EXTRA("cu_count") ", " //
     EXTRA("wave_front_size") ", " EXTRA("max_waves_per_cu") ", " EXTRA("lds_size_in_kb"),
     read_agent},
    {"rocpd_info_kernel_symbol", "id, display_name, kernel_name, arch_vgpr_count, accum_vgpr_count",
     read_symbol},
    {"rocpd_event", "id, category_id, stack_id, " EXTRA("message"), read_event},
    {"rocpd_region", "start, end, tid, name_id, event_id", read_region},
    {"rocpd_arg", "event_id, name, value", read_argument},
    {"rocpd_kernel_dispatch",
     WORK_COLUMNS ", agent_id, kernel_id, queue_id, group_segment_size, grid_size_x, grid_size_y, "
                  "grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z",
     read_kernel},
    {"rocpd_memory_copy", WORK_COLUMNS ", src_agent_id, dst_agent_id, size", read_copy},
    {"rocpd_pmc_event", "event_id", read_counter},
};

static void read_row(void *data, CkeRow *row)
{
    Reader *reader = data;
    reader->table->read(reader, row);
}

static bool read_table(Reader *reader, const Table *table, const char *ending, GError **error)
{
    g_autofree char *name = g_strconcat(table->name, ending, NULL);
    reader->table = table;
    return cke_scan_table(&reader->scan, name, table->columns, error);
}

static bool read_set(Reader *reader, const char *ending, GError **error)
{
    reader->version = READABLE_VERSION;
    if (!read_table(reader, &metadata, ending, error))
        return false;
    if (reader->version != READABLE_VERSION)
        return cke_trace_fail(error, CKE_TRACE_ERROR_TOO_NEW,
                              "%s has version %" G_GINT64_FORMAT " of rocpd's schema, but ckeprof "
                              "reads version %d; run rocprofv3 with --output-format json",
                              reader->scan.path, reader->version, READABLE_VERSION);
    g_hash_table_remove_all(reader->strings);
    g_hash_table_remove_all(reader->threads);
    g_hash_table_remove_all(reader->event_places);
    reader->events.count = reader->process_count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!read_table(reader, &tables[i], ending, error))
            return false;
    }
    if (reader->process_count != 1)
        return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                              "%s has %u processes in a table where rocprofv3 writes one; give the "
                              "files as it wrote them, after it has finished",
                              reader->scan.path, reader->process_count);
    return cke_rocprof_write(&reader->run, error);
}

/* The endings of the sets of tables. They go into SQL, so only plain ones count. */
static char **find_sets(sqlite3 *database)
{
    static const char sql[] = "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB "
                              "'" PROCESS_TABLE "*' AND name NOT GLOB '*[^a-zA-Z0-9_]*'";
    g_autoptr(GStrvBuilder) endings = g_strv_builder_new();
    g_autoptr(sqlite3_stmt) statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    while (statement && sqlite3_step(statement) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(statement, 0);
        if (name && g_str_has_prefix(name, PROCESS_TABLE))
            g_strv_builder_add(endings, name + strlen(PROCESS_TABLE));
    }
    return g_strv_builder_end(endings);
}

static int64_t count_rows(sqlite3 *database, char **endings)
{
    int64_t count = 0;
    for (; *endings; endings++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
            g_autofree char *name = g_strconcat(tables[i].name, *endings, NULL);
            count += cke_scan_count(database, name);
        }
    }
    return count;
}

static bool read_database(CkeImport *import, CkeSource *source, GError **error)
{
    g_auto(GStrv) endings = find_sets(source->database);
    g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) event_places = g_hash_table_new(NULL, NULL);
    Reader reader = {
        .scan = {source->database, source->path, read_row, &reader, import->progress},
        .run = cke_rocprof_begin(import),
        .strings = strings,
        .threads = threads,
        .event_places = event_places,
    };
    if (import->progress.report)
        reader.scan.rows_expected = count_rows(source->database, endings);
    bool read = true;
    for (char **ending = endings; read && *ending; ending++)
        read = read_set(&reader, *ending, error);
    cke_rocprof_clear(&reader.run);
    g_free(reader.events.items);
    return read;
}

static bool is_rocpd(const CkeSource *source)
{
    g_auto(GStrv) endings = source->database ? find_sets(source->database) : NULL;
    return endings && endings[0];
}

const CkeImporter cke_importer_rocpd = {is_rocpd, read_database};

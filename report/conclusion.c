#include "report/conclusion.h"

#include "report/console.h"
#include "report/verdict.h"
#include "schema/database.h"

/* This reads no operations, so it is quick on any trace. */
static void print_losses(sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) lines = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT 'lost ' || count || ' ' || reason FROM losses UNION ALL "
                       "SELECT coalesce(subject || ': ', '') || message FROM notices",
                       -1, &lines, NULL);
    while (sqlite3_step(lines) == SQLITE_ROW)
        cke_say("%s", sqlite3_column_text(lines, 0));
}

/* `captures` is NULL for the whole trace, or else as in --capture. */
static bool print_verdict(sqlite3 *database, const char *path, const char *captures, GError **error)
{
    g_autoptr(CkeReader) reader = cke_reader_new(database, path, CKE_LOAD_HOST, NULL, NULL, error);
    if (!reader)
        return false;
    g_auto(CkeSample) sample = {0};
    char *rest = NULL;
    guint64 first = captures ? g_ascii_strtoull(captures, &rest, 10) : 0;
    guint64 last = rest && *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : first;
    if (!cke_sample_explain(&sample, reader, &(CkeFilter){.capture = (char *)captures},
                            CKE_SAMPLE_QUICK, (CkeExplainOptions){.skips_path = true}, error)) {
        /* A capture without work has a verdict too. */
        if (!sample.trace || first < 1 || first > last || last > sample.trace->capture_count)
            return false;
        g_clear_error(error);
    }
    g_autoptr(CkeOutline) outline =
        sample.is_all ? NULL : cke_reader_outline(reader, sample.within, (CkeProgress){0}, error);
    if (!sample.is_all && !outline)
        return false;
    CkeJudged judged = {&sample, outline};
    CkeTerminal terminal = cke_terminal_of(stderr);
    g_autofree char *verdict = captures ? cke_verdict_on_captures(&judged, (uint32_t)first - 1,
                                                                  (uint32_t)last - 1, terminal)
                                        : cke_verdict_text(&judged, terminal);
    fputs(verdict, stderr);
    return true;
}

void cke_conclusion_print(const char *path, bool quiet)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) database = cke_database_open_read_only(path, &error);
    if (database && quiet)
        print_losses(database);
    else if (database)
        print_verdict(database, path, NULL, &error);
    if (error)
        cke_say("%s", error->message);
}

bool cke_conclusion_print_captures(const char *path, const char *numbers)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) database = cke_database_open_read_only(path, &error);
    if (database && print_verdict(database, path, numbers, &error))
        return true;
    cke_say("%s", error->message);
    return false;
}

#include "report/conclusion.h"

#include "report/console.h"
#include "report/verdict.h"
#include "schema/database.h"
#include "schema/loader.h"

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

static CkeTrace *load(sqlite3 *database, const char *path, GError **error)
{
    bool is_large = cke_database_integer(database, "SELECT max(id) FROM operation", 0) >=
                    CKE_VERDICT_MOST_EXPLAINED;
    CkeLoadOptions options = {.parts = is_large ? 0 : CKE_LOAD_ALL};
    return cke_trace_load_database(database, path, &options, error);
}

static void print_verdict(sqlite3 *database, const char *path, GError **error)
{
    g_autoptr(CkeTrace) trace = load(database, path, error);
    if (!trace)
        return;
    g_autofree char *verdict = cke_verdict_text(trace, cke_terminal_of(stderr));
    fputs(verdict, stderr);
}

void cke_conclusion_print(const char *path, bool quiet)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) database = cke_database_open_read_only(path, &error);
    if (database && quiet)
        print_losses(database);
    else if (database)
        print_verdict(database, path, &error);
    if (error)
        cke_say("%s", error->message);
}

bool cke_conclusion_print_captures(const char *path, const char *numbers)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) database = cke_database_open_read_only(path, &error);
    g_autoptr(CkeTrace) trace = database ? load(database, path, &error) : NULL;
    if (!trace) {
        cke_say("%s", error->message);
        return false;
    }
    char *rest = NULL;
    guint64 first = g_ascii_strtoull(numbers, &rest, 10);
    guint64 last = *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : first;
    if (first < 1 || first > last || last > trace->capture_count)
        return false;
    g_autofree char *verdict = cke_verdict_on_captures(trace, (uint32_t)first - 1,
                                                       (uint32_t)last - 1, cke_terminal_of(stderr));
    fputs(verdict, stderr);
    return true;
}

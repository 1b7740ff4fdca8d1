#include "schema/database.h"
#include "schema/loader.h"

CkeTrace *cke_trace_open(const char *path, const CkeLoadOptions *options, GError **error)
{
    g_autoptr(sqlite3) database = cke_database_open_read_only(path, error);
    return database ? cke_trace_load_database(database, path, options, error) : NULL;
}

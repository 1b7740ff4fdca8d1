#include "schema/database.h"

#include "schema/claim.h"
#include "schema/destination.h"
#include "schema/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For file systems that lack these: the query of a URI, and a statement that keeps the index of
 * SQLite's write-ahead log in the process's own memory. */
#define WITHOUT_LOCKS "?vfs=unix-none"
#define WITHOUT_SHARED_MEMORY "PRAGMA locking_mode = EXCLUSIVE;"

#define MOST_ATTEMPTS 5

extern const char cke_tables_sql[];
extern const char cke_views_sql[];

/* The final SELECT opens the log, so this fails on a file system that cannot share its index. */
static bool create_schema(sqlite3 *database, const char *views)
{
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA cache_size = -8192;"
        "PRAGMA journal_mode = OFF;"
        "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s COMMIT;"
        "PRAGMA journal_mode = WAL; SELECT count(*) FROM meta",
        CKE_TRACE_APPLICATION_ID, CKE_TRACE_FORMAT, cke_tables_sql, views);
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

/* As a URI, so that SQLite gives no meaning to names such as ":memory:" or "file:x?y". */
static int open_path(const char *path, const char *query, int flags, sqlite3 **database)
{
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    g_autofree char *uri = g_strconcat("file:", *path == '/' ? "" : "./", escaped, query, NULL);
    return sqlite3_open_v2(uri, database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
}

void cke_database_remove_side_files(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *side = g_strconcat(path, suffixes[i], NULL);
        unlink(side);
    }
}

/* An errno, or 0. */
static int make_empty(const char *path, bool replace)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (replace ? O_TRUNC : O_EXCL), 0666);
    if (file < 0)
        return errno;
    close(file);
    cke_database_remove_side_files(path);
    return 0;
}

static bool create_with(const char *path, const char *query, const char *setup, sqlite3 **database)
{
    return open_path(path, query, SQLITE_OPEN_READWRITE, database) == SQLITE_OK &&
           sqlite3_exec(*database, setup, NULL, NULL, NULL) == SQLITE_OK &&
           create_schema(*database, cke_views_sql);
}

sqlite3 *cke_database_create(const char *path, bool replace, GError **error)
{
    if (!cke_destination_check(path, NULL, replace, error))
        return NULL;
    int failure = make_empty(path, replace);
    if (failure) {
        cke_destination_refuse(path, failure, error);
        return NULL;
    }
    g_autoptr(sqlite3) database = NULL;
    if (create_with(path, "", "", &database))
        return g_steal_pointer(&database);

    /* Try again without locks. Readers then have to copy the trace between two checkpoints, so
     * those are made rare. */
    sqlite3_close(g_steal_pointer(&database));
    failure = make_empty(path, true);
    if (!failure &&
        create_with(path, WITHOUT_LOCKS, WITHOUT_SHARED_MEMORY "PRAGMA wal_autocheckpoint = 16384",
                    &database))
        return g_steal_pointer(&database);
    cke_destination_fail(path, failure ? g_strerror(failure) : sqlite3_errmsg(database), error);
    unlink(path);
    cke_database_remove_side_files(path);
    return NULL;
}

sqlite3 *cke_database_create_in_memory(void)
{
    sqlite3 *database = NULL;
    if (sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
        !create_schema(database, ""))
        g_error("cannot make a database in memory: %s", sqlite3_errmsg(database));
    return database;
}

void cke_database_close_written(sqlite3 *database)
{
    if (!sqlite3_get_autocommit(database))
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    int is_abandoned = 0;
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, -1, &is_abandoned);
    /* This fails while somebody reads the trace, or on a full disk. The log then stays, and readers
     * cope with it. */
    if (!is_abandoned)
        sqlite3_exec(database, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    sqlite3_close(database);
}

static int begin_reading(sqlite3 *database)
{
    /* Traces come from other people, so their schema must not be able to run anything. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_drop_modules(database, NULL);
    sqlite3_busy_timeout(database, 2000);
    return sqlite3_exec(database, "BEGIN; SELECT count(*) FROM sqlite_master", NULL, NULL, NULL);
}

/* SQLite takes ENOLCK for a lock that somebody else holds, and would wait for it. */
static bool has_locks(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    bool works = fcntl(file, F_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = 1}) == 0 ||
                 errno == EAGAIN || errno == EACCES;
    close(file);
    return works;
}

/* Whether SQLite can read the file in its usual way, with locks. A log without an index was written
 * by a recorder that takes none. */
static bool can_be_shared(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    g_autofree char *index = g_strconcat(path, "-shm", NULL);
    return has_locks(path) && (access(log, F_OK) != 0 || access(index, F_OK) == 0);
}

/* Tells whether a copy is consistent. Appending to the log is harmless and leaves this unchanged;
 * a checkpoint, which moves the log into the file, changes it. */
typedef struct {
    struct timespec changed;
    off_t size;
    char log_header[32];
} Stamp;

static Stamp stamp_of(const char *path, const char *log)
{
    struct stat status = {0};
    stat(path, &status);
    Stamp stamp = {status.st_mtim, status.st_size};
    FILE *stream = fopen(log, "re");
    if (!stream)
        return stamp;
    if (fread(stamp.log_header, sizeof stamp.log_header, 1, stream) != 1)
        memset(stamp.log_header, 0, sizeof stamp.log_header);
    fclose(stream);
    return stamp;
}

static int open_in_place(const char *path, const char *log, sqlite3 **database)
{
    bool has_log = g_file_test(log, G_FILE_TEST_EXISTS);
    int status =
        open_path(path, has_log ? WITHOUT_LOCKS : "?immutable=1", SQLITE_OPEN_READONLY, database);
    if (status != SQLITE_OK)
        return status;
    sqlite3_db_config(*database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sqlite3_exec(*database, WITHOUT_SHARED_MEMORY, NULL, NULL, NULL);
}

/* Into a temporary file, which SQLite removes. */
static int copy(const char *path, const char *log, sqlite3 **database)
{
    g_autoptr(sqlite3) source = NULL;
    int status = sqlite3_open_v2("", database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK)
        status = open_in_place(path, log, &source);
    if (status != SQLITE_OK)
        return status;
    sqlite3_backup *backup = sqlite3_backup_init(*database, "main", source, "main");
    if (!backup)
        return sqlite3_errcode(*database);
    sqlite3_backup_step(backup, -1);
    return sqlite3_backup_finish(backup);
}

/* Opens `path` without locks or shared memory, which a read-only folder or a cluster's file system
 * may lack. A trace that is being recorded is copied, and the status is SQLITE_BUSY if it changed
 * during every attempt. The caller closes `*database` either way. */
static int open_snapshot(const char *path, sqlite3 **database)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    if (!cke_claim_is_held(path))
        return open_in_place(path, log, database);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        Stamp before = stamp_of(path, log);
        int status = copy(path, log, database);
        Stamp after = stamp_of(path, log);
        if (memcmp(&before, &after, sizeof before) == 0)
            return status;
        sqlite3_close(g_steal_pointer(database));
    }
    return SQLITE_BUSY;
}

/* Returns `database` if the status is good. Otherwise it closes it, and explains the status. */
static sqlite3 *check_opened(sqlite3 *database, int status, const char *path, GError **error)
{
    if (status == SQLITE_OK)
        return database;
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                    "%s is damaged or cut short (%s); copy or record it again", path,
                    sqlite3_errmsg(database));
    else if (status == SQLITE_BUSY)
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                    "cannot read %s while it is being written; try again when that has ended",
                    path);
    else
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_IO,
                    "cannot read %s: %s; try a copy of it in a local folder", path,
                    sqlite3_errmsg(database));
    sqlite3_close(database);
    return NULL;
}

sqlite3 *cke_database_open_read_only(const char *path, GError **error)
{
    sqlite3 *database = NULL;
    g_autofree char *resolved = cke_destination_resolve(path);
    int status = can_be_shared(resolved) ? open_path(path, "", SQLITE_OPEN_READONLY, &database)
                                         : SQLITE_CANTOPEN;
    if (status == SQLITE_OK)
        status = begin_reading(database);
    if (status == SQLITE_READONLY || status == SQLITE_CANTOPEN || status == SQLITE_IOERR) {
        /* The index of a log cannot be made in a read-only folder, nor mapped everywhere. */
        sqlite3_close(g_steal_pointer(&database));
        status = open_snapshot(resolved, &database);
        if (status == SQLITE_OK)
            status = begin_reading(database);
    }
    return check_opened(database, status, path, error);
}

sqlite3 *cke_database_open_bytes(unsigned char *bytes, size_t size, const char *path,
                                 GError **error)
{
    /* A database in memory has no log, and SQLite refuses a header that asks for one. So change
     * it. */
    enum {
        WRITE_VERSION = 18,
        READ_VERSION = 19
    };
    if (size > READ_VERSION)
        bytes[WRITE_VERSION] = bytes[READ_VERSION] = 1;
    sqlite3 *database = NULL;
    int status =
        sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_deserialize(database, "main", bytes, (int64_t)size, (int64_t)size,
                                     SQLITE_DESERIALIZE_READONLY);
    if (status == SQLITE_OK)
        status = begin_reading(database);
    return check_opened(database, status, path, error);
}

bool cke_database_is_trace(sqlite3 *database)
{
    return cke_database_integer(database, "PRAGMA application_id", 0) == CKE_TRACE_APPLICATION_ID;
}

gint64 cke_database_integer(sqlite3 *database, const char *sql, gint64 fallback)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK ||
        sqlite3_step(statement) != SQLITE_ROW || sqlite3_column_type(statement, 0) == SQLITE_NULL)
        return fallback;
    return sqlite3_column_int64(statement, 0);
}

gint64 cke_database_size_bytes(sqlite3 *database)
{
    return cke_database_integer(database, "PRAGMA page_count", 0) *
           cke_database_integer(database, "PRAGMA page_size", 0);
}

#include "schema/import/source.h"

#include "schema/database.h"
#include "schema/format.h"
#include "schema/limits.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define CHUNK_BYTES (1 << 20)

static bool refuse(const CkeSource *source, CkeTraceError code, const char *why, GError **error)
{
    return cke_trace_fail(error, code, "%s %s", source->path, why);
}

static bool refuse_with_errno(const CkeSource *source, GError **error)
{
    return cke_trace_fail(error, CKE_TRACE_ERROR_IO, "cannot read %s: %s; %s", source->path,
                          g_strerror(errno),
                          errno == ENOENT ? "check the name, or make a trace with `ckeprof PROGRAM`"
                                          : "check the path and its permissions");
}

bool cke_source_check_size(const CkeSource *source, GError **error)
{
    int64_t bytes = source->reading->bytes;
    if (MAX(bytes, source->file_bytes) > CKE_JSON_SIZE_LIMIT_BYTES)
        return refuse(source, CKE_TRACE_ERROR_TOO_BIG,
                      "is beyond ckeprof's limit of 32 GiB of JSON; profile fewer steps", error);
    int64_t packed_bytes = source->reading->packed_bytes;
    if (bytes > CKE_GZIP_GRACE_BYTES && packed_bytes > 0 &&
        bytes / packed_bytes > CKE_GZIP_RATIO_LIMIT)
        return refuse(source, CKE_TRACE_ERROR_TOO_BIG,
                      "unpacks to more than 200 times its size, which is beyond ckeprof's limit; "
                      "if you trust it, gunzip it first",
                      error);
    return true;
}

static bool read_chunk(CkeSource *source, GError **error)
{
    if (cke_reading_next(source->reading, source->chunk, CHUNK_BYTES, &source->chunk_bytes))
        return true;
    if (ferror(source->reading->file))
        return refuse_with_errno(source, error);
    return refuse(source, CKE_TRACE_ERROR_DAMAGED,
                  "is a damaged or cut short gzip file; copy or record it again", error);
}

bool cke_source_next_chunk(CkeSource *source, GError **error)
{
    return read_chunk(source, error) && cke_source_check_size(source, error);
}

double cke_source_fraction(const CkeSource *source)
{
    if (source->file_bytes == 0)
        return 0;
    return MIN((double)source->reading->packed_bytes / (double)source->file_bytes, 1);
}

static bool open_stream(CkeSource *source, GError **error)
{
    struct stat status;
    if (stat(source->path, &status) != 0)
        return refuse_with_errno(source, error);
    if (S_ISDIR(status.st_mode))
        return refuse(
            source, CKE_TRACE_ERROR_IO,
            "is a folder; name a trace file in it, or merge its traces with `ckeprof import`",
            error);
    source->file_bytes = S_ISREG(status.st_mode) ? status.st_size : 0;
    source->reading = cke_reading_open(source->path);
    if (!source->reading)
        return refuse_with_errno(source, error);
    return read_chunk(source, error);
}

bool cke_source_starts_with(const CkeSource *source, const char *magic)
{
    size_t length = strlen(magic);
    return source->chunk_bytes >= length && memcmp(source->chunk, magic, length) == 0;
}

bool cke_source_mentions(const CkeSource *source, const char *text)
{
    return source->chunk_bytes > 0 &&
           memmem(source->chunk, source->chunk_bytes, text, strlen(text));
}

/* The first byte that is not white space, or EOF. */
static int first_letter(const CkeSource *source)
{
    for (size_t at = 0; at < source->chunk_bytes; at++) {
        if (!g_ascii_isspace(source->chunk[at]))
            return source->chunk[at];
    }
    return EOF;
}

bool cke_source_is_json(const CkeSource *source)
{
    /* Without a byte order mark, UTF-16 can start with the same byte. */
    bool is_wide = source->chunk_bytes > 1 && source->chunk[1] == 0;
    return !is_wide && (first_letter(source) == '{' || first_letter(source) == '[');
}

bool cke_source_is_trace(const CkeSource *source)
{
    return source->database && cke_database_is_trace(source->database);
}

/* SQLite can seek neither in gzip nor in a pipe. */
static bool unpack_all(CkeSource *source, GError **error)
{
    source->unpacked = g_byte_array_new();
    while (source->chunk_bytes > 0) {
        if (source->unpacked->len + source->chunk_bytes > CKE_UNPACKED_DATABASE_LIMIT_BYTES)
            return refuse(
                source, CKE_TRACE_ERROR_TOO_BIG,
                "is an SQLite file of more than 1 GiB inside gzip or a pipe; unpack it to a "
                "file first",
                error);
        g_byte_array_append(source->unpacked, source->chunk, (guint)source->chunk_bytes);
        if (!cke_source_next_chunk(source, error))
            return false;
    }
    return true;
}

static bool open_database(CkeSource *source, GError **error)
{
    if (!source->reading->is_gzip && source->file_bytes > 0) {
        /* Closing any descriptor of a file later would drop the locks that SQLite holds on it. */
        g_clear_pointer(&source->reading, cke_reading_close);
        source->database = cke_database_open_read_only(source->path, error);
    } else if (unpack_all(source, error)) {
        source->database = cke_database_open_bytes(source->unpacked->data, source->unpacked->len,
                                                   source->path, error);
    }
    g_clear_pointer(&source->chunk, g_free);
    source->chunk_bytes = 0;
    return source->database != NULL;
}

static bool open_content(CkeSource *source, GError **error)
{
    if (cke_source_starts_with(source, "SQLite format 3"))
        return open_database(source, error);
    if (cke_source_starts_with(source, "\xef\xbb\xbf")) {
        source->chunk_bytes -= 3;
        memmove(source->chunk, source->chunk + 3, source->chunk_bytes);
    }
    return first_letter(source) != EOF ||
           refuse(source, CKE_TRACE_ERROR_FOREIGN, "is empty; record or copy it again", error);
}

CkeSource *cke_source_open(const char *path, GError **error)
{
    g_autoptr(CkeSource) source = g_new0(CkeSource, 1);
    source->path = g_strdup(g_str_equal(path, "-") ? "/dev/stdin" : path);
    source->chunk = g_malloc(CHUNK_BYTES);
    return open_stream(source, error) && open_content(source, error) ? g_steal_pointer(&source)
                                                                     : NULL;
}

void cke_source_free(CkeSource *source)
{
    g_clear_pointer(&source->reading, cke_reading_close);
    sqlite3_close(source->database);
    g_clear_pointer(&source->unpacked, g_byte_array_unref);
    g_free(source->chunk);
    g_free(source->path);
    g_free(source);
}

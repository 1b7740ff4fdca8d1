#include "schema/import/unreadable.h"

#include "schema/format.h"

#include "schema/import/nsys.h"

#include <gio/gio.h>
#include <stdbool.h>
#include <string.h>

#define READS "ckeprof reads its own traces, "
#define PROGRAM "is a program, not a trace; record it first, with `ckeprof PROGRAM`"
#define UTF_16 "is text in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`"

typedef struct {
    const char *mark;
    const char *description;
} Kind;

/* Files that GIO has no content type for. */
static const Kind by_start[] = {
    {CKE_SUMMARY_MAGIC, "is a summary, which only `ckeprof ranks` reads, and not from a pipe"},
    {"version https://git-lfs",
     "is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`"},
    {"\xff\xfe", UTF_16},
    {"\xfe\xff", UTF_16},
    {"\177ELF", PROGRAM},
    {"#!", PROGRAM},
};

static const Kind by_content_type[] = {
    {"application/zip", "is a zip archive; unpack it with `unzip`, and name a trace in it"},
    {"application/x-tar", "is a tar archive; unpack it with `tar -xf`, and name a trace in it"},
    {"application/x-7z-compressed",
     "is a 7z archive; unpack it with `7z x`, and name a trace in it"},
    {"application/zstd", "is compressed with zstd; unpack it with `zstd -d`"},
    {"application/x-xz", "is compressed with xz; unpack it with `xz -d`"},
    {"application/x-bzip2", "is compressed with bzip2; unpack it with `bzip2 -d`"},
    {"application/x-lz4", "is compressed with lz4; unpack it with `lz4 -d`"},
    {"application/gzip", "is compressed with gzip twice; unpack it once with `gzip -d`"},
};

/* Without a byte order mark. */
static bool is_json_in_utf_16(const unsigned char *start, size_t length)
{
    return length >= 2 && !start[0] != !start[1] && strchr("{[", start[0] | start[1]);
}

static char *describe_nsight_report(const char *path)
{
    g_autofree char *stem = g_strdup(path);
    char *extension = strrchr(stem, '.');
    if (extension && !strchr(extension, '/'))
        *extension = '\0';
    g_autofree char *output = g_strconcat(stem, ".sqlite", NULL);
    g_autofree char *quoted_output = g_shell_quote(output);
    g_autofree char *quoted_input = g_shell_quote(path);
    return g_strdup_printf("is an Nsight Systems report, whose format is private; "
                           "convert it with: nsys export --type sqlite -o %s %s",
                           quoted_output, quoted_input);
}

char *cke_unreadable_describe(const CkeSource *source, const char *formats)
{
    if (source->database)
        return g_strconcat("is an SQLite file, but no trace; " READS, formats, NULL);
    const char *path = source->path;
    const unsigned char *start = source->chunk;
    size_t length = source->chunk_bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(by_start); i++) {
        if (cke_source_starts_with(source, by_start[i].mark))
            return g_strdup(by_start[i].description);
    }
    if (is_json_in_utf_16(start, length))
        return g_strdup_printf("is text in UTF-16; convert it with `iconv -f UTF-16%s -t UTF-8`",
                               start[0] ? "LE" : "BE");
    g_autofree char *type = g_content_type_guess(NULL, start, length, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(by_content_type); i++) {
        if (g_content_type_equals(type, by_content_type[i].mark))
            return g_strdup(by_content_type[i].description);
    }
    if (cke_source_mentions(source, "NVIDIA Nsight Systems Stream"))
        return g_strdup("is a capture that Nsight Systems has not finished; make a .nsys-rep of it "
                        "with the `QdstrmImporter -i FILE` of the same version");
    if (cke_source_starts_with(source, CKE_NSYS_REPORT_START) ||
        g_str_has_suffix(path, ".nsys-rep") || g_str_has_suffix(path, ".qdrep"))
        return describe_nsight_report(path);
    return g_strconcat("is not a trace; " READS, formats, " in UTF-8, plain or gzipped", NULL);
}

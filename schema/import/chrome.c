#include "schema/import/chrome.h"

#include "schema/format.h"
#include "schema/import/decimal.h"
#include "schema/limits.h"

#include <string.h>
#include <yajl/yajl_parse.h>

typedef enum {
    SCOPE_SKIPPED,
    SCOPE_OUTSIDE,
    SCOPE_FILE,
    SCOPE_EVENTS,
    SCOPE_EVENT,
    SCOPE_ARGUMENTS,
    SCOPE_SIDES,
    SCOPE_DEVICES,
    SCOPE_DEVICE,
    SCOPE_COUNT,
} Scope;

typedef enum {
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_MICROSECONDS,
    TYPE_ID,     /* an integer, or a label that may end in one: "stream 7" */
    TYPE_OBJECT, /* whose scope stands in place of a field, as does that of the next */
    TYPE_ARRAY,
    TYPE_SIDES,
} Type;

typedef struct {
    const char *key;
    size_t length;
    Type type;
    int field;
} Member;

#define KEY(text) text, sizeof(text) - 1

static const Member *const members[SCOPE_COUNT] = {
    [SCOPE_FILE] =
        (const Member[]){
            {KEY("traceEvents"), TYPE_ARRAY, SCOPE_EVENTS},
            {KEY("deviceProperties"), TYPE_ARRAY, SCOPE_DEVICES},
            {KEY("baseTimeNanoseconds"), TYPE_INTEGER, CKE_FIELD_ORIGIN},
            {KEY("schemaVersion"), TYPE_INTEGER, CKE_FIELD_SCHEMA},
            {KEY("host_name"), TYPE_TEXT, CKE_FIELD_HOST},
            {KEY(CKE_EXPORT_FIRST_KEY), TYPE_INTEGER, CKE_FIELD_OUR_EXPORT},
            {0},
        },
    [SCOPE_EVENT] =
        (const Member[]){
            {KEY("ph"), TYPE_TEXT, CKE_FIELD_PHASE},
            {KEY("cat"), TYPE_TEXT, CKE_FIELD_CATEGORY},
            {KEY("name"), TYPE_TEXT, CKE_FIELD_NAME},
            {KEY("pid"), TYPE_ID, CKE_FIELD_PID},
            {KEY("tid"), TYPE_ID, CKE_FIELD_TID},
            {KEY("ts"), TYPE_MICROSECONDS, CKE_FIELD_START},
            {KEY("dur"), TYPE_MICROSECONDS, CKE_FIELD_DURATION},
            {KEY("args"), TYPE_OBJECT, SCOPE_ARGUMENTS},
            {0},
        },
    [SCOPE_ARGUMENTS] =
        (const Member[]){
            {KEY("correlation"), TYPE_INTEGER, CKE_FIELD_CORRELATION},
            {KEY("device"), TYPE_INTEGER, CKE_FIELD_DEVICE},
            {KEY("context"), TYPE_INTEGER, CKE_FIELD_CONTEXT},
            {KEY("stream"), TYPE_INTEGER, CKE_FIELD_STREAM},
            {KEY("grid"), TYPE_SIDES, CKE_FIELD_GRID},
            {KEY("block"), TYPE_SIDES, CKE_FIELD_BLOCK},
            {KEY("registers per thread"), TYPE_INTEGER, CKE_FIELD_REGISTERS},
            {KEY("shared memory"), TYPE_INTEGER, CKE_FIELD_SHARED_BYTES},
            {KEY("bytes"), TYPE_INTEGER, CKE_FIELD_BYTES},
            {KEY("graph id"), TYPE_INTEGER, CKE_FIELD_GRAPH},
            {KEY("inDevice"), TYPE_INTEGER, CKE_FIELD_DEVICE},
            {KEY("inContext"), TYPE_INTEGER, CKE_FIELD_CONTEXT},
            {KEY("wait_on_stream"), TYPE_INTEGER, CKE_FIELD_AWAITED_STREAM},
            {KEY("wait_on_cuda_event_record_corr_id"), TYPE_INTEGER, CKE_FIELD_AWAITED_RECORD},
            {KEY("name"), TYPE_TEXT, CKE_FIELD_LABEL},
            {0},
        },
    [SCOPE_DEVICE] =
        (const Member[]){
            {KEY("id"), TYPE_INTEGER, CKE_FIELD_DEVICE},
            {KEY("name"), TYPE_TEXT, CKE_FIELD_NAME},
            {KEY("numSms"), TYPE_INTEGER, CKE_FIELD_SMS},
            {KEY("computeMajor"), TYPE_INTEGER, CKE_FIELD_MAJOR},
            {KEY("computeMinor"), TYPE_INTEGER, CKE_FIELD_MINOR},
            {KEY("warpSize"), TYPE_INTEGER, CKE_FIELD_WARP_SIZE},
            {KEY("maxThreadsPerMultiprocessor"), TYPE_INTEGER, CKE_FIELD_THREADS},
            {KEY("regsPerMultiprocessor"), TYPE_INTEGER, CKE_FIELD_REGISTERS},
            {KEY("sharedMemPerMultiprocessor"), TYPE_INTEGER, CKE_FIELD_SHARED_BYTES},
            {KEY("maxSharedMemoryPerMultiProcessor"), TYPE_INTEGER, CKE_FIELD_SHARED_BYTES},
            {0},
        },
};

typedef struct {
    const CkeChromeHandlers *handlers;
    void *data;
    Scope scopes[CKE_JSON_DEPTH_LIMIT + 1];
    int depth;
    const Member *member; /* whose value comes next, or NULL */
    const Member *sides;
    int side_count;
    CkeRecord file;
    CkeRecord item;
    bool saw_token;
    const char *limit;      /* that was passed */
    const char *unreadable; /* the key that spoilt an event */
} Parser;

static CkeRecord *current_record(Parser *parser)
{
    return parser->scopes[parser->depth] == SCOPE_FILE ? &parser->file : &parser->item;
}

static void store_number(CkeRecord *record, const Member *member, int field, const char *text,
                         size_t length)
{
    int shift = member->type == TYPE_MICROSECONDS ? 3 : 0;
    size_t label = member->type == TYPE_ID ? length : 0;
    while (label > 0 && text[label - 1] != ' ')
        label--;
    if (cke_decimal_parse(text + label, length - label, shift, &record->numbers[field]))
        record->present |= UINT64_C(1) << field;
    else if (member->type == TYPE_MICROSECONDS || field == CKE_FIELD_ORIGIN)
        record->unreadable_time = member->key;
    else if (member->type != TYPE_ID)
        record->unreadable = member->key;
}

static int on_number(void *context, const char *text, size_t length)
{
    Parser *parser = context;
    const Member *member = g_steal_pointer(&parser->member);
    parser->saw_token = true;
    if (parser->scopes[parser->depth] == SCOPE_SIDES && parser->side_count < 3)
        store_number(&parser->item, parser->sides, parser->sides->field + parser->side_count++,
                     text, length);
    if (!member || member->type >= TYPE_OBJECT)
        return true;
    CkeRecord *record = current_record(parser);
    if (member->type != TYPE_TEXT) {
        store_number(record, member, member->field, text, length);
    } else if (length <= CKE_TEXT_LIMIT_BYTES) {
        GString *kept = g_string_truncate(record->texts[member->field], 0);
        g_string_append_len(kept, text, (gssize)length);
        record->present |= UINT64_C(1) << member->field;
    } else {
        parser->limit = "a name of more than 1 MiB";
    }
    return !parser->limit;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static int on_null(void *context)
{
    Parser *parser = context;
    parser->member = NULL;
    parser->saw_token = true;
    return true;
}

static int on_boolean(void *context, int value)
{
    return on_number(context, value ? "true" : "false", value ? 4 : 5);
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    Parser *parser = context;
    const Member *member = members[parser->scopes[parser->depth]];
    while (member && member->key &&
           (member->length != length || memcmp(member->key, key, length) != 0))
        member++;
    parser->member = member && member->key ? member : NULL;
    return true;
}

static int enter(Parser *parser, Scope scope)
{
    parser->member = NULL;
    parser->saw_token = true;
    if (parser->depth == CKE_JSON_DEPTH_LIMIT) {
        parser->limit = "JSON nested more than 64 deep";
        return false;
    }
    parser->scopes[++parser->depth] = scope;
    return true;
}

static int on_object(void *context)
{
    Parser *parser = context;
    Scope outer = parser->scopes[parser->depth];
    if (outer == SCOPE_EVENTS || outer == SCOPE_DEVICES) {
        parser->item.present = 0;
        parser->item.unreadable = parser->item.unreadable_time = NULL;
        return enter(parser, outer == SCOPE_EVENTS ? SCOPE_EVENT : SCOPE_DEVICE);
    }
    if (parser->member && parser->member->type == TYPE_OBJECT)
        return enter(parser, parser->member->field);
    return enter(parser, outer == SCOPE_OUTSIDE ? SCOPE_FILE : SCOPE_SKIPPED);
}

static int on_array(void *context)
{
    Parser *parser = context;
    const Member *member = parser->member;
    if (member && member->type == TYPE_SIDES) {
        parser->sides = member;
        parser->side_count = 0;
        return enter(parser, SCOPE_SIDES);
    }
    if (member && member->type == TYPE_ARRAY)
        return enter(parser, member->field);
    return enter(parser, parser->depth == 0 ? SCOPE_EVENTS : SCOPE_SKIPPED);
}

static int on_end(void *context)
{
    Parser *parser = context;
    Scope scope = parser->scopes[parser->depth--];
    if (scope == SCOPE_EVENT)
        parser->unreadable = parser->handlers->event(parser->data, &parser->item);
    else if (scope == SCOPE_DEVICE)
        parser->handlers->device(parser->data, &parser->item);
    else if (scope == SCOPE_FILE)
        parser->handlers->file(parser->data, &parser->file);
    return !parser->unreadable;
}

static int64_t count_lines(const unsigned char *text, size_t length)
{
    int64_t count = 0;
    for (const unsigned char *at = text; (at = memchr(at, '\n', length - (at - text))); at++)
        count++;
    return count;
}

static bool refuse(const Parser *parser, yajl_handle handle, const char *path, int64_t line,
                   GError **error)
{
    if (parser->limit) {
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_TOO_BIG,
                    "%s has %s at line %" G_GINT64_FORMAT
                    ", which is beyond ckeprof's limit; remove or shorten that part",
                    path, parser->limit, line);
    } else if (parser->unreadable) {
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                    "%s is damaged: the event that ends at line %" G_GINT64_FORMAT
                    " has no usable number for \"%s\"; export the profile again",
                    path, line, parser->unreadable);
    } else {
        unsigned char *reason = yajl_get_error(handle, 0, NULL, 0);
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                    "%s is not valid JSON at line %" G_GINT64_FORMAT
                    " (%s); export the profile again",
                    path, line, g_strchomp((char *)reason));
        yajl_free_error(handle, reason);
    }
    return false;
}

static bool feed(Parser *parser, yajl_handle handle, CkeImport *import, CkeSource *source,
                 GError **error)
{
    int64_t line = 1;
    /* yajl gathers a value that spans chunks, however long, and scans it again with each. */
    size_t value_bytes = 0;
    while (source->chunk_bytes > 0) {
        parser->saw_token = false;
        if (yajl_parse(handle, source->chunk, source->chunk_bytes) != yajl_status_ok) {
            size_t consumed = MIN(yajl_get_bytes_consumed(handle), source->chunk_bytes);
            return refuse(parser, handle, source->path, line + count_lines(source->chunk, consumed),
                          error);
        }
        line += count_lines(source->chunk, source->chunk_bytes);
        value_bytes = parser->saw_token ? 0 : value_bytes + source->chunk_bytes;
        if (value_bytes > CKE_JSON_VALUE_LIMIT_BYTES) {
            parser->limit = "a JSON value of more than 16 MiB";
            return refuse(parser, handle, source->path, line, error);
        }
        if (!cke_progress_report(import->progress, cke_source_fraction(source))) {
            g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_CANCELLED,
                        "reading %s was cancelled", source->path);
            return false;
        }
        if (!cke_source_next_chunk(source, error))
            return false;
    }
    if (yajl_complete_parse(handle) == yajl_status_ok)
        return true;
    g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                "%s is cut short: its JSON ends early, at line %" G_GINT64_FORMAT
                "; copy or export the profile again",
                source->path, line);
    return false;
}

bool cke_chrome_parse(CkeImport *import, CkeSource *source, const CkeChromeHandlers *handlers,
                      void *data, GError **error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    G_STATIC_ASSERT(CKE_FIELD_COUNT <= 64);
    Parser parser = {.handlers = handlers, .data = data, .scopes = {SCOPE_OUTSIDE}};
    /* The file's texts and those of its items are different fields, so they can share these. */
    for (int field = 0; field < CKE_TEXT_FIELD_COUNT; field++)
        parser.file.texts[field] = parser.item.texts[field] = g_string_new(NULL);
    yajl_handle handle = yajl_alloc(&callbacks, NULL, &parser);
    /* Names are the user's bytes. */
    yajl_config(handle, yajl_dont_validate_strings, 1);
    bool parsed = feed(&parser, handle, import, source, error);
    yajl_free(handle);
    for (int field = 0; field < CKE_TEXT_FIELD_COUNT; field++)
        g_string_free(parser.item.texts[field], TRUE);
    return parsed;
}

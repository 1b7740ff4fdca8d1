#include "schema/import/chrome.h"

#include "schema/format.h"
#include "schema/import/decimal.h"
#include "schema/import/json.h"
#include "schema/limits.h"

#include <string.h>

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
    SCOPE_JOB,
    SCOPE_COUNT,
} Scope;

typedef enum {
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_MICROSECONDS,
    TYPE_ID,     /* an integer, or a label that may end in one: "stream 7"; or nothing */
    TYPE_OBJECT, /* for this and the next, `field` is the Scope of what is inside */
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
            {KEY("distributedInfo"), TYPE_OBJECT, SCOPE_JOB},
            {KEY("baseTimeNanoseconds"), TYPE_INTEGER, CKE_FIELD_ORIGIN},
            {KEY("schemaVersion"), TYPE_INTEGER, CKE_FIELD_SCHEMA},
            {KEY("host_name"), TYPE_TEXT, CKE_FIELD_HOST},
            {KEY(CKE_EXPORT_FIRST_KEY), TYPE_INTEGER, CKE_FIELD_OUR_EXPORT},
            {0},
        },
    [SCOPE_JOB] =
        (const Member[]){
            {KEY("rank"), TYPE_ID, CKE_FIELD_RANK},
            {KEY("world_size"), TYPE_ID, CKE_FIELD_RANKS},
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
            {KEY("context"), TYPE_ID, CKE_FIELD_CONTEXT},
            {KEY("stream"), TYPE_INTEGER, CKE_FIELD_STREAM},
            {KEY("channel"), TYPE_ID, CKE_FIELD_CHANNEL},
            {KEY("sycl queue"), TYPE_ID, CKE_FIELD_SYCL_QUEUE},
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
            {KEY("Collective name"), TYPE_TEXT, CKE_FIELD_COLLECTIVE},
            {KEY("Process Group Name"), TYPE_TEXT, CKE_FIELD_GROUP},
            {KEY("Process Group Ranks"), TYPE_TEXT, CKE_FIELD_GROUP_RANKS},
            {KEY("Group size"), TYPE_ID, CKE_FIELD_RANKS},
            {KEY("Seq"), TYPE_ID, CKE_FIELD_SEQUENCE},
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
} Parser;

static CkeRecord *current_record(Parser *parser)
{
    Scope scope = parser->scopes[parser->depth];
    return scope == SCOPE_FILE || scope == SCOPE_JOB ? &parser->file : &parser->item;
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

static bool on_scalar(Parser *parser, const char *text, size_t length, GError **error)
{
    const Member *member = g_steal_pointer(&parser->member);
    if (parser->scopes[parser->depth] == SCOPE_SIDES && parser->side_count < 3)
        store_number(&parser->item, parser->sides, parser->sides->field + parser->side_count++,
                     text, length);
    if (!member || member->type >= TYPE_OBJECT)
        return true;
    CkeRecord *record = current_record(parser);
    if (member->type != TYPE_TEXT) {
        store_number(record, member, member->field, text, length);
        return true;
    }
    if (length > CKE_TEXT_LIMIT_BYTES)
        return cke_trace_fail(error, CKE_TRACE_ERROR_TOO_BIG, "a name of more than 1 MiB");
    GString *kept = g_string_truncate(record->texts[member->field], 0);
    g_string_append_len(kept, text, (gssize)length);
    record->present |= UINT64_C(1) << member->field;
    return true;
}

static const Member *find_member(Scope scope, const char *key, size_t length)
{
    const Member *member = members[scope];
    while (
        member && member->key &&
        (member->length != length || *member->key != *key || memcmp(member->key, key, length) != 0))
        member++;
    return member && member->key ? member : NULL;
}

static Scope begin_object(Parser *parser)
{
    Scope outer = parser->scopes[parser->depth];
    if (outer == SCOPE_EVENTS || outer == SCOPE_DEVICES) {
        parser->item.present = 0;
        parser->item.unreadable = parser->item.unreadable_time = NULL;
        return outer == SCOPE_EVENTS ? SCOPE_EVENT : SCOPE_DEVICE;
    }
    if (parser->member && parser->member->type == TYPE_OBJECT)
        return parser->member->field;
    return outer == SCOPE_OUTSIDE ? SCOPE_FILE : SCOPE_SKIPPED;
}

static Scope begin_array(Parser *parser)
{
    const Member *member = parser->member;
    if (member && member->type == TYPE_SIDES) {
        parser->sides = member;
        parser->side_count = 0;
        return SCOPE_SIDES;
    }
    if (member && member->type == TYPE_ARRAY)
        return member->field;
    return parser->depth == 0 ? SCOPE_EVENTS : SCOPE_SKIPPED;
}

static bool on_end(Parser *parser, GError **error)
{
    Scope scope = parser->scopes[parser->depth--];
    const char *unreadable = NULL;
    if (scope == SCOPE_EVENT)
        unreadable = parser->handlers->event(parser->data, &parser->item);
    else if (scope == SCOPE_DEVICE)
        parser->handlers->device(parser->data, &parser->item);
    else if (scope == SCOPE_FILE)
        parser->handlers->file(parser->data, &parser->file);
    if (unreadable)
        g_set_error(error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_DAMAGED,
                    "no usable number for \"%s\" in the event that ends", unreadable);
    return !unreadable;
}

static bool on_part(void *data, CkeJsonPart part, const char *text, size_t length, GError **error)
{
    Parser *parser = data;
    if (part == CKE_JSON_SCALAR)
        return on_scalar(parser, text, length, error);
    if (part == CKE_JSON_END)
        return on_end(parser, error);
    if (part == CKE_JSON_OBJECT || part == CKE_JSON_ARRAY) {
        Scope scope = part == CKE_JSON_OBJECT ? begin_object(parser) : begin_array(parser);
        parser->scopes[++parser->depth] = scope;
    }
    parser->member =
        part == CKE_JSON_KEY ? find_member(parser->scopes[parser->depth], text, length) : NULL;
    return true;
}

bool cke_chrome_parse(CkeSource *source, CkeProgress progress, const CkeChromeHandlers *handlers,
                      void *data, GError **error)
{
    G_STATIC_ASSERT(CKE_FIELD_COUNT <= 64);
    Parser parser = {.handlers = handlers, .data = data, .scopes = {SCOPE_OUTSIDE}};
    /* The file's texts and those of its items are different fields, so they can share these. */
    for (int field = 0; field < CKE_TEXT_FIELD_COUNT; field++)
        parser.file.texts[field] = parser.item.texts[field] = g_string_new(NULL);
    bool parsed = cke_json_read(source, progress, on_part, &parser, error);
    for (int field = 0; field < CKE_TEXT_FIELD_COUNT; field++)
        g_string_free(parser.item.texts[field], TRUE);
    return parsed;
}

/* jsmn turns text into an array of tokens, and can go on where it stopped. After each batch, only
 * the tokens that are still open are kept, and only the text that it has not reached. */
#include "schema/import/json.h"

#include "schema/format.h"
#include "schema/limits.h"

#include <string.h>

#define JSMN_STATIC
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#define BATCH_TOKENS 4096
#define NO_TOKEN (-1)

typedef struct {
    CkeJsonHandler *handle;
    void *data;
    GString *text;
    GString *unescaped;
    int64_t earlier_lines; /* before `text` */
    size_t position;       /* in `text`, for messages */

    jsmn_parser parser;
    jsmntok_t tokens[BATCH_TOKENS];
    /* From the root to the latest token. A key is the parent of its value. */
    int path[2 * CKE_JSON_DEPTH_LIMIT + 1];
    int path_length;
    int depth;
    bool has_root;
} Reader;

static bool fail_as_invalid(GError **error)
{
    return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED, "text that is not valid JSON");
}

/* `at` is the backslash of \uXXXX, whose digits jsmn has checked. */
static gunichar2 code_unit(const char *at)
{
    gunichar2 unit = 0;
    for (int i = 2; i < 6; i++)
        unit = (gunichar2)(unit * 16 + g_ascii_xdigit_value(at[i]));
    return unit;
}

/* Returns the length of the escape at `at`. */
static size_t append_escaped(GString *out, const char *at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (at[1] != 'u') {
        g_string_append_c(out, meanings[strchr(letters, at[1]) - letters]);
        return 2;
    }
    gunichar letter = code_unit(at);
    bool is_pair = letter >> 10 == 0xd800 >> 10 && end - at >= 12 && at[6] == '\\' &&
                   at[7] == 'u' && code_unit(at + 6) >> 10 == 0xdc00 >> 10;
    if (is_pair)
        letter = 0x10000 + ((letter & 0x3ff) << 10) + (code_unit(at + 6) & 0x3ff);
    g_string_append_unichar(out, letter != 0 && g_unichar_validate(letter) ? letter : 0xfffd);
    return is_pair ? 12 : 6;
}

static bool hand_over(Reader *reader, CkeJsonPart part, const jsmntok_t *token, GError **error)
{
    const char *text = reader->text->str + token->start;
    size_t length = (size_t)(token->end - token->start);
    if (token->type == JSMN_PRIMITIVE && length == 4 && memcmp(text, "null", 4) == 0)
        part = CKE_JSON_NULL;
    if (token->type != JSMN_STRING || !memchr(text, '\\', length))
        return reader->handle(reader->data, part, text, length, error);

    GString *out = g_string_truncate(reader->unescaped, 0);
    for (const char *at = text; at < text + length;) {
        if (*at == '\\')
            at += append_escaped(out, at, text + length);
        else
            g_string_append_c(out, *at++);
    }
    return reader->handle(reader->data, part, out->str, out->len, error);
}

static bool is_container(const jsmntok_t *token)
{
    return token->type == JSMN_OBJECT || token->type == JSMN_ARRAY;
}

static bool is_key(const Reader *reader, const jsmntok_t *token)
{
    return token->parent != NO_TOKEN && reader->tokens[token->parent].type == JSMN_OBJECT;
}

/* Ends the tokens of the path that lie inside `parent`. */
static inline bool return_to(Reader *reader, int parent, GError **error)
{
    while (reader->path_length > 0 && reader->path[reader->path_length - 1] != parent) {
        const jsmntok_t *token = &reader->tokens[reader->path[--reader->path_length]];
        if (is_key(reader, token) && token->size != 1)
            return fail_as_invalid(error);
        if (!is_container(token))
            continue;
        reader->depth--;
        reader->position = (size_t)MAX(token->end, 0);
        if (!reader->handle(reader->data, CKE_JSON_END, NULL, 0, error))
            return false;
    }
    return true;
}

/* jsmn checks the brackets, but lets anything follow a comma or a colon. */
static bool is_in_place(const Reader *reader, const jsmntok_t *token)
{
    if (token->parent == NO_TOKEN)
        return !reader->has_root;
    if (reader->path_length == 0)
        return false;
    const jsmntok_t *parent = &reader->tokens[token->parent];
    if (parent->type == JSMN_OBJECT)
        return token->type == JSMN_STRING;
    return parent->type == JSMN_ARRAY || (is_key(reader, parent) && parent->size == 1);
}

static bool take_token(Reader *reader, int index, GError **error)
{
    const jsmntok_t *token = &reader->tokens[index];
    if (!return_to(reader, token->parent, error))
        return false;
    reader->position = (size_t)token->start;
    if (!is_in_place(reader, token))
        return fail_as_invalid(error);
    if (is_container(token) && reader->depth++ == CKE_JSON_DEPTH_LIMIT)
        return cke_trace_fail(error, CKE_TRACE_ERROR_TOO_BIG, "JSON nested more than 64 deep");
    reader->has_root = true;
    reader->path[reader->path_length++] = index;
    if (!is_container(token))
        return hand_over(reader, is_key(reader, token) ? CKE_JSON_KEY : CKE_JSON_SCALAR, token,
                         error);
    CkeJsonPart part = token->type == JSMN_OBJECT ? CKE_JSON_OBJECT : CKE_JSON_ARRAY;
    return reader->handle(reader->data, part, NULL, 0, error);
}

static void keep_only_path(Reader *reader)
{
    for (int i = 0; i < reader->path_length; i++) {
        reader->tokens[i] = reader->tokens[reader->path[i]];
        reader->tokens[i].parent = i - 1;
        reader->path[i] = i;
    }
    reader->parser.toknext = (unsigned)reader->path_length;
    reader->parser.toksuper = reader->path_length - 1;
}

/* On a copy, which the compiler can keep in registers: the text's bytes might alias the original.
 */
__attribute__((flatten, noinline)) static int parse_batch(Reader *reader, size_t length)
{
    jsmn_parser parser = reader->parser;
    int status = jsmn_parse(&parser, reader->text->str, length, reader->tokens, BATCH_TOKENS);
    reader->parser = parser;
    return status;
}

static bool take_tokens(Reader *reader, size_t length, GError **error)
{
    jsmn_parser *parser = &reader->parser;
    for (int status = JSMN_ERROR_NOMEM; status == JSMN_ERROR_NOMEM;) {
        int first = (int)parser->toknext;
        status = parse_batch(reader, length);
        for (int i = first; i < (int)parser->toknext; i++) {
            if (!take_token(reader, i, error))
                return false;
        }
        if (status == JSMN_ERROR_INVAL) {
            reader->position = parser->pos;
            return fail_as_invalid(error);
        }
        if (!return_to(reader, parser->toksuper, error))
            return false;
        keep_only_path(reader);
    }
    return true;
}

static int64_t line_at(const Reader *reader, size_t position)
{
    int64_t line = reader->earlier_lines + 1;
    const char *end = reader->text->str + MIN(position, reader->text->len);
    for (const char *at = reader->text->str; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        line++;
    return line;
}

static bool take_chunk(Reader *reader, const CkeSource *source, GError **error)
{
    GString *text = reader->text;
    g_string_append_len(text, (const char *)source->chunk, (gssize)source->chunk_bytes);
    reader->position = strlen(text->str);
    if (reader->position < text->len)
        return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED, "a NUL byte");
    /* Stop at the last punctuation, or jsmn would take a number that the chunk cuts for a whole
     * one. */
    size_t length = text->len;
    while (length > 0 && !strchr(",[]{}", text->str[length - 1]))
        length--;
    if (!take_tokens(reader, length, error))
        return false;
    reader->earlier_lines = line_at(reader, reader->parser.pos) - 1;
    g_string_erase(text, 0, reader->parser.pos);
    reader->position = reader->parser.pos = 0;
    return text->len <= CKE_JSON_VALUE_LIMIT_BYTES ||
           cke_trace_fail(error, CKE_TRACE_ERROR_TOO_BIG, "a JSON value of more than 16 MiB");
}

static bool refuse(const Reader *reader, const char *path, const GError *cause, GError **error)
{
    return cke_trace_fail(error, cause->code, "%s has %s at line %" G_GINT64_FORMAT "%s", path,
                          cause->message, line_at(reader, reader->position),
                          cause->code == CKE_TRACE_ERROR_TOO_BIG
                              ? ", which is beyond ckeprof's limit; remove or shorten that part"
                              : "; export the profile again");
}

static bool finish(Reader *reader, const char *path, GError **error)
{
    reader->position = strspn(reader->text->str, " \t\r\n");
    bool is_closed = reader->has_root && reader->path_length == 0;
    bool is_open_array = reader->path_length == 1 && reader->tokens[0].type == JSMN_ARRAY;
    if (reader->position == reader->text->len && (is_closed || is_open_array))
        return true;
    if (is_closed) {
        g_autoptr(GError) cause = NULL;
        fail_as_invalid(&cause);
        return refuse(reader, path, cause, error);
    }
    return cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                          "%s is cut short: its JSON ends early, at line %" G_GINT64_FORMAT
                          "; copy or export the profile again",
                          path, line_at(reader, reader->text->len));
}

bool cke_json_read(CkeSource *source, CkeProgress progress, CkeJsonHandler *handle, void *data,
                   GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) unescaped = g_string_new(NULL);
    g_autofree Reader *reader = g_new(Reader, 1);
    *reader = (Reader){.handle = handle, .data = data, .text = text, .unescaped = unescaped};
    jsmn_init(&reader->parser);
    while (source->chunk_bytes > 0) {
        g_autoptr(GError) cause = NULL;
        if (!take_chunk(reader, source, &cause))
            return refuse(reader, source->path, cause, error);
        if (!cke_progress_report(progress, cke_source_fraction(source)))
            return cke_trace_fail(error, CKE_TRACE_ERROR_CANCELLED, "reading %s was cancelled",
                                  source->path);
        if (!cke_source_next_chunk(source, error))
            return false;
    }
    return finish(reader, source->path, error);
}

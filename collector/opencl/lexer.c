#include "collector/opencl/lexer.h"

#include <string.h>

enum {
    NO_CHARACTER = -1
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

static bool is_newline(int character)
{
    return character == '\n' || character == '\r';
}

static bool is_blank(int character)
{
    return character == ' ' || character == '\t' || character == '\f' || character == '\v';
}

/* Not isalnum(), which follows the traced program's locale. */
static bool is_word_part(int character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_' || character == '$' ||
           character >= 0x80;
}

/* A backslash joins two lines anywhere, and compilers allow blanks after it. */
static const char *skip_splices(const char *position, const char *end)
{
    while (position < end && *position == '\\') {
        const char *after = position + 1;
        while (after < end && is_blank(*after))
            after++;
        if (after == end || !is_newline(*after))
            break;
        bool is_pair = after + 1 < end && is_newline(after[1]) && after[1] != after[0];
        position = after + (is_pair ? 2 : 1);
    }
    return position;
}

static int peek(const CkeLexer *lexer)
{
    const char *position = skip_splices(lexer->next, lexer->end);
    return position < lexer->end ? (unsigned char)*position : NO_CHARACTER;
}

static int take(CkeLexer *lexer)
{
    lexer->next = skip_splices(lexer->next, lexer->end);
    return lexer->next < lexer->end ? (unsigned char)*lexer->next++ : NO_CHARACTER;
}

static bool accept(CkeLexer *lexer, int character)
{
    return peek(lexer) == character && take(lexer) == character;
}

static bool at_line_end(const CkeLexer *lexer)
{
    int character = peek(lexer);
    return character == NO_CHARACTER || is_newline(character);
}

/* Called after a slash. */
static bool skip_comment(CkeLexer *lexer)
{
    if (accept(lexer, '/')) {
        while (!at_line_end(lexer))
            take(lexer);
        return true;
    }
    if (!accept(lexer, '*'))
        return false;
    for (;;) {
        int character = take(lexer);
        if (character == NO_CHARACTER || (character == '*' && accept(lexer, '/')))
            return true;
    }
}

/* An open quote ends with its line, as in the prose of `#error` and `#if 0`. */
static void skip_literal(CkeLexer *lexer, int quote)
{
    while (!at_line_end(lexer)) {
        int character = take(lexer);
        if (character == quote)
            return;
        if (character == '\\' && !at_line_end(lexer))
            take(lexer);
    }
}

static CkeTokenKind finish_token(CkeLexer *lexer, int first)
{
    bool starts_line = !lexer->line_has_token;
    lexer->line_has_token = true;
    if (first == '#' && starts_line) {
        lexer->in_directive = true;
        return CKE_TOKEN_DIRECTIVE;
    }
    if (first == '"' || first == '\'') {
        skip_literal(lexer, first);
        return CKE_TOKEN_LITERAL;
    }
    if (!is_word_part(first))
        return CKE_TOKEN_SIGN;
    while (is_word_part(peek(lexer)))
        take(lexer);
    return CKE_TOKEN_WORD;
}

CkeLexer cke_lexer_start(const char *source, size_t length)
{
    size_t mark = sizeof byte_order_mark - 1;
    if (length < mark || memcmp(source, byte_order_mark, mark) != 0)
        mark = 0;
    return (CkeLexer){.next = source + mark, .end = source + length};
}

CkeToken cke_lexer_next(CkeLexer *lexer)
{
    for (;;) {
        const char *start = skip_splices(lexer->next, lexer->end);
        int first = take(lexer);
        if (first == NO_CHARACTER || is_newline(first)) {
            lexer->line_has_token = false;
            if (lexer->in_directive) {
                lexer->in_directive = false;
                return (CkeToken){CKE_TOKEN_DIRECTIVE_END, start, 0};
            }
            if (first == NO_CHARACTER)
                return (CkeToken){CKE_TOKEN_END, start, 0};
        } else if (!is_blank(first) && !(first == '/' && skip_comment(lexer))) {
            CkeTokenKind kind = finish_token(lexer, first);
            return (CkeToken){kind, start, (size_t)(lexer->next - start)};
        }
    }
}

bool cke_token_is(CkeToken token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}

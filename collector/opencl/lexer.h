/* Splits OpenCL C into tokens without preprocessing it. Accepts any bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    CKE_TOKEN_END,
    CKE_TOKEN_WORD,          /* an identifier, keyword or number */
    CKE_TOKEN_LITERAL,       /* a string or character */
    CKE_TOKEN_SIGN,          /* one character of punctuation */
    CKE_TOKEN_DIRECTIVE,     /* the # that starts one */
    CKE_TOKEN_DIRECTIVE_END, /* the end of its line */
} CkeTokenKind;

typedef struct {
    CkeTokenKind kind;
    const char *text;
    size_t length;
} CkeToken;

/* Copy it to look ahead. */
typedef struct {
    const char *next;
    const char *end;
    bool line_has_token;
    bool in_directive;
} CkeLexer;

/* Starts after the byte order mark, if there is one. */
CkeLexer cke_lexer_start(const char *source, size_t length);
CkeToken cke_lexer_next(CkeLexer *lexer);

bool cke_token_is(CkeToken token, const char *text);

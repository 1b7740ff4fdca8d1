#include "collector/opencl/accesses/parameters.h"

#include "collector/opencl/lexer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Beyond this many, any word may be a macro. */
#define MOST_MACROS 4096

typedef struct {
    const char *options;
    CkeToken *names;
    size_t count;
    bool has_unseen; /* as after an #include */
} Macros;

typedef struct {
    CkeAccessMode mode;
    bool may_be_several; /* a macro in it could add commas, and so move those that follow */
    bool is_last;
    bool is_cut; /* by a directive, or by the end of the text */
} Parameter;

static void find_macros(CkeLexer lexer, Macros *macros)
{
    macros->names = malloc(MOST_MACROS * sizeof *macros->names);
    macros->has_unseen = !macros->names || strstr(macros->options, "-include");
    for (CkeToken token;
         !macros->has_unseen && (token = cke_lexer_next(&lexer)).kind != CKE_TOKEN_END;) {
        if (token.kind != CKE_TOKEN_DIRECTIVE)
            continue;
        token = cke_lexer_next(&lexer);
        if (cke_token_is(token, "define"))
            macros->names[macros->count++] = cke_lexer_next(&lexer);
        macros->has_unseen = cke_token_is(token, "include") || macros->count == MOST_MACROS;
    }
}

static bool is_defined_by_option(const char *options, CkeToken word)
{
    for (const char *at = options; (at = strstr(at, "-D"));) {
        at += 2 + strspn(at + 2, " \t\"");
        if (strcspn(at, "=( \t\"") == word.length && memcmp(at, word.text, word.length) == 0)
            return true;
    }
    return false;
}

static bool is_defined(const Macros *macros, CkeToken word)
{
    for (size_t i = 0; i < macros->count; i++) {
        if (macros->names[i].length == word.length &&
            memcmp(macros->names[i].text, word.text, word.length) == 0)
            return true;
    }
    return is_defined_by_option(macros->options, word);
}

/* OpenCL's qualifiers may start with two underscores. */
static bool is_qualifier(CkeToken token, const char *name)
{
    if (token.length > 2 && memcmp(token.text, "__", 2) == 0) {
        token.text += 2;
        token.length -= 2;
    }
    return cke_token_is(token, name);
}

static Parameter read_parameter(CkeLexer *lexer, const Macros *macros)
{
    Parameter parameter = {CKE_ACCESS_UNKNOWN, macros->has_unseen};
    bool is_const = false;
    for (size_t depth = 0;;) {
        CkeToken token = cke_lexer_next(lexer);
        if (token.kind != CKE_TOKEN_WORD && token.kind != CKE_TOKEN_SIGN) {
            if (token.kind != CKE_TOKEN_LITERAL)
                return (Parameter){CKE_ACCESS_UNKNOWN, .is_cut = true};
            continue;
        }
        parameter.is_last = cke_token_is(token, ")");
        if (depth == 0 && (parameter.is_last || cke_token_is(token, ",")))
            return parameter;
        depth += cke_token_is(token, "(");
        depth -= parameter.is_last;
        bool is_macro = token.kind == CKE_TOKEN_WORD && is_defined(macros, token);
        parameter.may_be_several |= is_macro;
        if (depth > 0 || is_macro)
            continue;
        if (cke_token_is(token, "*")) {
            parameter.mode = is_const ? CKE_ACCESS_READ : CKE_ACCESS_WRITE;
            is_const = false;
        } else if (is_qualifier(token, "const") || is_qualifier(token, "constant")) {
            is_const = true;
        } else if (is_qualifier(token, "read_only")) {
            parameter.mode = CKE_ACCESS_READ;
        } else if (is_qualifier(token, "write_only") || is_qualifier(token, "read_write")) {
            parameter.mode = CKE_ACCESS_WRITE;
        }
    }
}

/* Macros can add parameters but not remove them. So if the list is as long as the driver says, all
 * of it is in place, and otherwise its start is, up to the first macro. Returns how many are. */
static size_t count_in_place(CkeLexer lexer, const Macros *macros, size_t count)
{
    size_t before_macros = 0;
    for (size_t i = 0; i < count; i++) {
        Parameter parameter = read_parameter(&lexer, macros);
        if (parameter.is_cut)
            break;
        before_macros += before_macros == i && !parameter.may_be_several;
        if (parameter.is_last)
            return i + 1 == count ? count : before_macros;
    }
    return before_macros;
}

void cke_parameters_read(const char *source, const char *options, const char *kernel,
                         uint8_t *modes, size_t count)
{
    CkeLexer lexer = cke_lexer_start(source, strlen(source));
    Macros macros = {options};
    find_macros(lexer, &macros);
    /* Conditions may choose among several definitions, so a read must be one in all of them. */
    memset(modes, CKE_ACCESS_READ, count);
    bool is_found = false;
    CkeToken name = {CKE_TOKEN_END, ""};
    for (CkeToken token; (token = cke_lexer_next(&lexer)).kind != CKE_TOKEN_END; name = token) {
        if (!cke_token_is(token, "(") || !cke_token_is(name, kernel))
            continue;
        is_found = true;
        size_t in_place = count_in_place(lexer, &macros, count);
        for (size_t i = 0; i < count; i++) {
            CkeAccessMode mode =
                i < in_place ? read_parameter(&lexer, &macros).mode : CKE_ACCESS_UNKNOWN;
            modes[i] = mode > modes[i] ? mode : modes[i];
        }
        if (in_place == 0)
            break;
    }
    if (!is_found)
        memset(modes, CKE_ACCESS_UNKNOWN, count);
    free(macros.names);
}

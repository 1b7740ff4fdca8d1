/* Kernels' C++ names, shortened for people. */
#include "report/text.h"
#include "schema/names.h"

#include <string.h>

static const char *after_brackets(const char *at)
{
    int depth = 0;
    for (; *at; at++) {
        if (*at == '<' || *at == '(')
            depth++;
        else if ((*at == '>' || *at == ')') && --depth == 0)
            return at + 1;
    }
    return at;
}

static bool says_nothing(const char *word, size_t length)
{
    static const char *const names[] = {"kernel", "kernel2", "device_kernel"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (length == strlen(names[i]) && g_ascii_strncasecmp(word, names[i], length) == 0)
            return true;
    }
    return false;
}

/* A function that is only called "kernel" keeps its namespace. */
static char *copy_function(const char *whole, const char *word, const char *end)
{
    const char *start = word;
    if (says_nothing(word, (size_t)(end - word)) && word - whole > 2 && word[-1] == ':') {
        for (start = word - 2; start > whole && (g_ascii_isalnum(start[-1]) || start[-1] == '_');)
            start--;
        start = start == word - 2 ? word : start;
    }
    return g_strndup(start, (size_t)(end - start));
}

static char *function_name(const char *whole)
{
    const char *word = whole;
    const char *at = whole;
    while (*at) {
        if (*at == '<' || *at == '(') {
            const char *after = after_brackets(at);
            if (at > word && !g_str_has_prefix(after, "::"))
                return copy_function(whole, word, at);
            at = word = after;
        } else if (*at == ' ') {
            word = ++at;
        } else if (g_str_has_prefix(at, "::")) {
            word = at += 2;
        } else {
            at++;
        }
    }
    /* Without brackets, only "namespace::function" is C++; the rest is a label of several words. */
    return g_strdup(*word && !strchr(whole, ' ') ? word : whole);
}

/* Demanglers give up on newer types and on very long names. What is left of "ns::spin<...>" starts
 * with "_ZN2ns4spin". NULL for any other name. */
static char *mangled_function_name(const char *whole)
{
    size_t length = 0;
    const char *word =
        g_str_has_prefix(whole, "_Z") ? cke_names_mangled_word(whole + 2, &length) : NULL;
    size_t argument_length = 0;
    const char *argument = word && says_nothing(word, length) && word[length] == 'I'
                               ? cke_names_mangled_word(word + length + 1, &argument_length)
                               : NULL;
    return argument ? g_strndup(argument, argument_length) : g_strndup(word, length);
}

/* CUTLASS launches all its kernels through a few templates, whose argument says which it is.
 * Libraries carry it in namespaces of their own, such as cutlass__5x_cudnn. */
static const char *launched_by_template(const char *whole)
{
    const char *colons = g_str_has_prefix(whole, "void cutlass") ? strstr(whole, "::") : NULL;
    size_t length = colons ? strcspn(colons + 2, "<") : 0;
    return colons && colons[2 + length] && says_nothing(colons + 2, length) ? colons + length + 3
                                                                            : NULL;
}

char *cke_text_short_name(const char *name)
{
    g_autofree char *whole = cke_text_printable(name);
    const char *launched = launched_by_template(whole);
    size_t length = launched ? strcspn(launched, "<>") : 0;
    if (length > 0) {
        g_autofree char *argument = g_strndup(launched, length);
        return function_name(argument);
    }
    char *function = mangled_function_name(whole);
    return function ? function : function_name(whole);
}

char *cke_text_distinct_name(const char *name)
{
    g_autofree char *whole = cke_text_printable(name);
    g_autofree char *function = mangled_function_name(whole);
    if (function)
        return g_strdup_printf("%s (%s)", function, whole);
    GString *out = g_string_new(NULL);
    for (const char *at = g_str_has_prefix(whole, "void ") ? whole + 5 : whole; *at; at++) {
        size_t word = out->len;
        while (at[0] == ':' && at[1] == ':' && word > 0 &&
               (g_ascii_isalnum(out->str[word - 1]) || out->str[word - 1] == '_'))
            word--;
        if (word < out->len) {
            g_string_truncate(out, word);
            at++;
        } else {
            g_string_append_c(out, *at);
        }
    }
    g_string_replace(out, "(anonymous namespace)::", "", 0);
    return g_string_free(out, false);
}

/* Marks the word in which `name` first differs from `other`, or as much of a long one as tells. */
static void keep_difference(const char *name, const char *other, bool *kept)
{
    const size_t reach = 4;
    size_t at = 0;
    while (name[at] && name[at] == other[at])
        at++;
    if (name[at] == other[at])
        return;
    at -= !name[at] && at > 0; /* the other goes on, so it must show that this one ends */
    for (size_t i = at; name[i] && i <= at + reach && (i == at || g_ascii_isalnum(name[i])); i++)
        kept[i] = true;
    for (size_t i = at; i > 0 && i + reach > at && g_ascii_isalnum(name[i - 1]); i--)
        kept[i - 1] = true;
}

char *cke_text_fit_among(const char *name, const char *const *names, size_t count, size_t columns)
{
    size_t length = strlen(name);
    if (cke_text_width(name) <= columns)
        return g_strdup(name);
    g_autofree bool *kept = g_new0(bool, length);
    for (size_t i = 0; i < count; i++)
        keep_difference(name, names[i], kept);
    size_t spent = 0;
    for (size_t i = columns / 3; i < length; i++)
        spent += kept[i];
    /* The rest of the room goes to its start. */
    for (size_t i = 0; i < length && (i < columns / 3 || spent + columns / 3 + 2 < columns); i++) {
        spent += i >= columns / 3 && !kept[i];
        kept[i] = true;
    }

    GString *out = g_string_new(NULL);
    bool was_kept = true;
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        size_t bytes = (size_t)(g_utf8_next_char(at) - at);
        /* One character is no longer than the mark that would stand for it. */
        bool is_kept = memchr(kept + (at - name), true, bytes) ||
                       (was_kept && (!at[bytes] || kept[at - name + bytes]));
        if (is_kept)
            g_string_append_len(out, at, (gssize)bytes);
        else if (was_kept)
            g_string_append(out, "…");
        was_kept = is_kept;
    }
    return g_string_free(out, false);
}

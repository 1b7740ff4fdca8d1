/* Kernels' C++ names, shortened for people. */
#include "report/text.h"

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

static char *function_name(const char *whole)
{
    const char *word = whole;
    const char *at = whole;
    while (*at) {
        if (*at == '<' || *at == '(') {
            const char *after = after_brackets(at);
            if (at > word && !g_str_has_prefix(after, "::"))
                return g_strndup(word, (size_t)(at - word));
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
    if (strncmp(whole, "_Z", 2) != 0)
        return NULL;
    bool is_nested = whole[2] == 'N';
    const char *word = NULL;
    size_t length = 0;
    for (const char *at = whole + 2 + is_nested; is_nested || !word; at = word + length) {
        at += *at == 'L'; /* internal linkage */
        if (!g_ascii_isdigit(*at))
            break;
        char *after_digits = NULL;
        length = g_ascii_strtoull(at, &after_digits, 10);
        word = after_digits;
        if (length == 0 || strnlen(word, length) < length)
            return NULL;
    }
    return word && g_utf8_validate_len(word, length, NULL) ? g_strndup(word, length) : NULL;
}

/* CUTLASS launches all its kernels through a few templates, whose argument says which it is. */
static const char *launched_by_template(const char *whole)
{
    static const char *const launchers[] = {"void cutlass::Kernel<", "void cutlass::Kernel2<",
                                            "void cutlass::device_kernel<"};
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        if (strncmp(whole, launchers[i], strlen(launchers[i])) == 0)
            return whole + strlen(launchers[i]);
    }
    return NULL;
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
    const size_t reach = 6;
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

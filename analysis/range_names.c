#include "analysis/range_names.h"

#include <string.h>

size_t cke_range_name_length(const char *name)
{
    static const char *const keys[] = {", seq = ", ", op_id = ", ", sizes = ["};
    for (const char *at = strchr(name, ','); at; at = strchr(at + 1, ',')) {
        for (size_t i = 0; at > name && i < G_N_ELEMENTS(keys); i++)
            if (g_str_has_prefix(at, keys[i]))
                return (size_t)(at - name);
    }
    return strlen(name);
}

size_t cke_range_stem_length(const char *name)
{
    size_t whole = cke_range_name_length(name);
    size_t digits_end = whole > 0 && strchr(")]}>", name[whole - 1]) ? whole - 1 : whole;
    size_t length = digits_end;
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    if (length == digits_end)
        return whole;
    size_t digits_start = length;
    while (length > 0 && strchr(" #_-:=([{<", name[length - 1]))
        length--;
    /* In "step3" the number needs no separator, but "v1.2" and "add(x1)" are not numbered. */
    bool bare = length == digits_start;
    if (length == 0 || (bare && (digits_end < whole || !g_ascii_isalpha(name[length - 1]))))
        return whole;
    return length;
}

/* `at` is not the name's first byte. Words start after punctuation, and at the S of "ProfilerStep"
 * and "GPUStep". */
static bool starts_word(const char *at)
{
    bool after_ascii = (unsigned char)at[-1] < 0x80;
    if (after_ascii && !g_ascii_isalnum(at[-1]))
        return true;
    return g_ascii_isupper(at[0]) && (!g_ascii_isupper(at[-1]) || g_ascii_islower(at[1]));
}

static CkeFit fit_of(const char *name, const char *wanted)
{
    size_t whole = cke_range_name_length(name);
    size_t length = strlen(wanted);
    if (g_str_equal(name, wanted) || (length == whole && strncmp(name, wanted, whole) == 0))
        return CKE_FIT_WHOLE;
    /* TorchRec and DLRM call their phases "## forward ##". */
    if (g_str_has_prefix(name, "## ") && g_ascii_strncasecmp(name + 3, wanted, length) == 0 &&
        g_str_equal(name + 3 + length, " ##"))
        return CKE_FIT_STEM;
    size_t stem = cke_range_stem_length(name);
    if (length > 0 && length <= stem &&
        g_ascii_strncasecmp(name + stem - length, wanted, length) == 0) {
        if (length == stem)
            return CKE_FIT_STEM;
        if (starts_word(name + stem - length))
            return stem < whole ? CKE_FIT_NUMBERED_LAST_WORD : CKE_FIT_LAST_WORD;
    }
    return strcasestr(name, wanted) ? CKE_FIT_PART : CKE_FIT_NONE;
}

static bool same_stem(const char *first, const char *second)
{
    size_t length = cke_range_stem_length(first);
    return length == cke_range_stem_length(second) &&
           g_ascii_strncasecmp(first, second, length) == 0;
}

static GPtrArray *find_examples(const CkeTrace *trace, const bool *names)
{
    GPtrArray *examples = g_ptr_array_new();
    for (uint32_t i = 0; i < trace->string_count && examples->len <= CKE_RANGE_EXAMPLES; i++) {
        bool is_new = names[i];
        for (guint j = 0; is_new && j < examples->len; j++)
            is_new = !same_stem(examples->pdata[j], trace->strings[i]);
        if (is_new)
            g_ptr_array_add(examples, (char *)trace->strings[i]);
    }
    return examples;
}

CkeRangeMatch cke_range_match_find(const CkeTrace *trace, const char *wanted, CkeFitOf *otherwise)
{
    bool *names = g_new0(bool, trace->string_count);
    for (uint32_t i = 0; i < trace->range_count; i++)
        names[trace->ranges[i].name] = true;
    g_autofree CkeFit *fits = g_new(CkeFit, trace->string_count);
    CkeFit best = CKE_FIT_NONE;
    for (uint32_t i = 0; i < trace->string_count; i++) {
        fits[i] = names[i] ? fit_of(trace->strings[i], wanted) : CKE_FIT_NONE;
        if (names[i] && fits[i] <= CKE_FIT_PART && otherwise) {
            CkeFit fit = otherwise(trace->strings[i], wanted);
            fits[i] = MAX(fits[i], fit);
        }
        best = MAX(best, fits[i]);
    }
    for (uint32_t i = 0; i < trace->string_count; i++)
        names[i] &= fits[i] == best;
    GPtrArray *examples = find_examples(trace, names);
    /* Names that print alike could not be told apart by listing them. */
    bool is_clear = best > CKE_FIT_PART && (examples->len == 1 || best <= CKE_FIT_PRINTED);
    return (CkeRangeMatch){best, names, examples, is_clear};
}

void cke_range_match_clear(CkeRangeMatch *match)
{
    g_free(match->names);
    g_ptr_array_unref(match->examples);
}

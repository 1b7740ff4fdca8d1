#include "report/frames.h"

#include "report/text.h"
#include "schema/sources.h"

#include <string.h>

enum {
    LONGEST_PATH = 40,
    SOURCE_COLUMNS = 72,
};

char *cke_frame_function(const CkeTrace *trace, uint32_t frame)
{
    const char *name = trace->strings[trace->frames[frame].function];
    bool is_symbol = trace->frames[frame].language == CKE_LANGUAGE_NATIVE && !strstr(name, "+0x");
    g_autofree char *text = is_symbol ? cke_text_short_name(name) : cke_text_printable(name);
    bool is_lambda = g_str_equal(text, "operator") && strstr(name, "operator()");
    return g_strconcat(text, is_lambda ? "()" : "", NULL);
}

char *cke_frame_place(const CkeTrace *trace, uint32_t frame)
{
    const CkeFrame *place = &trace->frames[frame];
    if (!*trace->strings[place->file] || place->line == 0)
        return cke_frame_text(trace, frame);
    g_autofree char *file = cke_text_printable(trace->strings[place->file]);
    return g_strdup_printf("%s:%u", file, place->line);
}

static char *one_in_other(const char *one, const char *other)
{
    return g_strconcat(one, *one && *other ? " in " : "", other, NULL);
}

/* A path without a line is only read, never opened, so a long one can lose its first folders. */
static char *end_of_path(const char *path)
{
    size_t length = strlen(path);
    const char *slash = length > LONGEST_PATH ? strchr(path + length - LONGEST_PATH, '/') : NULL;
    return slash ? g_strconcat("...", slash, NULL) : g_strdup(path);
}

char *cke_frame_text(const CkeTrace *trace, uint32_t frame)
{
    const CkeFrame *place = &trace->frames[frame];
    g_autofree char *function = cke_frame_function(trace, frame);
    g_autofree char *file = cke_text_printable(trace->strings[place->file]);
    g_autofree char *context = cke_text_printable(cke_frame_context(trace, place));
    if (!*file && !*function)
        return cke_text_printable(trace->strings[place->module]);
    if (!*file)
        return one_in_other(function, context);
    if (place->line) {
        g_autofree char *line = g_strdup_printf("%s:%u", file, place->line);
        /* The name of a C++ lambda tells nothing that its line does not. */
        return one_in_other(line, g_str_equal(function, "operator()") ? "" : function);
    }
    g_autofree char *what = one_in_other(context, function);
    g_autofree char *path = end_of_path(file);
    return place->first_line
               ? g_strdup_printf("%s (%s, from line %u)", what, path, place->first_line)
               : g_strdup_printf("%s (%s)", what, path);
}

char *cke_frame_source(const CkeTrace *trace, uint32_t frame)
{
    g_autofree char *beside = g_path_get_dirname(trace->path);
    const char *folders[] = {".", beside};
    for (size_t i = 0; frame != CKE_NONE && i < G_N_ELEMENTS(folders); i++) {
        const CkeFrame *place = &trace->frames[frame];
        g_autofree char *path = g_build_filename(folders[i], trace->strings[place->file], NULL);
        g_autofree char *line = cke_sources_line(path, place->digest, place->line);
        if (line && *line)
            return cke_text_fit(line, SOURCE_COLUMNS);
    }
    return NULL;
}

uint32_t cke_frame_outside_headers(const CkeTrace *trace, uint32_t stack)
{
    if (stack == CKE_NO_STACK)
        return CKE_NONE;
    g_autoptr(GRegex) header = g_regex_new("\\.(h|hh|hpp|hxx|cuh|inl)$", G_REGEX_RAW, 0, NULL);
    for (uint32_t outer = stack; trace->stacks[outer].site != CKE_NONE;
         outer = trace->stacks[outer].caller) {
        uint32_t site = trace->stacks[outer].site;
        if (!g_regex_match(header, trace->strings[trace->frames[site].file], 0, NULL))
            return site;
    }
    return trace->stacks[stack].site;
}

#include "viewer/timeline/matches.h"

#include "analysis/range_names.h"
#include "report/frames.h"
#include "report/summary.h"

#include <string.h>

struct CkeQuery {
    CkeQueryKind kind;
    char *text;
    char *other;
    GRegex *regex; /* NULL where the text is none */
};

CkeQuery *cke_query_new(CkeQueryKind kind, const char *text, const char *other)
{
    CkeQuery *query = g_new(CkeQuery, 1);
    *query = (CkeQuery){kind, g_strdup(text), g_strdup(other)};
    if (kind == CKE_QUERY_TEXT)
        query->regex = g_regex_new(text, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return query;
}

void cke_query_free(CkeQuery *query)
{
    g_clear_pointer(&query->regex, g_regex_unref);
    g_free(query->text);
    g_free(query->other);
    g_free(query);
}

bool cke_query_finds(CkeQuery *query, const char *text)
{
    if (query->kind != CKE_QUERY_TEXT)
        return g_str_equal(text, query->text) || g_strcmp0(text, query->other) == 0;
    /* Kernels' names are full of brackets, and a pasted one is meant as it stands. */
    if (strcasestr(text, query->text))
        return true;
    g_autoptr(GError) error = NULL;
    bool found = query->regex && g_regex_match_full(query->regex, text, -1, 0, 0, NULL, &error);
    /* An expression that backtracks beyond the library's limit would do so for every name. */
    if (error)
        g_clear_pointer(&query->regex, g_regex_unref);
    return found;
}

/* `^gemm$` means the name that the lanes show. */
static bool finds_name(CkeQuery *query, const char *name, bool is_kernel)
{
    if (cke_query_finds(query, name))
        return true;
    if (is_kernel ? query->kind != CKE_QUERY_TEXT : !name[cke_range_name_length(name)])
        return false;
    g_autofree char *shown =
        is_kernel ? cke_text_short_name(name) : g_strndup(name, cke_range_name_length(name));
    return cke_query_finds(query, shown);
}

/* Returns whether any matches. The strings of frames, such as "train.py", name nothing. */
static bool find_names(CkeMatches *matches, const CkeTrace *trace, CkeQuery *query)
{
    enum {
        UNUSED,
        OF_HOST,
        OF_KERNEL
    };
    g_autofree uint8_t *uses = g_new0(uint8_t, trace->string_count);
    for (uint32_t i = 0; i < trace->call_count; i++)
        uses[trace->calls[i].name] = OF_HOST;
    for (uint32_t i = 0; i < trace->range_count; i++)
        uses[trace->ranges[i].name] = OF_HOST;
    for (uint32_t i = 0; i < trace->shape_count; i++)
        uses[trace->shapes[i].name] = OF_KERNEL;
    bool any = false;
    for (uint32_t i = 0; i < trace->string_count; i++) {
        matches->names[i] = finds_name(query, trace->strings[i], uses[i] == OF_KERNEL);
        any |= matches->names[i] && uses[i] != UNUSED;
    }
    return any;
}

static void find_queues(CkeMatches *matches, const CkeTrace *trace, CkeQuery *query)
{
    for (uint32_t i = 0; i < trace->queue_count; i++) {
        g_autofree char *name = cke_summary_queue_name(trace, i);
        matches->queues[i] =
            cke_query_finds(query, name) || cke_query_finds(query, trace->queues[i].name);
    }
}

static void find_stacks(CkeMatches *matches, const CkeTrace *trace, CkeQuery *query)
{
    g_autofree bool *frames = g_new(bool, trace->frame_count);
    bool any = false;
    for (uint32_t i = 0; i < trace->frame_count; i++) {
        bool is_wanted = query->kind == CKE_QUERY_FRAME || trace->frames[i].flags & CKE_FRAME_OWN;
        g_autofree char *text = is_wanted ? cke_frame_text(trace, i) : NULL;
        any |= frames[i] = text && cke_query_finds(query, text);
    }
    if (!any || trace->stack_count == 0)
        return;
    matches->stacks = g_new0(bool, trace->stack_count);
    for (uint32_t i = CKE_NO_STACK + 1; i < trace->stack_count; i++) {
        const CkeStack *stack = &trace->stacks[i];
        if (query->kind == CKE_QUERY_FRAME)
            matches->stacks[i] = frames[stack->frame] || matches->stacks[stack->caller];
        else
            matches->stacks[i] = stack->site != CKE_NONE && frames[stack->site];
    }
}

CkeMatches *cke_matches_new(const CkeTrace *trace, CkeQuery *query)
{
    CkeMatches *matches = g_new(CkeMatches, 1);
    *matches = (CkeMatches){g_new0(bool, trace->string_count), g_new0(bool, trace->queue_count)};
    bool is_text = query->kind == CKE_QUERY_TEXT;
    if ((is_text || query->kind == CKE_QUERY_NAME) && find_names(matches, trace, query))
        return matches;
    if (is_text || query->kind == CKE_QUERY_QUEUE)
        find_queues(matches, trace, query);
    if (is_text || query->kind == CKE_QUERY_SITE || query->kind == CKE_QUERY_FRAME)
        find_stacks(matches, trace, query);
    return matches;
}

void cke_matches_free(CkeMatches *matches)
{
    g_free(matches->names);
    g_free(matches->queues);
    g_free(matches->stacks);
    g_free(matches);
}

bool cke_matches_operation(const CkeMatches *matches, const CkeTrace *trace,
                           const CkeOperation *operation)
{
    if (matches->names[trace->shapes[operation->shape].name] || matches->queues[operation->queue])
        return true;
    return matches->stacks && ((operation->call < trace->call_count &&
                                matches->stacks[trace->calls[operation->call].stack]) ||
                               matches->stacks[cke_operation_captured_stack(trace, operation)]);
}

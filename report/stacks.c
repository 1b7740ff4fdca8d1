#include "report/stacks.h"

#include "report/frames.h"
#include "report/text.h"

enum {
    LINE_COLUMNS = 200,
    KEPT_AT_EACH_END = 2,
};

static const CkeStackLine gap = {"...", false, CKE_NONE};

struct CkeStackText {
    const CkeTrace *trace;
    GHashTable *frames;
};

CkeStackText *cke_stack_text_new(const CkeTrace *trace)
{
    return g_memdup2(&(CkeStackText){trace, g_hash_table_new_full(NULL, NULL, NULL, g_free)},
                     sizeof(CkeStackText));
}

void cke_stack_text_free(CkeStackText *text)
{
    g_hash_table_unref(text->frames);
    g_free(text);
}

const char *cke_stack_text_frame(CkeStackText *text, uint32_t frame)
{
    char *line = g_hash_table_lookup(text->frames, GUINT_TO_POINTER(frame));
    if (!line && frame != CKE_NONE) {
        g_autofree char *whole = cke_frame_text(text->trace, frame);
        line = cke_text_fit_ends(whole, LINE_COLUMNS);
        g_hash_table_insert(text->frames, GUINT_TO_POINTER(frame), line);
    }
    return line;
}

/* Shortens the lines from `first` to the last. */
static void fold(GArray *lines, guint first)
{
    guint ends = 2 * KEPT_AT_EACH_END;
    if (lines->len - first <= ends + 1)
        return;
    g_array_index(lines, CkeStackLine, first + KEPT_AT_EACH_END) = gap;
    g_array_remove_range(lines, first + KEPT_AT_EACH_END + 1, lines->len - first - ends - 1);
}

GArray *cke_stack_text_lines(CkeStackText *text, uint32_t stack, bool is_brief)
{
    const CkeTrace *trace = text->trace;
    GArray *lines = g_array_new(false, false, sizeof(CkeStackLine));
    guint run = 0; /* the first line after the last of the user's */
    for (int depth = 0; stack != CKE_NO_STACK && depth < CKE_SHOWN_FRAME_LIMIT; depth++) {
        uint32_t frame = trace->stacks[stack].frame;
        CkeStackLine line = {cke_stack_text_frame(text, frame),
                             trace->frames[frame].flags & CKE_FRAME_OWN, frame};
        if (is_brief && line.is_own)
            fold(lines, run);
        g_array_append_val(lines, line);
        run = line.is_own ? lines->len : run;
        stack = trace->stacks[stack].caller;
    }
    if (is_brief)
        fold(lines, run);
    if (stack != CKE_NO_STACK)
        g_array_append_vals(lines, &gap, 1);
    return lines;
}

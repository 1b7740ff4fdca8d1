/* Whole stacks as lines of text, for the window and the export. */
#pragma once

#include "schema/trace.h"

/* The most frames of a stack that are walked. A damaged file can chain millions. */
#define CKE_SHOWN_FRAME_LIMIT 500

/* Words each frame once, however many stacks have it. It borrows the trace. */
typedef struct CkeStackText CkeStackText;

CkeStackText *cke_stack_text_new(const CkeTrace *trace);
void cke_stack_text_free(CkeStackText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeStackText, cke_stack_text_free)

/* cke_frame_text(), cut to a line. NULL for CKE_NONE. `text` owns it. */
const char *cke_stack_text_frame(CkeStackText *text, uint32_t frame);

typedef struct {
    const char *text;
    bool is_own;
    uint32_t frame; /* CKE_NONE for "..." */
} CkeStackLine;

/* A new array of CkeStackLine, the innermost first. "..." stands for frames that are left out:
 * those beyond the limit and, if `is_brief`, the middle of each long run that is not the user's. */
GArray *cke_stack_text_lines(CkeStackText *text, uint32_t stack, bool is_brief);

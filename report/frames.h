/* Places in the program as text. Each function returns a new, printable string. */
#pragma once

#include "schema/trace.h"

/* "train.py:41". Without a line it is the whole text, as below. */
char *cke_frame_place(const CkeTrace *trace, uint32_t frame);

/* "train.py:41 in main", or as much of that as is known: "main", "libfoo.so+0x1a2b". An imported
 * profile has no lines, and gives "aten::item in main (train.py, from line 30)" or, with only an
 * annotation around the operator, "aten::item in validate". */
char *cke_frame_text(const CkeTrace *trace, uint32_t frame);

/* The function alone, which may be "". A C++ name is shortened. */
char *cke_frame_function(const CkeTrace *trace, uint32_t frame);

/* The frame's line of source, from an unchanged file in the working folder or beside the trace.
 * NULL without one, and for CKE_NONE. */
char *cke_frame_source(const CkeTrace *trace, uint32_t frame);

/* The stack's site or, if that is in a header, the nearest line of the user's own that is not. A
 * helper in a header serves many callers, so its line leaves open what to change. May be CKE_NONE.
 */
uint32_t cke_frame_outside_headers(const CkeTrace *trace, uint32_t stack);

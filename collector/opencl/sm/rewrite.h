/* Makes the source of a twin: kernels/stamps.cl, then the program's own text with two more
 * parameters in each kernel and a statement inside each of its outer braces.
 *
 * Nothing else is touched, and lines keep their numbers. A misled scanner cannot change a result:
 * the stamps compile only in a function that has the parameters, and the closing brace is followed
 * by a definition that compiles only outside any function. */
#pragma once

#include "collector/opencl/sm/scanner.h"

/* They come before the kernel's own. */
enum {
    CKE_ARGUMENT_STAMPS,
    CKE_ARGUMENT_WINDOW,
    CKE_ADDED_ARGUMENTS,
};

/* The twin holds this kernel if it may have variables that outlive a launch. */
#define CKE_STATE_MARKER "cke_may_keep_state"

bool cke_entry_is_stamped(const CkeEntryPoint *entry);

/* A new string that starts with `prelude`, or NULL without memory. */
char *cke_source_rewrite(const char *prelude, const char *source, size_t length,
                         const CkeScan *scan);

#include "recorder/stacks/site.h"

#include "schema/names.h"

#include <string.h>

#define NVCC_STUB "__device_stub__Z"
#define NVCC_TEMPLATE_STUB "__wrapper__device_stub_"

static bool is_stub(const CkeStackEntry *step)
{
    const char *function = step->place->function;
    return strstr(function, "__device_stub__") || strstr(function, NVCC_TEMPLATE_STUB);
}

/* A new string: "merge" for the stub of `ns::merge<float>`. NULL for any other function. */
static char *kernel_of_stub(const char *function)
{
    const char *at = strstr(function, NVCC_TEMPLATE_STUB);
    if (at)
        return g_strndup(at + strlen(NVCC_TEMPLATE_STUB),
                         strcspn(at + strlen(NVCC_TEMPLATE_STUB), "<("));
    size_t length = 0;
    at = strstr(function, NVCC_STUB);
    const char *word = at ? cke_names_mangled_word(at + strlen(NVCC_STUB), &length) : NULL;
    return g_strndup(word, length);
}

/* nvcc compiles `kernel<<<...>>>()` into a call of a host function of the kernel's name, which it
 * places at the kernel's definition. That function calls a stub, or jumps to it and leaves no
 * frame.
 */
static bool stands_for_kernel(const CkeStackEntry *step, const CkeStackEntry *callee)
{
    g_autofree char *kernel = kernel_of_stub(callee->place->function);
    const char *function = step->place->function;
    for (const char *at = function; kernel && *kernel && (at = strstr(at, kernel)); at++) {
        if ((at == function || strchr(" :", at[-1])) && strchr("<(", at[strlen(kernel)]))
            return true;
    }
    return false;
}

static bool share_module(const CkeStackEntry *one, const CkeStackEntry *other)
{
    return other && strcmp(one->frame->path, other->frame->path) == 0;
}

void cke_site_mark_own(CkeStackEntry *steps, size_t count)
{
    const CkeStackEntry *caller = NULL;
    const CkeStackEntry *own_line = NULL; /* the nearest, further out */
    for (size_t i = count; i-- > 0; caller = &steps[i]) {
        CkeStackEntry *step = &steps[i];
        const CkePlace *place = step->place;
        bool is_launcher = is_stub(step) || (i > 0 && stands_for_kernel(step, &steps[i - 1]));
        /* A static library, such as CUDA's runtime, is part of the user's module. It has no lines
         * where the user's code has, and its inner functions may have no names. */
        bool is_library =
            !place->line && (share_module(step, own_line) ||
                             (!*place->function && share_module(step, caller) && !caller->is_own));
        step->is_own = place->is_own && !is_launcher && !is_library;
        own_line = step->is_own && place->line ? step : own_line;
    }
}

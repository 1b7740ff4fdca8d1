#include "collector/cuda/signature.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The demangler works on the stack, in up to 80 KiB and some recursion. */
#define DEMANGLER_STACK_BYTES (256 << 10)

/* A private copy, from the C++ runtime. NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* False also on a coroutine's stack, whose size is not known. */
static bool has_stack_to_spare(void)
{
    static _Thread_local void *bottom;
    static _Thread_local size_t bytes;
    pthread_attr_t attributes;
    if (!bytes && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left >= DEMANGLER_STACK_BYTES && left < bytes;
}

typedef struct {
    const char *start;
    const char *end;
} Text;

static bool drop_ending(Text *type, const char *ending)
{
    size_t length = strlen(ending);
    bool has_it =
        (size_t)(type->end - type->start) >= length && !memcmp(type->end - length, ending, length);
    type->end -= has_it ? length : 0;
    return has_it;
}

/* True if one of them was `const`. */
static bool drop_qualifiers(Text *type)
{
    drop_ending(type, " restrict");
    drop_ending(type, " volatile");
    return drop_ending(type, " const");
}

/* The demangler puts qualifiers last: "float const* restrict". */
static CkeParameterKind kind_of(Text type)
{
    drop_qualifiers(&type);
    if (!drop_ending(&type, "*") && !drop_ending(&type, "&"))
        return CKE_PARAMETER_UNKNOWN;
    bool is_const = drop_qualifiers(&type);
    if (drop_ending(&type, "*"))
        return CKE_PARAMETER_INDIRECT;
    return is_const ? CKE_PARAMETER_CONST : CKE_PARAMETER_POINTER;
}

/* From the last parameter to the first, because the name before them may have brackets too. */
static bool read_backwards(const char *name, uint8_t *kinds, size_t count)
{
    Text type = {name, name + strlen(name)};
    if (!drop_ending(&type, ")"))
        return false;
    int depth = 0;
    for (const char *at = type.end; at-- > name && count > 0;) {
        if (depth == 0 && (*at == ',' || *at == '(')) {
            kinds[--count] = kind_of((Text){at + 1, type.end});
            type.end = at;
            if (*at == '(')
                return count == 0;
        } else {
            depth += (strchr(")>]}", *at) != NULL) - (strchr("(<[{", *at) != NULL);
        }
    }
    return false;
}

void cke_cuda_signature_read(const char *mangled, uint8_t *kinds, size_t count)
{
    bool is_readable = strncmp(mangled, "_Z", 2) == 0 && has_stack_to_spare();
    char *name = is_readable ? __cxa_demangle(mangled, NULL, NULL, NULL) : NULL;
    if (!name || !read_backwards(name, kinds, count))
        memset(kinds, CKE_PARAMETER_UNKNOWN, count);
    free(name);
}

/* The C library finds the main thread's stack by reading all of /proc/self/maps. */
void cke_cuda_signature_warm_up(void)
{
    uint8_t kind = 0;
    cke_cuda_signature_read("_Z1kPi", &kind, 1);
}

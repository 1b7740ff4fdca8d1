/* Stands in front of dlsym, for programs that dlopen a loader which ignores layers, as the CUDA
 * toolkit's does. They get the collector's functions in place of the loader's, and so keep the
 * loader that they chose, under whatever name or path.
 *
 * dlsym's answer depends on who calls it, which it learns from the return address. Every other
 * lookup is therefore passed on by a jump, which C cannot promise. */
#include "collector/cuda/rivals.h"
#include "collector/opencl/entry.h"
#include "collector/opencl/library.h"
#include "collector/ring/guest.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Sanitizers call dlsym to set themselves up, before instrumented code can run. */
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

#if defined(__x86_64__)
#define DLSYM_VERSION "GLIBC_2.2.5"
#define DLSYM_BODY                                                                                 \
    "endbr64\n"                                                                                    \
    "push %rdi\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "push %rsi\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "push %rax\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "call cke_opencl_choose_dlsym\n"                                                               \
    "pop %rsi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "pop %rsi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "pop %rdi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "jmp *%rax\n"
#endif

#ifndef DLSYM_BODY

CkeDlsym *cke_opencl_next_dlsym(void)
{
    return dlsym;
}

#else

__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        ".cfi_startproc\n" DLSYM_BODY ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");

BEFORE_SANITIZERS CkeDlsym *cke_opencl_next_dlsym(void)
{
    static CkeDlsym *next;
    CkeDlsym *found = __atomic_load_n(&next, __ATOMIC_RELAXED);
    if (found == NULL) {
        /* The second step finds another preloaded dlsym, which has no version. */
        CkeDlsym *in_libc = (CkeDlsym *)dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
        found = (CkeDlsym *)in_libc(RTLD_NEXT, "dlsym");
        __atomic_store_n(&next, found, __ATOMIC_RELAXED);
    }
    return found;
}

static void *function_in(const cl_icd_dispatch *library, const CkeEntry *entry)
{
    return library != NULL ? cke_opencl_function(library, entry->index) : NULL;
}

/* A caller that defines the function itself is a wrapper or a loader. The collector may be the one
 * that calls it, and must not be handed back to it. */
static bool may_replace(void *function, const CkeEntry *entry, const void *caller)
{
    return cke_settings()->records[CKE_API_OPENCL] &&
           !cke_opencl_library_defines(caller, entry->name) &&
           function_in(cke_opencl_library_at(function), entry) == function;
}

static void *find_opencl_function(void *handle, const char *name)
{
    CkeDlsym *next = cke_opencl_next_dlsym();
    const CkeEntry *entry = cke_opencl_entry(name);
    void *function = next(handle, name);
    if (function == NULL)
        return NULL;
    int saved_errno = errno;
    bool is_ours = function == entry->address;
    /* The collector's exports must not make OpenCL appear where there is none. */
    if (is_ours && cke_opencl_library_search(name) == NULL)
        return next(RTLD_NEXT, name);
    if (!is_ours && may_replace(function, entry, __builtin_return_address(0)))
        function = entry->address;
    dlerror();
    errno = saved_errno;
    return function;
}

/* Where the exported dlsym jumps to. */
__attribute__((used)) BEFORE_SANITIZERS CkeDlsym *cke_opencl_choose_dlsym(void *handle,
                                                                          const char *name)
{
#ifdef CKE_HAVE_CUDA
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && strncmp(name, "cupti", 5) == 0)
        return cke_cuda_rivals_dlsym;
#endif
    bool is_opencl = handle != RTLD_NEXT && name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' &&
                     name[2] <= 'Z' && cke_opencl_entry(name) != NULL;
    return is_opencl ? find_opencl_function : cke_opencl_next_dlsym();
}

#endif

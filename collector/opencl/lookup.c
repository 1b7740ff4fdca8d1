#include "collector/opencl/lookup.h"

#include "collector/opencl/entry.h"
#include "collector/opencl/library.h"
#include "collector/ring/guest.h"
#include "collector/ring/symbols.h"

#include <dlfcn.h>
#include <errno.h>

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

void *cke_opencl_dlsym(void *handle, const char *name)
{
    CkeDlsym *next = cke_next_dlsym();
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

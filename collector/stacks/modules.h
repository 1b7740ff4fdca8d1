/* The executable and libraries that frames lie in, read from their loaded ELF images.
 *
 * Nothing here calls dladdr() or dlsym(). They wait while another thread runs a library's
 * constructors, which may be waiting for this one, and they change what dlerror() says. */
#pragma once

#include "collector/stacks/frames.h"

#include <link.h>

typedef struct {
    CkeCode code;
    uintptr_t bias;
    const ElfW(Dyn) * dynamic; /* or NULL */
    bool is_tracer;            /* the collector, or the library of NVIDIA's that calls it back */
    bool is_python;            /* libpython, or an executable with the interpreter linked in */
} CkeModule;

/* `address` must be of code that the calling thread is running. NULL if it is in no module. */
const CkeModule *cke_module_at(uintptr_t address);

/* The address of a function or variable that the module itself exports, or NULL. */
void *cke_module_symbol(const CkeModule *module, const char *name);

/* Whether any library was unloaded since the last call. Another may now have its addresses. */
bool cke_modules_were_unloaded(void);

/* Frees every CkeModule. */
void cke_modules_forget(void);

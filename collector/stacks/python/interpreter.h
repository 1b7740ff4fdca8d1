/* Reads the calling thread's Python frames from CPython's memory.
 *
 * It takes no GIL and runs no Python code. That is safe because a thread's own frames cannot change
 * while it is in a call, and they keep their code objects alive. */
#pragma once

#include "collector/stacks/modules.h"

/* Makes this the interpreter to read. One that is not known gets a notice, and gives no frames. */
void cke_python_adopt(const CkeModule *module);

/* Adds up to `most`. False if the thread has none, or there is no interpreter. */
bool cke_python_add_frames(CkeFrames *stack, uint32_t most);

/* Call it when a library was unloaded, and before cke_modules_forget(). */
void cke_python_forget(void);

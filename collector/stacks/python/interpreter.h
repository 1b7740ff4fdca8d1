/* Reads the calling thread's Python frames from CPython's memory.
 *
 * It takes no GIL and runs no Python code. That is safe because a thread's own frames cannot change
 * while it is in a call, and they keep their code objects alive. */
#pragma once

#include "collector/stacks/modules.h"

/* Makes this the interpreter to read. One that is not known gets a notice, and gives no frames. */
void cke_python_adopt(const CkeModule *module);

/* False if the thread has none, or there is no interpreter. */
bool cke_python_add_frames(CkeFrames *stack);

/* Stands for the thread's frames by their objects' addresses, without reading a text. Code that is
 * compiled and thrown away again and again can so be taken for an earlier piece. */
uint64_t cke_python_hash_frames(void);

/* Call it when a library was unloaded, and before cke_modules_forget(). */
void cke_python_forget(void);

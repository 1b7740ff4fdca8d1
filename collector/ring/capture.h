/* --capture-range, as a traced process sees it: whether to record now.
 *
 * The recorder decides, and keeps its decision in a word of each process's ring, so asking takes no
 * lock, clock or system call. A forked child has a new ring, and so starts out like any process.
 *
 * A program can also mark a capture itself. The recorder then starts one for all processes, but
 * hears of it only some milliseconds later. So from its first mark on, a process goes by its own
 * marks, and records exactly what lies between them. */
#pragma once

#include "collector/ring/wire.h"

#include <stdbool.h>

/* Always true without --capture-range. A process's first call waits for the recorder's word. */
bool cke_capture_is_on(void);

/* A mark of the program's begins or ends at this time. Marks may nest, and overlap across threads.
 */
void cke_capture_begin(CkeClockKind clock, int64_t time_ns);
void cke_capture_end(CkeClockKind clock, int64_t time_ns);

/* Another profiler takes this process's CUDA work from ckeprof at this time, or gives it back. */
void cke_capture_pause(CkeClockKind clock, int64_t time_ns, bool paused);

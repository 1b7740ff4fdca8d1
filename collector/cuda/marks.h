/* The program's own marks for --capture-range: cudaProfilerStart and Stop, and NVTX ranges. When
 * one of these functions returns, the calling process has begun or ceased to record. */
#pragma once

#include <stdbool.h>

/* `follow` is then called after each mark, on the program's thread. */
void cke_cuda_marks_listen(void (*follow)(void));

void cke_cuda_mark_begin(void);
void cke_cuda_mark_end(void);

/* For cuProfilerStart and cuProfilerStop, which do not nest. Does nothing unless --capture-range
 * asks for them. */
void cke_cuda_mark_profiler(bool is_on);

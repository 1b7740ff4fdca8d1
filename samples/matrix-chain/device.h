/* The device, as main.c needs it; opencl.c and cuda.cu each provide it. Failures exit. */
#pragma once

#include "kernels/chain.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHAIN_QUEUES 4

typedef struct {
    float cells[CHAIN_CELLS]; /* row by row */
} Matrix;

/* Matrices in the device's memory. */
typedef void *Buffer;

/* Returns the device's name. */
const char *device_open(void);

/* These two wait until they are done; reading also waits for queue 0. */
Buffer device_upload(const Matrix *matrices, size_t count);
Matrix device_read_first(Buffer buffer);

/* Launch the kernels of kernels/chain.h; `reduce` runs on queue 0. */
void device_multiply(int queue, Buffer product, Buffer matrices, unsigned index);
void device_reduce(Buffer products, Buffer matrices, unsigned count, unsigned blocks);

void device_finish(int queue);

#ifdef __cplusplus
}
#endif

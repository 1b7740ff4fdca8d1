/* The chain's input, and its product on the processor. */
#pragma once

#include "samples/matrix-chain/device.h"

typedef struct {
    double cells[CHAIN_CELLS];
} Exact;

Matrix matrix_identity(void);

/* A new array, the same in every run. A product of orthogonal matrices is orthogonal, so it neither
 * overflows nor fades to zero. Exits without memory. */
Matrix *matrices_make_orthogonal(size_t count);

Exact matrices_multiply_exactly(const Matrix *matrices, size_t count);

/* The Frobenius norm of the difference, which is NaN if any cell is. */
double matrix_distance(const Matrix *matrix, const Exact *exact);

#include "samples/matrix-chain/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static Exact exact_identity(void)
{
    Exact identity = {{0}};
    for (int row = 0; row < CHAIN_SIDE; row++)
        identity.cells[row * CHAIN_SIDE + row] = 1;
    return identity;
}

static Matrix round_to_single(const Exact *exact)
{
    Matrix matrix;
    for (int cell = 0; cell < CHAIN_CELLS; cell++)
        matrix.cells[cell] = (float)exact->cells[cell];
    return matrix;
}

Matrix matrix_identity(void)
{
    Exact identity = exact_identity();
    return round_to_single(&identity);
}

/* Turns each row with the next by a random angle. */
static Matrix make_rotation(unsigned short seed[3])
{
    Exact rotation = exact_identity();
    for (int row = 0; row < CHAIN_SIDE; row++) {
        double *upper = &rotation.cells[row * CHAIN_SIDE];
        double *lower = &rotation.cells[(row + 1) % CHAIN_SIDE * CHAIN_SIDE];
        double sine = 2 * erand48(seed) - 1;
        double cosine = sqrt(1 - sine * sine);
        for (int column = 0; column < CHAIN_SIDE; column++) {
            double turned = cosine * upper[column] - sine * lower[column];
            lower[column] = sine * upper[column] + cosine * lower[column];
            upper[column] = turned;
        }
    }
    return round_to_single(&rotation);
}

Matrix *matrices_make_orthogonal(size_t count)
{
    Matrix *matrices = malloc(count * sizeof *matrices);
    if (!matrices) {
        fputs("There is not enough memory for that many matrices\n", stderr);
        exit(1);
    }
    unsigned short seed[3] = {1, 2, 3};
    for (size_t index = 0; index < count; index++)
        matrices[index] = make_rotation(seed);
    return matrices;
}

Exact matrices_multiply_exactly(const Matrix *matrices, size_t count)
{
    Exact product = exact_identity();
    for (size_t index = 0; index < count; index++) {
        Exact next = {{0}};
        for (int cell = 0; cell < CHAIN_CELLS; cell++) {
            double *row = &next.cells[cell / CHAIN_SIDE * CHAIN_SIDE];
            const float *other = &matrices[index].cells[cell % CHAIN_SIDE * CHAIN_SIDE];
            for (int column = 0; column < CHAIN_SIDE; column++)
                row[column] += product.cells[cell] * other[column];
        }
        product = next;
    }
    return product;
}

double matrix_distance(const Matrix *matrix, const Exact *exact)
{
    double distance = 0;
    for (int cell = 0; cell < CHAIN_CELLS; cell++)
        distance = hypot(distance, matrix->cells[cell] - exact->cells[cell]);
    return distance;
}

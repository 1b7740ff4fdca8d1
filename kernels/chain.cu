#include "kernels/chain.h"

/* One cell of the product of pair[0] and pair[1]. */
static __device__ float product_cell(const float *pair, unsigned cell)
{
    const float *row = pair + cell / CHAIN_SIDE * CHAIN_SIDE;
    const float *column = pair + CHAIN_CELLS + cell % CHAIN_SIDE;
    float sum = 0;
    for (unsigned step = 0; step < CHAIN_SIDE; step++)
        sum += row[step] * column[step * CHAIN_SIDE];
    return sum;
}

__global__ void multiply(float *product, const float *matrices, unsigned index)
{
    __shared__ float pair[2 * CHAIN_CELLS];
    pair[threadIdx.x] = product[threadIdx.x];
    pair[CHAIN_CELLS + threadIdx.x] = matrices[size_t{index} * CHAIN_CELLS + threadIdx.x];
    __syncthreads();
    product[threadIdx.x] = product_cell(pair, threadIdx.x);
}

__global__ void reduce(float *products, const float *matrices, unsigned count)
{
    /* The levels of the tree lie one after another, from the leaves to the root. */
    constexpr unsigned leaves = CHAIN_BATCH * CHAIN_CELLS;
    __shared__ float tree[2 * leaves];
    size_t first = size_t{blockIdx.x} * leaves;
    for (unsigned at = threadIdx.x; at < leaves; at += blockDim.x) {
        float identity = at % CHAIN_CELLS % (CHAIN_SIDE + 1) == 0;
        tree[at] = first + at < size_t{count} * CHAIN_CELLS ? matrices[first + at] : identity;
    }
    float *level = tree;
    for (unsigned width = leaves; width > CHAIN_CELLS; level += width, width /= 2) {
        __syncthreads();
        for (unsigned at = threadIdx.x; at < width / 2; at += blockDim.x)
            level[width + at] =
                product_cell(level + at / CHAIN_CELLS * 2 * CHAIN_CELLS, at % CHAIN_CELLS);
    }
    __syncthreads();
    if (threadIdx.x < CHAIN_CELLS)
        products[blockIdx.x * CHAIN_CELLS + threadIdx.x] = level[threadIdx.x];
}

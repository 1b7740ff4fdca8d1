/* The kernels of the matrix chain. chain.cl has the same two, and these sizes as -D options. */
#pragma once

enum {
    CHAIN_SIDE = 8,
    CHAIN_CELLS = CHAIN_SIDE * CHAIN_SIDE, /* also the threads of `multiply` */
    CHAIN_BATCH = 32,                      /* the matrices that one block of `reduce` multiplies */
    CHAIN_REDUCE_THREADS = 256,
};

#ifdef __CUDACC__
/* product = product x matrices[index], in one block. */
__global__ void multiply(float *product, const float *matrices, unsigned index);

/* products[block] = the product of that block's batch, as a tree in shared memory. */
__global__ void reduce(float *products, const float *matrices, unsigned count);
#else
extern const char cke_chain_cl[];
#endif

/* See chain.h. */
#define CELLS (SIDE * SIDE)

/* One cell of the product of pair[0] and pair[1]. */
float product_cell(local const float *pair, uint cell)
{
    float sum = 0;
    for (uint step = 0; step < SIDE; step++)
        sum += pair[cell / SIDE * SIDE + step] * pair[CELLS + step * SIDE + cell % SIDE];
    return sum;
}

kernel void multiply(global float *product, global const float *matrices, uint index)
{
    local float pair[2 * CELLS];
    uint cell = get_local_id(0);
    pair[cell] = product[cell];
    pair[CELLS + cell] = matrices[(size_t)index * CELLS + cell];
    barrier(CLK_LOCAL_MEM_FENCE);
    product[cell] = product_cell(pair, cell);
}

kernel void reduce(global float *products, global const float *matrices, uint count)
{
    /* The levels of the tree lie one after another, from the leaves to the root. */
    local float tree[2 * BATCH * CELLS];
    size_t first = get_group_id(0) * BATCH * CELLS;
    for (uint at = get_local_id(0); at < BATCH * CELLS; at += get_local_size(0)) {
        float identity = at % CELLS % (SIDE + 1) == 0;
        tree[at] = first + at < (size_t)count * CELLS ? matrices[first + at] : identity;
    }
    uint level = 0;
    for (uint width = BATCH * CELLS; width > CELLS; level += width, width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint at = get_local_id(0); at < width / 2; at += get_local_size(0))
            tree[level + width + at] =
                product_cell(tree + level + at / CELLS * 2 * CELLS, at % CELLS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < CELLS)
        products[get_group_id(0) * CELLS + get_local_id(0)] = tree[level + get_local_id(0)];
}

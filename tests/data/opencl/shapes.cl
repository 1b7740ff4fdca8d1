/* clang-format off */
/* Kernels that must give the same output with stamps. Each has a word for every work-item.
 * kernel void in_a_comment(global uint *out) { return; } */

#define KERNEL __kernel
#define LEAVE_IF(condition) if (condition) return
#define STRINGIFY(text) #text

typedef struct {
    uint low, high;
} Pair;

constant uint table[4] = {3, 5, 7, 11};

uint item(void)
{
    return get_global_id(0) - get_global_offset(0) +
           get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
}

uint lane(void)
{
    return get_local_id(0) +
           get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

uint lanes(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

Pair split(uint value)
{
    if (value % 2)
        return (Pair){value, 1};
    else
        return (Pair){2, value};
}

kernel void barriers(global uint *out, local uint *shared)
{
    local uint own[4096];
    own[lane()] = item() * 2654435761u;
    for (uint step = 1; step < lanes(); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[lane()] = own[(lane() + step) % lanes()];
        barrier(CLK_LOCAL_MEM_FENCE);
        own[lane()] += shared[lane()] >> 3;
    }
    out[item()] = own[lane()];
}

kernel void returns_before_barrier(global uint *out)
{
    local uint last;
    if (get_group_id(0) % 3 == 1)
        return; // a whole work-group }
    if (lane() + 1 == lanes())
        last = item();
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane() % 5)
        out[item()] = last;
}

kernel void returns_after_barrier(global uint *out)
{
    local uint first;
    if (lane() == 0)
        first = item();
    barrier(CLK_LOCAL_MEM_FENCE);
    LEAVE_IF(lane() % 5 == 0);
    for (uint round = 0;; round++) {
        out[item()] += first + round;
        switch ((item() + round) % 7) {
        case 0:
            return;
        case 1:
            if (round > 2) return; else continue;
        }
    }
}

KERNEL
#ifdef NEVER
void macros(global double *out)
#else
void macros(global uint *restrict out)
#endif
{
#ifdef NEVER
    if (item() % 2) {
#else
    if (item() % 3) {
#endif
        out[item()] = __LINE__ + '}' + sizeof STRINGIFY(return) + table[item() % 4] + SALT;
        return;
    }
    out[item()] = split(item()).low + split(item()).high;
}

kernel void floats(global uint *out)
{
    float value = item() + 0.5f;
    for (int round = 0; round < 8; round++)
        value = value * 0.37f + sqrt(value) / (value + 3.0f) + native_recip(value);
    out[item()] = as_uint(value);
}

kernel void empty(void) {}

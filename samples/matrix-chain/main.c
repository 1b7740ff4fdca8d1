/* Multiplies a long chain of small matrices in three ways; docs/tutorial.md walks through them. */
#include "samples/matrix-chain/device.h"
#include "samples/matrix-chain/reference.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MOST_MATRICES 10000000
/* A wrong product is about 4 away, and rounding in 100,000 products about 0.0001. */
#define TOLERANCE 0.01

typedef struct {
    Buffer matrices;
    unsigned count;
    Buffer serial_product;         /* starts as the identity */
    Buffer products[CHAIN_QUEUES]; /* likewise */
    Buffer levels[2];
} Chain;

/* One launch for each product. */
static Matrix multiply_serially(const Chain *chain)
{
    for (unsigned index = 0; index < chain->count; index++)
        device_multiply(0, chain->serial_product, chain->matrices, index);
    return device_read_first(chain->serial_product);
}

/* The product is associative, so each queue can take a part of the chain. */
static Matrix multiply_on_queues(const Chain *chain)
{
    unsigned part = (chain->count + CHAIN_QUEUES - 1) / CHAIN_QUEUES;
    for (unsigned step = 0; step < part; step++) {
        for (int queue = 0; queue < CHAIN_QUEUES && queue * part + step < chain->count; queue++)
            device_multiply(queue, chain->products[queue], chain->matrices, queue * part + step);
    }
    for (int queue = 1; queue < CHAIN_QUEUES; queue++) {
        device_finish(queue);
        device_multiply(0, chain->products[0], chain->products[queue], 0);
    }
    return device_read_first(chain->products[0]);
}

/* Every launch shortens the chain CHAIN_BATCH times. */
static Matrix multiply_as_tree(const Chain *chain)
{
    Buffer source = chain->matrices;
    for (unsigned count = chain->count, level = 0; count > 1; level++) {
        unsigned blocks = (count + CHAIN_BATCH - 1) / CHAIN_BATCH;
        device_reduce(chain->levels[level % 2], source, count, blocks);
        source = chain->levels[level % 2];
        count = blocks;
    }
    return device_read_first(source);
}

static const struct {
    const char *name;
    Matrix (*multiply)(const Chain *chain);
} ways[] = {
    {"serial", multiply_serially},
    {"queues", multiply_on_queues},
    {"tree", multiply_as_tree},
};

enum {
    WAY_COUNT = sizeof ways / sizeof *ways
};

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Without `matrices`, which the caller uploads. */
static Chain prepare(const Matrix *matrices, unsigned count)
{
    const Matrix identity = matrix_identity();
    Chain chain = {.count = count, .serial_product = device_upload(&identity, 1)};
    for (int queue = 0; queue < CHAIN_QUEUES; queue++)
        chain.products[queue] = device_upload(&identity, 1);
    for (int level = 0; level < 2; level++)
        chain.levels[level] = device_upload(matrices, (count + CHAIN_BATCH - 1) / CHAIN_BATCH);
    return chain;
}

/* The first launch of a kernel loads or compiles it. */
static void warm_up(const Matrix *matrices, unsigned count, const bool *chosen)
{
    Chain chain = prepare(matrices, count < CHAIN_QUEUES ? count : CHAIN_QUEUES);
    chain.matrices = device_upload(matrices, chain.count);
    for (int way = 0; way < WAY_COUNT; way++) {
        if (chosen[way])
            ways[way].multiply(&chain);
    }
}

static bool parse_arguments(int argc, char **argv, unsigned *count, bool *chosen)
{
    bool any = false;
    for (int index = 1; index < argc; index++) {
        int way = 0;
        while (way < WAY_COUNT && strcmp(argv[index], ways[way].name) != 0)
            way++;
        char *end = NULL;
        long number = strtol(argv[index], &end, 10);
        if (way < WAY_COUNT)
            any = chosen[way] = true;
        else if (*end || number < 1 || number > MOST_MATRICES)
            return false;
        else
            *count = number;
    }
    for (int way = 0; way < WAY_COUNT && !any; way++)
        chosen[way] = true;
    return true;
}

int main(int argc, char **argv)
{
    unsigned count = 100000;
    bool chosen[WAY_COUNT] = {false};
    if (!parse_arguments(argc, argv, &count, chosen)) {
        fprintf(stderr, "usage: %s [serial] [queues] [tree] [MATRICES, 1 to %d]\n", argv[0],
                MOST_MATRICES);
        return 2;
    }
    Matrix *matrices = matrices_make_orthogonal(count);
    printf("%u matrices of 8 x 8 on %s\n", count, device_open());

    double start_ms = now_ms();
    Exact exact = matrices_multiply_exactly(matrices, count);
    printf("%-7s %9.3f ms  one core, double precision\n", "cpu", now_ms() - start_ms);

    warm_up(matrices, count, chosen);
    Chain chain = prepare(matrices, count);
    start_ms = now_ms();
    chain.matrices = device_upload(matrices, count);
    printf("%-7s %9.3f ms\n", "upload", now_ms() - start_ms);

    int status = 0;
    for (int way = 0; way < WAY_COUNT; way++) {
        if (!chosen[way])
            continue;
        start_ms = now_ms();
        Matrix product = ways[way].multiply(&chain);
        double taken_ms = now_ms() - start_ms;
        double error = matrix_distance(&product, &exact);
        printf("%-7s %9.3f ms  error %.1e%s\n", ways[way].name, taken_ms, error,
               error <= TOLERANCE ? "" : "  WRONG");
        status |= !(error <= TOLERANCE);
    }
    free(matrices);
    return status;
}

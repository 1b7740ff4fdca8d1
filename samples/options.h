/* The command line that all samples share: [--fixed] [--queues N] [--microseconds N]. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SAMPLE_MAX_QUEUES 256

typedef struct {
    bool fixed; /* do the same work without the fault */
    int queues;
    int64_t kernel_ns;
} SampleOptions;

/* `queues` and `microseconds` are the sample's defaults. Exits on bad usage. */
SampleOptions sample_parse_options(int argc, char **argv, int queues, int microseconds);

#ifdef __cplusplus
}
#endif

#pragma once

#include <cstdint>

/* Unlike `spin`, this is a fixed amount of arithmetic, so sharing an SM slows it down. It never
 * writes to `sink`, but the compiler cannot know. */
__global__ void churn(float *sink, int64_t steps);

#include "kernels/churn.cuh"

__global__ void churn(float *sink, int64_t steps)
{
    float values[4];
    for (unsigned index = 0; index < 4; index++)
        values[index] = static_cast<float>(threadIdx.x + index);
    for (int64_t step = 0; step < steps; step++) {
        for (float &value : values)
            value = value * 0.999f + 0.5f;
    }
    if (values[0] + values[1] + values[2] + values[3] < 0)
        *sink = values[0];
}

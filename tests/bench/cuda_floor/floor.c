/* The least that tracing kernels can cost: a CUPTI client that throws its records away. It is a
 * library for CUDA_INJECTION64_PATH. */
#include <cupti.h>
#include <stdlib.h>

#define BUFFER_BYTES (4 << 20)

static void lend(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = BUFFER_BYTES;
    *most_records = 0;
}

static void throw_away(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                       size_t valid_bytes)
{
    (void)context, (void)stream, (void)bytes, (void)valid_bytes;
    free(buffer);
}

int InitializeInjection(void)
{
    if (cuptiActivityRegisterCallbacks(lend, throw_away) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS)
        abort();
    return 1;
}

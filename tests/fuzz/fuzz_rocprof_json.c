/* Damaged JSON of rocprofv3. */
#include "tests/support/fuzz_files.h"

void cke_fuzz_add_seeds(GPtrArray *seeds)
{
    size_t size = 0;
    char *contents = cke_fuzz_read(CKE_TEST_DATA "/rocprof.json", &size);
    cke_fuzz_add_file(seeds, contents, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cke_fuzz_open(data, size);
    return 0;
}

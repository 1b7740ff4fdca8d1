/* Damaged SQLite files of rocprofv3. */
#include "tests/support/fuzz_files.h"

void cke_fuzz_add_seeds(GPtrArray *seeds)
{
    cke_fuzz_add_script(seeds, CKE_TEST_DATA "/rocpd.sql");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cke_fuzz_open(data, size);
    return 0;
}

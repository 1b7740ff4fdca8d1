/* Damaged Nsight Systems exports. */
#include "schema/database.h"
#include "tests/support/fuzz_files.h"

void cke_fuzz_add_seeds(GPtrArray *seeds)
{
    g_autofree char *sql = cke_fuzz_read(CKE_TEST_DATA "/nsight.sql", NULL);
    g_autoptr(sqlite3) database = NULL;
    sqlite3_open(":memory:", &database);
    g_assert_cmpint(sqlite3_exec(database, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    cke_fuzz_add_database(seeds, database);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cke_fuzz_open(data, size);
    return 0;
}

/* The table of allocations against a map of every byte. */
#include "collector/accesses/accesses.h"
#include "collector/accesses/allocations.h"

#include <glib.h>

#define BASE UINT64_C(0x7f0000000000)
#define SPACE 512

static void erase(CkeAllocation *owners, CkeAllocation old)
{
    for (uint64_t i = 0; i < old.bytes; i++)
        owners[old.address - BASE + i] = (CkeAllocation){0};
}

static void test_overlapping_allocations(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    CkeAllocation owners[SPACE] = {0};
    uint64_t last_number = 0;
    for (int round = 0; round < 2000; round++) {
        int start = g_rand_int_range(random, 0, SPACE - 40);
        int bytes = g_rand_int_range(random, 1, 40);
        if (g_rand_boolean(random)) {
            cke_allocations_remove(BASE + start);
            erase(owners, owners[start]);
        } else {
            CkeAllocation added;
            cke_allocations_add(BASE + start, bytes, 0);
            g_assert_true(cke_allocations_find(BASE + start, &added));
            g_assert_cmpuint(added.number, >, last_number);
            last_number = added.number;
            for (int i = start; i < start + bytes; i++) {
                erase(owners, owners[i]);
            }
            for (int i = start; i < start + bytes; i++)
                owners[i] = (CkeAllocation){BASE + start, bytes, added.number};
        }
        for (int i = 0; i < SPACE; i++) {
            CkeAllocation found = {0};
            g_assert_cmpint(cke_allocations_find(BASE + i, &found), ==, owners[i].number != 0);
            g_assert_cmpuint(found.number, ==, owners[i].number);
            g_assert_cmpuint(found.address, ==, owners[i].address);
        }
    }
    g_assert_false(cke_allocations_find(UINT64_MAX, &owners[0]));
}

/* A byte of the host's memory has the same place in every range that covers it. */
static void test_host_ranges(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    uint64_t places[SPACE] = {0};
    for (int round = 0; round < 500; round++) {
        int at = g_rand_int_range(random, 0, SPACE - 60);
        int end = at + g_rand_int_range(random, 1, 60);
        CkeAccesses accesses;
        cke_accesses_begin(&accesses);
        cke_accesses_add_range(&accesses, 4096 + at, end - at, CKE_ACCESS_READ);
        g_assert_false(accesses.is_partial);
        for (const CkeWireAccess *piece = accesses.items; piece < accesses.items + accesses.count;
             piece++) {
            g_assert_cmpuint(piece->offset + piece->bytes, <=, piece->allocation_bytes);
            for (uint64_t i = 0; i < piece->bytes; i++, at++) {
                uint64_t place = piece->allocation * SPACE + piece->offset + i;
                g_assert_true(places[at] == 0 || places[at] == place);
                places[at] = place;
            }
        }
        g_assert_cmpint(at, ==, end);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/allocations/overlapping", test_overlapping_allocations);
    g_test_add_func("/allocations/host-ranges", test_host_ranges);
    return g_test_run();
}

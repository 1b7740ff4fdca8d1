#include "schema/sort.h"

#include <glib.h>

typedef struct {
    int64_t key;
    int64_t position;
} Item;

static int compare_items(const void *first, const void *second)
{
    const Item *left = first;
    const Item *right = second;
    int64_t difference =
        left->key != right->key ? left->key - right->key : left->position - right->position;
    return (difference > 0) - (difference < 0);
}

static void check(GRand *random, guint count, int slope, int noise)
{
    g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(Item));
    for (int64_t i = 0; i < count; i++) {
        Item item = {slope * i + g_rand_int_range(random, -noise, noise + 1), i};
        g_array_append_val(expected, item);
    }
    g_autofree Item *items = g_memdup2(expected->data, count * sizeof *items);
    g_array_sort(expected, compare_items);
    cke_sort_by_start(items, count, sizeof *items);
    g_assert_cmpmem(items, count * sizeof *items, expected->data, count * sizeof *items);

    for (int64_t key = -20; key < 20; key++) {
        const Item *last = NULL;
        size_t below = 0;
        for (guint i = 0; i < count; i++) {
            last = items[i].key == key ? &items[i] : last;
            below += items[i].key < key;
        }
        g_assert_cmpuint(cke_sort_count_below(items, count, sizeof *items, key), ==, below);
        g_assert_true(cke_sort_find(items, count, sizeof *items, key) == last);
    }
}

static void test_against_a_general_sort(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint count = 0; count < 3000; count += 1 + count / 70 * 20) {
        for (int slope = -1; slope <= 1; slope++) {
            for (int noise = 0; noise <= 1000; noise = noise * 30 + 2)
                check(random, count, slope, noise);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sort/against-a-general-sort", test_against_a_general_sort);
    return g_test_run();
}

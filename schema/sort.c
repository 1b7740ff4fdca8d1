#include "schema/sort.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    char *items;
    size_t item_size;
    char *spare;
    size_t spare_count;
} Sort;

static inline int64_t key_of(const char *item)
{
    int64_t key = 0;
    memcpy(&key, item, sizeof key);
    return key;
}

static size_t first_above(const Sort *sort, size_t low, size_t high, int64_t key)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (key_of(sort->items + middle * sort->item_size) > key)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void merge(Sort *sort, size_t low, size_t middle, size_t high)
{
    size_t size = sort->item_size;
    char *right = sort->items + middle * size;
    if (key_of(right - size) <= key_of(right))
        return;

    low = first_above(sort, low, middle, key_of(right));
    size_t moved = middle - low;
    if (moved > sort->spare_count) {
        g_free(sort->spare);
        sort->spare = g_malloc_n(moved, size);
        sort->spare_count = moved;
    }
    if (!sort->spare)
        return;
    char *out = sort->items + low * size;
    memcpy(sort->spare, out, moved * size);

    const char *left = sort->spare;
    const char *left_end = left + moved * size;
    const char *right_end = sort->items + high * size;
    for (; left < left_end && right < right_end; out += size) {
        if (key_of(right) < key_of(left)) {
            memcpy(out, right, size);
            right += size;
        } else {
            memcpy(out, left, size);
            left += size;
        }
    }
    memcpy(out, left, (size_t)(left_end - left));
}

void cke_sort_by_start(void *items, size_t count, size_t item_size)
{
    Sort sort = {.items = items, .item_size = item_size};
    size_t sorted = 1;
    while (sorted < count &&
           key_of(sort.items + (sorted - 1) * item_size) <= key_of(sort.items + sorted * item_size))
        sorted++;
    if (sorted >= count)
        return;
    /* Merging as soon as two equal runs exist keeps the work in the cache. */
    for (size_t end = 2; end <= count; end += 2) {
        for (size_t width = 1; (end & (2 * width - 1)) == 0; width *= 2)
            merge(&sort, end - 2 * width, end - width, end);
    }
    /* What is left is one run per set bit of the count. */
    for (size_t middle = count & (count - 1); middle > 0; middle &= middle - 1)
        merge(&sort, middle & (middle - 1), middle, count);
    g_free(sort.spare);
}

size_t cke_sort_count_below(const void *items, size_t count, size_t item_size, int64_t key)
{
    Sort sort = {.items = (char *)items, .item_size = item_size};
    return key == INT64_MIN ? 0 : first_above(&sort, 0, count, key - 1);
}

uint32_t cke_sort_count_up_to(const void *items, uint32_t count, size_t item_size, size_t offset,
                              uint32_t index)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (G_STRUCT_MEMBER(uint32_t, items, middle * item_size + offset) <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const void *cke_sort_find(const void *items, size_t count, size_t item_size, int64_t key)
{
    Sort sort = {.items = (char *)items, .item_size = item_size};
    size_t above = first_above(&sort, 0, count, key);
    const char *last = above > 0 ? sort.items + (above - 1) * item_size : NULL;
    return last && key_of(last) == key ? last : NULL;
}

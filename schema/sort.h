/* Sorting of events by time. Events arrive almost in order, which a general sort does not exploit:
 * this one is linear on sorted input, and needs extra memory only for what is out of place. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stable. Each item's first member is the int64_t key: usually `start_ns`, but an id does too. */
void cke_sort_by_start(void *items, size_t count, size_t item_size);

/* How many of the sorted items have a key below this one. */
size_t cke_sort_count_below(const void *items, size_t count, size_t item_size, int64_t key);

/* How many items have at most `index` in their uint32_t member at `offset`, by which they rise. */
uint32_t cke_sort_count_up_to(const void *items, uint32_t count, size_t item_size, size_t offset,
                              uint32_t index);

/* The last of the sorted items that has this key, or NULL. */
const void *cke_sort_find(const void *items, size_t count, size_t item_size, int64_t key);

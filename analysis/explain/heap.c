#include "analysis/explain/heap.h"

#include <stdbool.h>

static bool precedes(CkeHeapEntry first, CkeHeapEntry second)
{
    return first.time < second.time || (first.time == second.time && first.item < second.item);
}

void cke_heap_push(CkeHeap *heap, double time, uint32_t item)
{
    if (heap->count == heap->capacity) {
        heap->capacity = MAX(2 * heap->capacity, 16);
        heap->entries = g_renew(CkeHeapEntry, heap->entries, heap->capacity);
    }
    CkeHeapEntry entry = {time, item};
    size_t at = heap->count++;
    for (; at > 0 && precedes(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = entry;
}

CkeHeapEntry cke_heap_pop(CkeHeap *heap)
{
    CkeHeapEntry *entries = heap->entries;
    CkeHeapEntry earliest = entries[0];
    CkeHeapEntry moved = entries[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && precedes(entries[child + 1], entries[child]))
            child++;
        if (!precedes(entries[child], moved))
            break;
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = moved;
    return earliest;
}

void cke_heap_clear(CkeHeap *heap)
{
    g_free(heap->entries);
    *heap = (CkeHeap){0};
}

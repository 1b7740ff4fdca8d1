/* A queue of numbers by time, earliest first, and lowest number first among equals. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    double time;
    uint32_t item;
} CkeHeapEntry;

/* Empty when zeroed. entries[0] is the earliest. */
typedef struct {
    CkeHeapEntry *entries;
    size_t count;
    size_t capacity;
} CkeHeap;

void cke_heap_push(CkeHeap *heap, double time, uint32_t item);
CkeHeapEntry cke_heap_pop(CkeHeap *heap);
void cke_heap_clear(CkeHeap *heap);

/* A growing array. Unlike a GArray it appends inline, and may pass 4 GiB. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    void *items;
    uint32_t count;
    size_t capacity;
} CkeRows;

static inline void *cke_rows_append(CkeRows *rows, size_t item_size)
{
    if (rows->count == rows->capacity) {
        rows->capacity = MAX(rows->capacity * 2, 4);
        rows->items = g_realloc_n(rows->items, rows->capacity, item_size);
    }
    return (char *)rows->items + item_size * rows->count++;
}

#define CKE_ROWS_APPEND(rows, Type) (*(Type *)cke_rows_append(rows, sizeof(Type)))

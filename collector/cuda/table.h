/* An array that grows to hold any of the small, dense numbers that CUPTI gives to streams, contexts
 * and events. New rows are zero. Not thread-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t row_bytes;
    size_t count;
    char *rows;
} CkeIdTable;

/* Valid until the table next grows. NULL for CUPTI's invalid ids, or without memory. */
void *cke_id_table_row(CkeIdTable *table, uint32_t id);

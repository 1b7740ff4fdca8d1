#include "collector/cuda/table.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ROWS (UINT32_C(1) << 26)

void *cke_id_table_row(CkeIdTable *table, uint32_t id)
{
    if (id >= MOST_ROWS)
        return NULL;
    if (id >= table->count) {
        size_t count = 2 * (size_t)id + 16;
        char *rows = realloc(table->rows, count * table->row_bytes);
        if (!rows)
            return NULL;
        memset(rows + table->count * table->row_bytes, 0,
               (count - table->count) * table->row_bytes);
        table->rows = rows;
        table->count = count;
    }
    return table->rows + id * table->row_bytes;
}

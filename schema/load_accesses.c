/* The buffers that operations touch. */
#include "schema/limits.h"
#include "schema/loading.h"

static void read_buffer(CkeLoading *loading, CkeRow *row)
{
    uint32_t id = loading->rows.count;
    cke_row_integer(row, 0, id, id);
    /* An allocation is numbered for its first buffer, so arrays by allocation stay small. */
    CkeBuffer buffer = {.allocation = cke_row_index(row, 1, id + 1)};
    buffer.allocation_bytes = cke_row_integer(row, 2, 0, INT64_MAX);
    buffer.offset = cke_row_integer(row, 3, 0, buffer.allocation_bytes);
    if (!cke_row_is_null(row, 4))
        buffer.bytes = cke_row_integer(row, 4, 0, buffer.allocation_bytes - buffer.offset);
    buffer.flags = cke_row_size(row, 5);
    CKE_ROWS_APPEND(&loading->rows, CkeBuffer) = buffer;
    loading->trace->allocation_count = MAX(loading->trace->allocation_count, buffer.allocation + 1);
}

static void read_set(CkeLoading *loading, CkeRow *row)
{
    if (loading->rows.count == 0)
        CKE_ROWS_APPEND(&loading->rows, CkeAccessSet) =
            (CkeAccessSet){.flags = CKE_ACCESSES_PARTIAL};
    uint32_t id = loading->rows.count;
    cke_row_integer(row, 0, id, MIN(id, CKE_ACCESS_SET_LIMIT - 1));
    CKE_ROWS_APPEND(&loading->rows, CkeAccessSet) = (CkeAccessSet){.flags = cke_row_size(row, 1)};
}

static void read_access(CkeLoading *loading, CkeRow *row)
{
    CkeTrace *trace = loading->trace;
    int64_t id = cke_row_integer(row, 0, 1, (int64_t)trace->access_set_count - 1);
    CkeAccess access = {cke_row_index(row, 1, trace->buffer_count),
                        cke_row_index(row, 2, CKE_ACCESS_COUNT)};
    if (!cke_row_is_good(row))
        return;
    CkeAccessSet *set = &trace->access_sets[id];
    if (set->count == 0)
        set->first = loading->rows.count;
    if (set->first + set->count++ != loading->rows.count)
        cke_row_reject(row, 0);
    CKE_ROWS_APPEND(&loading->rows, CkeAccess) = access;
}

const CkeLoadedTable cke_access_tables[] = {
    {"buffer", "id, allocation, allocation_bytes, offset_bytes, bytes, flags", CKE_LOAD_HOST,
     read_buffer, CKE_TRACE_ARRAY(buffers, buffer_count), .first_format = 4},
    {"access_set", "id, flags", CKE_LOAD_HOST, read_set,
     CKE_TRACE_ARRAY(access_sets, access_set_count), .first_format = 4},
    {"access", "access_set, buffer, mode", CKE_LOAD_HOST, read_access,
     CKE_TRACE_ARRAY(accesses, access_count), .first_format = 4},
    {0},
};

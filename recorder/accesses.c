#include "recorder/accesses.h"

/* Beyond this, sets are written as they come, to bound the recorder's memory. */
#define MOST_UNWRITTEN_BYTES (32 << 20)

struct CkeSentAccesses {
    CkeWriter *writer;
    GHashTable *unwritten; /* records, by the collector's id */
    size_t unwritten_bytes;
    GHashTable *rows;        /* by the same */
    GHashTable *allocations; /* the trace's numbers, by the collector's */
};

CkeSentAccesses *cke_sent_accesses_new(CkeWriter *writer)
{
    CkeSentAccesses *sent = g_new(CkeSentAccesses, 1);
    *sent = (CkeSentAccesses){writer, g_hash_table_new_full(NULL, NULL, NULL, g_free), 0,
                              g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return sent;
}

void cke_sent_accesses_free(CkeSentAccesses *sent)
{
    g_hash_table_unref(sent->unwritten);
    g_hash_table_unref(sent->rows);
    g_hash_table_unref(sent->allocations);
    g_free(sent);
}

static size_t count_of(const CkeWireAccesses *record)
{
    return (record->header.size - sizeof *record) / sizeof(CkeWireAccess);
}

static bool is_possible(const CkeWireAccess *access)
{
    return access->allocation != 0 && access->mode < CKE_ACCESS_COUNT &&
           access->allocation_bytes <= INT64_MAX && access->offset <= access->allocation_bytes &&
           access->bytes <= access->allocation_bytes - access->offset;
}

static uint32_t write_buffer(CkeSentAccesses *sent, const CkeWireAccess *access)
{
    void *key = GSIZE_TO_POINTER(access->allocation);
    void *allocation = NULL;
    if (!g_hash_table_lookup_extended(sent->allocations, key, NULL, &allocation)) {
        allocation = GUINT_TO_POINTER(cke_writer_add_allocation(sent->writer));
        g_hash_table_insert(sent->allocations, key, allocation);
    }
    CkeBuffer buffer = {
        GPOINTER_TO_UINT(allocation), access->flags & (CKE_BUFFER_HOST | CKE_BUFFER_MANAGED),
        (int64_t)access->allocation_bytes, (int64_t)access->offset, (int64_t)access->bytes};
    return cke_writer_add_buffer(sent->writer, &buffer);
}

static uint32_t write_set(CkeSentAccesses *sent, const CkeWireAccesses *record)
{
    const CkeWireAccess *wire = (const CkeWireAccess *)(record + 1);
    CkeAccess accesses[CKE_WIRE_MOST_ACCESSES];
    for (size_t i = 0; i < count_of(record); i++)
        accesses[i] = (CkeAccess){write_buffer(sent, &wire[i]), wire[i].mode};
    uint32_t row = cke_writer_add_accesses(sent->writer, accesses, count_of(record),
                                           record->flags & CKE_ACCESSES_PARTIAL);
    g_hash_table_insert(sent->rows, GUINT_TO_POINTER(record->id), GUINT_TO_POINTER(row));
    return row;
}

bool cke_sent_accesses_define(CkeSentAccesses *sent, const CkeWireAccesses *record)
{
    void *key = GUINT_TO_POINTER(record->id);
    if (record->id == 0 || record->id > CKE_WIRE_MOST_ACCESS_SETS ||
        count_of(record) > CKE_WIRE_MOST_ACCESSES || g_hash_table_contains(sent->rows, key) ||
        g_hash_table_contains(sent->unwritten, key))
        return false;
    for (size_t i = 0; i < count_of(record); i++) {
        if (!is_possible((const CkeWireAccess *)(record + 1) + i))
            return false;
    }
    if (sent->unwritten_bytes > MOST_UNWRITTEN_BYTES) {
        write_set(sent, record);
        return true;
    }
    sent->unwritten_bytes += record->header.size;
    g_hash_table_insert(sent->unwritten, key, g_memdup2(record, record->header.size));
    return true;
}

uint32_t cke_sent_accesses_row(CkeSentAccesses *sent, uint32_t id)
{
    void *key = GUINT_TO_POINTER(id);
    uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(sent->rows, key));
    const CkeWireAccesses *record = row ? NULL : g_hash_table_lookup(sent->unwritten, key);
    if (!record)
        return row;
    row = write_set(sent, record);
    sent->unwritten_bytes -= record->header.size;
    g_hash_table_remove(sent->unwritten, key);
    return row;
}

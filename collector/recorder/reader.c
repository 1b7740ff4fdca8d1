#include "collector/recorder/reader.h"

/* Publishing the tail after every record would bounce its cache line between the cores. */
#define RELEASE_BYTES 65536

static void release(CkeReader *reader)
{
    atomic_store_explicit(&reader->ring->tail, reader->tail, memory_order_release);
}

static bool read_record(const CkeReader *reader, uint64_t available, CkeWireHeader *record)
{
    if (available < sizeof *record)
        return false;
    cke_ring_read(reader->ring, reader->tail, record, sizeof *record);
    uint32_t size = record->size;
    if (size < sizeof *record || size % 8 != 0 || size > CKE_WIRE_MOST_BYTES || size > available)
        return false;
    cke_ring_read(reader->ring, reader->tail + sizeof *record, record + 1, size - sizeof *record);
    ((char *)record)[size] = 0;
    return true;
}

uint64_t cke_reader_drain(CkeReader *reader, CkeRecordFunction *consume, void *data)
{
    uint64_t head = atomic_load_explicit(&reader->ring->head, memory_order_acquire);
    uint64_t available = head - reader->tail;
    if (available == 0)
        return 0;

    uint64_t buffer[CKE_WIRE_MOST_BYTES / 8 + 1];
    CkeWireHeader *record = (CkeWireHeader *)buffer;
    uint64_t released = reader->tail;
    while (available <= CKE_RING_BYTES && read_record(reader, head - reader->tail, record)) {
        reader->tail += record->size;
        consume(record, data);
        if (reader->tail - released >= RELEASE_BYTES) {
            release(reader);
            released = reader->tail;
        }
    }
    /* The process writes its true head with its next record, so reading recovers from there. */
    if (reader->tail != head) {
        reader->damage_count++;
        reader->tail = head;
    }
    release(reader);
    return available <= CKE_RING_BYTES ? available : 0;
}

/* A hash table from handles to pointers. All zeroes is an empty one.
 *
 * A key is a driver's handle, an address or a number, and may be 0. A value is never NULL. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CKE_NUMBER_KEY(number) ((const void *)(uintptr_t)(number))

/* Makes one such number of several. */
static inline uint64_t cke_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

typedef struct {
    const void *key;
    void *value; /* NULL in an empty slot */
} CkeMapSlot;

/* Not thread-safe. To visit every entry, walk the slots. */
typedef struct {
    CkeMapSlot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
} CkeMap;

/* NULL when absent. */
void *cke_map_get(const CkeMap *map, const void *key);

/* Replaces an earlier value. False when memory has run out. */
bool cke_map_put(CkeMap *map, const void *key, void *value);

/* Gives a key without a value `size` zero bytes from calloc(). NULL when memory has run out. */
void *cke_map_get_or_add(CkeMap *map, const void *key, size_t size);

/* Returns the value that was removed, or NULL. */
void *cke_map_remove(CkeMap *map, const void *key);

/* Empties the map, and calls free() on its values. */
void cke_map_clear(CkeMap *map);

/* A map that several threads use. The lock guards the table, not what its values point to. */
typedef struct {
    pthread_mutex_t lock;
    CkeMap map;
} CkeSharedMap;

void *cke_shared_map_get(CkeSharedMap *shared, const void *key);
void *cke_shared_map_remove(CkeSharedMap *shared, const void *key);

/* Keeps a copy of `record` from malloc(), unless another thread was first. Returns the one that is
 * kept, or NULL when memory has run out. */
void *cke_shared_map_add(CkeSharedMap *shared, const void *key, const void *record, size_t size);

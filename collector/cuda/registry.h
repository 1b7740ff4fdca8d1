/* What we know about the driver's objects, by handle. Safe from any thread.
 *
 * A record comes from malloc(), and its first member is the handle. It stays valid for as long as
 * the program may use the object. All zeroes is an empty registry. */
#pragma once

#include <pthread.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t lock;
    void *root;
} CkeRegistry;

void *cke_registry_find(CkeRegistry *registry, const void *handle);

/* Keeps a copy of the record, unless another thread was first. Returns the one that is kept, or
 * NULL when out of memory. */
void *cke_registry_add(CkeRegistry *registry, const void *record, size_t size);

/* The caller frees the record, which is NULL if there was none. */
void *cke_registry_take(CkeRegistry *registry, const void *handle);

void cke_registry_clear(CkeRegistry *registry);

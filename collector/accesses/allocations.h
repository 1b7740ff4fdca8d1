/* The memory that the program has allocated, so that a pointer can become a number and an offset.
 *
 * Every function is safe from any thread and keeps errno. A forked child starts with an empty
 * table. Under --light, nothing is added. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    uint64_t bytes;
    uint64_t number;
    uint32_t flags;  /* CkeBufferFlags */
    bool is_aliased; /* a texture or a stored pointer leads to it, or from it to other memory */
} CkeAllocation;

/* A number that no allocation has had, for one without an address, such as a cl_mem. */
uint64_t cke_allocations_new_number(void);

/* Gives the range a new number. Allocations that it overlaps are taken to have been freed. Pieces
 * that the program uses as one, such as mappings into one reservation, must be added as one. */
void cke_allocations_add(uint64_t address, uint64_t bytes, uint32_t flags);

/* Forgets the allocation that holds `address`, if any. */
void cke_allocations_remove(uint64_t address);

/* From now on, what uses the allocation that holds `address`, if any, has a partial set. */
void cke_allocations_alias(uint64_t address);

/* Whether `word` points into an allocation. It is never dereferenced, and a word below or above all
 * allocations is rejected without a lock. */
bool cke_allocations_find(uint64_t word, CkeAllocation *found);

/* For ordinary host memory, whose allocations are not known: each range that is met for the first
 * time counts as one. Finds the piece that holds `address`, or makes one that starts there and
 * ends after `bytes`, or where the next piece starts. False beyond a limit on their number. */
bool cke_allocations_find_host(uint64_t address, uint64_t bytes, CkeAllocation *found);

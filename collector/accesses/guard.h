/* The lock around some state, made safe for code inside another program. It keeps errno, a forked
 * child finds the state zeroed, and a signal handler cannot wait for its own thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Define it statically, with its first two fields. */
typedef struct CkeGuard {
    void *state;
    size_t size;

    pthread_mutex_t lock;
    int saved_errno;
    _Atomic bool is_listed;
    struct CkeGuard *next;
} CkeGuard;

/* False, without the lock, if this thread is already inside a guard. */
bool cke_guard_enter(CkeGuard *guard);
void cke_guard_leave(CkeGuard *guard);

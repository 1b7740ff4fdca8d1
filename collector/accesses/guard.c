#include "collector/accesses/guard.h"

#include "collector/ring/guest.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

static CkeGuard *_Atomic guards; /* that have been entered */
static _Thread_local volatile sig_atomic_t is_inside;

static void after_fork_in_child(void)
{
    for (CkeGuard *guard = guards; guard; guard = guard->next) {
        cke_guest_abandon(guard->state, guard->size);
        pthread_mutex_init(&guard->lock, NULL);
    }
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void list(CkeGuard *guard)
{
    if (atomic_exchange(&guard->is_listed, true))
        return;
    guard->next = guards;
    while (!atomic_compare_exchange_weak(&guards, &guard->next, guard))
        continue;
}

bool cke_guard_enter(CkeGuard *guard)
{
    if (is_inside)
        return false;
    is_inside = true;
    if (!guard->is_listed)
        list(guard);
    pthread_mutex_lock(&guard->lock);
    guard->saved_errno = errno;
    return true;
}

void cke_guard_leave(CkeGuard *guard)
{
    errno = guard->saved_errno;
    pthread_mutex_unlock(&guard->lock);
    is_inside = false;
}

#include "collector/cuda/sm/drain.h"

#include "collector/cuda/sm/backlog.h"
#include "collector/ring/guest.h"
#include "collector/support/threads.h"

#include <stdlib.h>
#include <string.h>

#define POLL_NS 1000000
#define CLOSING_WAIT_NS 200000000
#define REMEMBERED_WAITS 16

/* What the program's threads leave for ours. They never wait for it to go through the launches. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    CkeSmLaunch *launches;
    CkeSmLaunch **end;
    CkeSmWait waits[REMEMBERED_WAITS];
    uint32_t wait_count;
    bool buffering;
} inbox = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER, .end = &inbox.launches};

/* Held while going through the launches. It guards the backlog too. */
static pthread_mutex_t draining = PTHREAD_MUTEX_INITIALIZER;
static CkeSmLaunch *running;
static CkeSmLaunch **running_end = &running;

/* Needs the inbox's lock. */
static void set_buffering(bool buffering)
{
    if (inbox.buffering == buffering)
        return;
    inbox.buffering = buffering;
    cke_guest_buffering(CKE_API_CUDA, CKE_CLOCK_HOST, buffering);
}

void cke_sm_drain_add(CkeSmLaunch *first, CkeSmLaunch *last)
{
    pthread_mutex_lock(&inbox.lock);
    *inbox.end = first;
    inbox.end = &last->next;
    set_buffering(true);
    pthread_cond_signal(&inbox.wake);
    pthread_mutex_unlock(&inbox.lock);
}

void cke_sm_drain_note_wait(CkeSmWait wait)
{
    pthread_mutex_lock(&inbox.lock);
    inbox.waits[inbox.wait_count++ % REMEMBERED_WAITS] = wait;
    pthread_mutex_unlock(&inbox.lock);
}

/* A host time by which the stamped launch had ended. */
static int64_t known_done_ns(const CkeSmLaunch *launch, const CkeSmWait *waits)
{
    int64_t done_ns = cke_host_now();
    for (const CkeSmWait *wait = waits; wait < waits + REMEMBERED_WAITS; wait++) {
        bool covers =
            wait->queue ? wait->queue == launch->waited_queue : wait->context == launch->context;
        if (covers && wait->start_ns >= launch->submitted_ns && wait->end_ns < done_ns)
            done_ns = wait->end_ns;
    }
    return done_ns;
}

static void report(CkeSmLaunch *launch, const CkeSmWait *waits)
{
    static uint64_t last_key;
    CkeWireOperation *operation = &launch->operation;
    const CkeStamp *stamps = cke_lease_stamps(&launch->lease);
    operation->latest_ns = known_done_ns(launch, waits);
    operation->start_ns = INT64_MAX;
    for (uint32_t i = 0; i < launch->lease.slots; i++) {
        CkeWireBlock block = cke_stamp_decode(&stamps[i], i);
        if (block.start_ns < operation->start_ns)
            operation->start_ns = block.start_ns;
        if (block.end_ns > operation->end_ns)
            operation->end_ns = block.end_ns;
    }
    if (!launch->lease.whole_grid) {
        operation->blocks_key = ++last_key;
        operation->block_count = launch->lease.slots;
    }
    cke_guest_send(operation, sizeof *operation);
    cke_sm_backlog_add(operation->blocks_key, stamps, operation->block_count);
    cke_lease_release(&launch->lease);
}

/* Reports the launches that are stamped. Returns how many others remain in `arena`, or in any if
 * that is NULL. With `abandon`, those are counted as lost and none remains. */
static uint32_t drain_once(const CkeArena *arena, bool abandon)
{
    CkeSmWait waits[REMEMBERED_WAITS];
    pthread_mutex_lock(&inbox.lock);
    *running_end = inbox.launches;
    inbox.launches = NULL;
    inbox.end = &inbox.launches;
    memcpy(waits, inbox.waits, sizeof waits);
    pthread_mutex_unlock(&inbox.lock);

    uint32_t remaining = 0;
    for (running_end = &running; *running_end;) {
        CkeSmLaunch *launch = *running_end;
        bool concerned = !arena || launch->lease.arena == arena;
        if (cke_lease_is_stamped(&launch->lease)) {
            report(launch, waits);
        } else if (concerned && abandon) {
            cke_guest_loss(CKE_API_CUDA, "launches whose blocks did not all finish", 1,
                           launch->operation.header.flags & CKE_WIRE_AWAITED);
        } else {
            remaining += concerned;
            running_end = &launch->next;
            continue;
        }
        *running_end = launch->next;
        free(launch);
    }
    return remaining;
}

static void send_backlog(bool everything)
{
    if (cke_sm_backlog_send(everything) || running)
        return;
    pthread_mutex_lock(&inbox.lock);
    set_buffering(inbox.launches != NULL);
    pthread_mutex_unlock(&inbox.lock);
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
}

static void *run(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&inbox.lock);
        while (!inbox.buffering)
            pthread_cond_wait(&inbox.wake, &inbox.lock);
        pthread_mutex_unlock(&inbox.lock);
        pause_briefly();
        pthread_mutex_lock(&draining);
        drain_once(NULL, false);
        send_backlog(false);
        pthread_mutex_unlock(&draining);
    }
    return unused;
}

bool cke_sm_drain_start(void)
{
    return cke_thread_start(run);
}

void cke_sm_drain_close(const CkeArena *arena)
{
    pthread_mutex_lock(&draining);
    int64_t deadline_ns = cke_host_now() + CLOSING_WAIT_NS;
    while (drain_once(arena, cke_host_now() >= deadline_ns) > 0)
        pause_briefly();
    send_backlog(arena == NULL);
    pthread_mutex_unlock(&draining);
}

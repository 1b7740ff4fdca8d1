#include "collector/ring/guest.h"

#include "collector/ring/connection.h"
#include "collector/ring/sender.h"
#include "collector/support/intern.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Traces are shared, so only variables that change scheduling are recorded. Of a launcher's, the
 * recorder keeps only what schema/launcher.c makes of them. */
static const char *const variables[] = {
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_MODULE_LOADING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "POCL_DEVICES",
    "POCL_AFFINITY",
    "POCL_MAX_PTHREAD_COUNT",
    "POCL_CPU_MAX_CU_COUNT",
    "RANK",
    "WORLD_SIZE",
    "TORCHELASTIC_RUN_ID",
    "OMPI_COMM_WORLD_RANK",
    "OMPI_COMM_WORLD_SIZE",
    "PMIX_NAMESPACE",
    "PMI_RANK",
    "PMI_SIZE",
    "SLURM_PROCID",
    "SLURM_STEP_NUM_TASKS",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
};

/* All zeroes is the state before the first record. A forked child is put back into it. */
typedef struct {
    pthread_mutex_t lock;
    bool tried;
    CkeRing *_Atomic ring; /* the sender's, for those who do not hold the lock */
    CkeSender sender;
    CkeMap strings;
    uint32_t string_count;
} Guest;

static Guest *_Atomic guest;
static _Thread_local uint32_t thread_id;
static _Thread_local volatile sig_atomic_t holds_lock;

/* A copy for LeakSanitizer, which the program may use. It does not look for pointers in the mapped
 * page, and would report our strings as leaks. */
static CkeMap strings_in_sight;

void cke_guest_abandon(void *state, size_t size)
{
    static void **last_kept;
    void **kept = malloc(sizeof *kept + size);
    if (kept) {
        kept[0] = last_kept;
        memcpy(kept + 1, state, size);
        last_kept = kept;
    }
    memset(state, 0, size);
}

static void forget_parent(void)
{
    cke_guest_abandon(&strings_in_sight, sizeof strings_in_sight);
    memset(guest, 0, sizeof *guest);
    thread_id = 0;
    holds_lock = 0;
}

static void make_guest(void)
{
    if (!cke_settings()->socket || !cke_settings()->token)
        return;
    Guest *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    guest = page;
    /* Both are needed: a raw fork skips the handler, and old Linux lacks MADV_WIPEONFORK. */
    madvise(page, sizeof *page, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, forget_parent);
}

static bool send_text(const void *record, size_t size, const char *text)
{
    size_t length = strnlen(text, CKE_WIRE_MOST_TEXT_BYTES + 1);
    char *cut = NULL;
    if (length > CKE_WIRE_MOST_TEXT_BYTES) {
        length = CKE_WIRE_MOST_TEXT_BYTES;
        cut = strndup(text, length);
        if (cut)
            memset(cut + length - 3, '.', 3);
    }
    bool sent = cke_sender_send(&guest->sender, record, size, cut ? cut : text, length, 1);
    free(cut);
    return sent;
}

static void send_process(void)
{
    char environment[sizeof variables / sizeof *variables * 140] = "";
    size_t used = 0;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value)
            used += (size_t)snprintf(environment + used, sizeof environment - used, "%s%s=%.100s",
                                     used ? "\n" : "", variables[i], value);
    }
    CkeWireProcess process = {.header = {.type = CKE_WIRE_PROCESS}};
    snprintf(process.name, sizeof process.name, "%.*s", (int)sizeof process.name - 1,
             cke_settings()->program);
    send_text(&process, sizeof process, environment);
}

/* Whoever read stderr may have gone with the recorder, and SIGPIPE must not end the program. */
static void say_unrecorded(int cause)
{
    sigset_t broken_pipe;
    sigset_t previous;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
    const char *why = cause == ECONNREFUSED
                          ? "the recording has ended, or runs in another network namespace; make "
                            "the program wait for its children, or start ckeprof in its namespace"
                          : strerror(cause);
    if (dprintf(STDERR_FILENO,
                "ckeprof: process %d is not recorded: cannot share memory with the recorder (%s)\n",
                (int)getpid(), why) < 0 &&
        errno == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void make_ring(void)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    guest->tried = true;
    guest->ring = guest->sender.ring = cke_connection_make_ring();
    if (guest->sender.ring)
        send_process();
    else
        say_unrecorded(errno);
    pthread_setcancelstate(cancel_state, NULL);
}

static void unlock(void)
{
    pthread_mutex_unlock(&guest->lock);
    holds_lock = 0;
}

/* False, without the lock, when there is no ring. Also when this thread has the lock already, as it
 * may when a signal handler calls exit(). */
static bool lock_ring(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_guest);
    if (!guest || holds_lock)
        return false;
    holds_lock = 1;
    pthread_mutex_lock(&guest->lock);
    if (!guest->tried)
        make_ring();
    if (!guest->sender.ring)
        unlock();
    return guest->sender.ring != NULL;
}

static bool lock_ring_for(const void *record)
{
    if (lock_ring())
        return true;
    if (guest && holds_lock && guest->sender.ring)
        cke_sender_count_dropped(&guest->sender, record);
    return false;
}

uint32_t cke_guest_tid(void)
{
    if (!thread_id)
        thread_id = (uint32_t)syscall(SYS_gettid);
    return thread_id;
}

bool cke_guest_connect(void)
{
    int saved_errno = errno;
    bool connected = lock_ring();
    if (connected)
        unlock();
    errno = saved_errno;
    return connected && !guest->sender.gone;
}

CkeRing *cke_guest_ring(void)
{
    if (!guest || !guest->ring)
        cke_guest_connect();
    return guest ? guest->ring : NULL;
}

bool cke_guest_send_with_tail(const void *record, size_t size, const void *tail, size_t tail_size)
{
    int saved_errno = errno;
    bool sent = false;
    if (lock_ring_for(record)) {
        sent = cke_sender_send(&guest->sender, record, size, tail, tail_size, 0);
        unlock();
    }
    errno = saved_errno;
    return sent;
}

void cke_guest_send(const void *record, size_t size)
{
    cke_guest_send_with_tail(record, size, NULL, 0);
}

void cke_guest_send_with_text(const void *record, size_t size, const char *text)
{
    int saved_errno = errno;
    if (lock_ring_for(record)) {
        send_text(record, size, text ? text : "");
        unlock();
    }
    errno = saved_errno;
}

bool cke_guest_is_crowded(void)
{
    const CkeRing *ring = guest ? guest->sender.ring : NULL;
    return ring && !guest->sender.gone && ring->head - ring->tail > CKE_RING_BYTES / 2;
}

uint32_t cke_guest_string(const char *text)
{
    int saved_errno = errno;
    uint32_t id = 0;
    if (text && *text && lock_ring()) {
        CkeInterned *entry = cke_intern(&guest->strings, text);
        CkeWireString string = {.header = {.type = CKE_WIRE_STRING}, .id = guest->string_count + 1};
        if (entry && !entry->id && send_text(&string, sizeof string, text))
            entry->id = ++guest->string_count;
        id = entry ? entry->id : 0;
        strings_in_sight = guest->strings;
        unlock();
    }
    errno = saved_errno;
    return id;
}

void cke_guest_buffering(CkeApi api, CkeClockKind clock, bool buffering)
{
    CkeWireState state = {.header = {CKE_WIRE_STATE, api, clock}, .buffering = buffering};
    cke_guest_send(&state, sizeof state);
}

void cke_guest_name_queue(CkeApi api, uint64_t queue, const char *name)
{
    CkeWireQueueName record = {.header = {.type = CKE_WIRE_QUEUE_NAME, .api = api}, .queue = queue};
    cke_guest_send_with_text(&record, sizeof record, name);
}

void cke_guest_overhead(CkeApi api, CkeOverheadKind kind, uint64_t call, int64_t start_ns,
                        int64_t end_ns)
{
    CkeWireOverhead overhead = {.header = {.type = CKE_WIRE_OVERHEAD, .api = api},
                                .call = call,
                                .start_ns = start_ns,
                                .end_ns = end_ns,
                                .kind = kind,
                                .tid = cke_guest_tid()};
    cke_guest_send(&overhead, sizeof overhead);
}

void cke_guest_loss(CkeApi api, const char *reason, uint32_t count, bool awaited)
{
    if (count == 0)
        return;
    CkeWireLoss loss = {
        .header = {.type = CKE_WIRE_LOSS, .api = api, .flags = awaited ? CKE_WIRE_AWAITED : 0},
        .reason = cke_guest_string(reason),
        .count = count};
    cke_guest_send(&loss, sizeof loss);
}

void cke_guest_notice(const char *topic, const char *subject, const char *format, ...)
{
    int saved_errno = errno;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong on a file that is built twice */
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    CkeWireNotice notice = {.header = {.type = CKE_WIRE_NOTICE},
                            .topic = cke_guest_string(topic),
                            .subject = cke_guest_string(subject),
                            .message = cke_guest_string(message)};
    cke_guest_send(&notice, sizeof notice);
    errno = saved_errno;
}

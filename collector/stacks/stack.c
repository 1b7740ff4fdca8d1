#include "collector/stacks/stack.h"

#include "collector/ring/guest.h"
#include "collector/stacks/backward.h"
#include "collector/stacks/native.h"
#include "collector/stacks/python/interpreter.h"
#include "collector/stacks/repeats.h"
#include "collector/support/map.h"

#include <errno.h>
#include <signal.h>

/* A recursion that branches has a new stack at every call. After so many, a new stack keeps only
 * its innermost frames, and after twice as many it keeps none. */
#define MOST_WHOLE_STACKS 32768
#define SHORT_FRAMES 16

#define NAP_NS 200000
#define MOST_NAPS 100

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int forks_under_way;
/* Nonzero in a take or a fork, from which the program's handlers of signals or forks may call. */
static _Thread_local volatile sig_atomic_t busy;

static CkeMap ids; /* by hash */

typedef struct {
    CkeFrames stack;
    bool has_asked_python;
} Taking;

/* False where Python's frames take over from the native ones. */
static bool add_native(const CkeModule *module, uintptr_t address, void *data)
{
    Taking *taking = data;
    if (module->is_python && !taking->has_asked_python) {
        taking->has_asked_python = true;
        cke_python_adopt(module);
        if (cke_python_add_frames(&taking->stack))
            return false;
    }
    return cke_frames_add(&taking->stack, &module->code, address - module->bias);
}

/* These are too large for a thread with a small stack. */
static Taking taking;
static CkeTrail trail;

static CkeFrames *begin(void)
{
    taking.stack.count = 0;
    taking.stack.is_cut = false;
    taking.has_asked_python = false;
    return &taking.stack;
}

static CkeFrames *walk(void)
{
    CkeFrames *stack = begin();
    cke_native_walk(add_native, &taking, &trail);
    /* Code that was compiled at run time ends the walk short of the interpreter. */
    if (!taking.has_asked_python)
        cke_python_add_frames(stack);
    if (cke_backward_follow(stack))
        trail.is_whole = false;
    return stack;
}

static uint32_t find(const CkeFrames *stack)
{
    return (uint32_t)(uintptr_t)cke_map_get(&ids, CKE_NUMBER_KEY(cke_frames_hash(stack)));
}

static uint32_t send_new(const CkeFrames *stack)
{
    static CkeWireFrame frames[CKE_WIRE_MOST_FRAMES];
    for (uint32_t i = 0; i < stack->count; i++) {
        const CkeCode *code = stack->frames[i].code;
        if (i > 0 && code == stack->frames[i - 1].code)
            frames[i] = frames[i - 1];
        else
            frames[i] = (CkeWireFrame){.language = code->language,
                                       .path = cke_guest_string(code->path),
                                       .name = cke_guest_string(code->name)};
        if (code->language == CKE_LANGUAGE_PYTHON)
            frames[i].line = (uint32_t)stack->frames[i].place;
        else
            frames[i].address = stack->frames[i].place;
    }
    CkeWireStack record = {
        .header = {.type = CKE_WIRE_STACK}, .id = (uint32_t)ids.count + 1, .is_cut = stack->is_cut};
    const void *key = CKE_NUMBER_KEY(cke_frames_hash(stack));
    if (!cke_map_put(&ids, key, (void *)(uintptr_t)record.id))
        return 0;
    if (cke_guest_send_with_tail(&record, sizeof record, frames, stack->count * sizeof *frames))
        return record.id;
    cke_map_remove(&ids, key);
    return 0;
}

static uint32_t cut_and_find(CkeFrames *stack, uint32_t frame_count)
{
    if (stack->count > frame_count) {
        stack->count = frame_count;
        stack->is_cut = true;
    }
    return find(stack);
}

static uint32_t identify(CkeFrames *stack)
{
    uint32_t id = find(stack);
    if (id == 0 && ids.count >= MOST_WHOLE_STACKS)
        id = cut_and_find(stack, SHORT_FRAMES);
    if (id == 0 && ids.count >= 2 * MOST_WHOLE_STACKS)
        id = cut_and_find(stack, 0);
    return id != 0 ? id : send_new(stack);
}

/* No take may be under way during a fork: it uses a lock of the dynamic loader's, which nobody
 * would release in the child. Ours is not kept meanwhile, because the program's own fork handlers
 * may wait for a thread that is about to make a call. */
static void before_fork(void)
{
    forks_under_way++;
    if (busy++ == 0) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
}

static void after_fork_in_parent(void)
{
    forks_under_way--;
    busy--;
}

static void after_fork_in_child(void)
{
    cke_guest_abandon(&ids, sizeof ids);
    cke_repeats_abandon_in_child();
    forks_under_way = 0;
    if (--busy == 0)
        pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* False, without the lock, if another thread's fork goes on for too long. */
static bool lock_between_forks(void)
{
    for (int naps = 0; naps < MOST_NAPS; naps++) {
        pthread_mutex_lock(&lock);
        if (forks_under_way == 0)
            return true;
        pthread_mutex_unlock(&lock);
        int cancel_state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        pthread_setcancelstate(cancel_state, NULL);
    }
    return false;
}

static void forget_unloaded(void)
{
    if (!cke_modules_were_unloaded())
        return;
    cke_repeats_forget();
    cke_python_forget();
    cke_native_forget();
    cke_modules_forget();
}

/* 0 where `read` cannot be run. */
static uint32_t read_stack(uint32_t (*read)(void))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!cke_settings()->stacks || busy)
        return 0;
    int saved_errno = errno;
    uint32_t id = 0;
    busy++;
    pthread_once(&once, watch_forks);
    if (lock_between_forks()) {
        forget_unloaded();
        id = read();
        pthread_mutex_unlock(&lock);
    }
    busy--;
    errno = saved_errno;
    return id;
}

static uint32_t take(void)
{
    cke_backward_begin();
    return identify(walk());
}

uint32_t cke_stack_take(void)
{
    return read_stack(take);
}

static uint32_t take_repeated(void)
{
    trail.base = __builtin_frame_address(0);
    uint64_t key =
        cke_mix(cke_mix(cke_backward_begin(), (uintptr_t)trail.base), cke_python_hash_frames());
    uint32_t id = cke_repeats_find(key);
    if (id == 0) {
        id = identify(walk());
        cke_repeats_add(key, &trail, id);
    }
    return id;
}

uint32_t cke_stack_take_for_launch(void)
{
    return read_stack(take_repeated);
}

static uint32_t take_hint(void)
{
    CkeFrames *stack = begin();
    cke_python_add_frames(stack);
    cke_backward_take_hint(stack);
    return 0;
}

void cke_stack_take_hint(void)
{
    if (cke_backward_wants_hints())
        read_stack(take_hint);
}

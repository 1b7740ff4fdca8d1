#include "collector/stacks/backward.h"

#include "collector/ring/guest.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>

#define ENGINE_THREAD "pt_autograd_"

/* Hints are watched for so many passes, to see whether all are announced. */
#define TRIAL_PASSES 4

static CkeFrames kept;
static CkeCode codes[CKE_WIRE_MOST_FRAMES]; /* of `kept`: the originals may be freed at any take */
static uint64_t kept_hash;

/* Threads that have made no call since they started a pass, or 0. The rival's line is another. */
static uint32_t caller;
static uint32_t rival;

static atomic_bool has_engine;
static atomic_bool has_unannounced;
static atomic_uint announced_passes;

static bool is_engine_thread(void)
{
    static _Thread_local enum {
        UNASKED,
        ENGINE,
        OTHER
    } role;
    if (role == UNASKED) {
        char name[16] = "";
        prctl(PR_GET_NAME, name);
        role = strstr(name, ENGINE_THREAD) == name ? ENGINE : OTHER;
    }
    return role == ENGINE;
}

static bool starts_pass(const CkeCode *code)
{
    return (strcmp(code->name, "backward") == 0 || strcmp(code->name, "grad") == 0) &&
           strstr(code->path, "torch/autograd/__init__.py");
}

/* The index of the frame that called backward() or grad(), or 0. A launch and a hint come from one
 * of these or from a function that they call. */
static uint32_t find_caller(const CkeFrames *stack)
{
    uint32_t first = 0;
    while (first < stack->count && stack->frames[first].code->language != CKE_LANGUAGE_PYTHON)
        first++;
    for (uint32_t i = first; i < first + 2 && i + 1 < stack->count; i++) {
        if (starts_pass(stack->frames[i].code))
            return i + 1;
    }
    return 0;
}

static void copy(const CkeFrames *stack, uint32_t first)
{
    for (uint32_t i = 0; i < kept.count; i++)
        cke_code_clear(&codes[i]);
    kept.count = 0;
    for (uint32_t i = first; i < stack->count; i++) {
        const CkeCode *code = stack->frames[i].code;
        CkeCode *own = &codes[kept.count];
        if (!cke_code_init(own, code->language, strdup(code->path), strdup(code->name))) {
            cke_code_clear(own);
            break;
        }
        cke_frames_add(&kept, own, stack->frames[i].place);
    }
    kept.is_cut = stack->is_cut || kept.count < stack->count - first;
}

/* False if the thread had these frames kept already. */
static bool keep(const CkeFrames *stack, uint32_t first)
{
    uint32_t thread = cke_guest_tid();
    uint64_t hash = 0;
    for (uint32_t i = first; i < stack->count; i++)
        hash = cke_mix(cke_mix(hash, stack->frames[i].code->hash), stack->frames[i].place);
    bool is_new = hash != kept_hash || caller != thread;
    if (rival == thread)
        rival = 0;
    if (hash != kept_hash) {
        if (caller && caller != thread)
            rival = caller;
        copy(stack, first);
        kept_hash = hash;
    }
    caller = thread;
    return is_new;
}

uint64_t cke_backward_begin(void)
{
    if (is_engine_thread()) {
        if (!has_engine)
            has_engine = true;
        if (!caller)
            has_unannounced = true;
        return caller && !rival ? kept_hash : 0;
    }
    if (caller || rival) {
        uint32_t thread = cke_guest_tid();
        caller = caller == thread ? 0 : caller;
        rival = rival == thread ? 0 : rival;
    }
    return 0;
}

bool cke_backward_follow(CkeFrames *stack)
{
    if (!is_engine_thread()) {
        uint32_t first = find_caller(stack);
        announced_passes += first && keep(stack, first) && announced_passes <= TRIAL_PASSES;
        return first > 0;
    }
    if (caller && !rival) {
        for (uint32_t i = 0; i < kept.count; i++)
            cke_frames_add(stack, kept.frames[i].code, kept.frames[i].place);
        stack->is_cut |= kept.is_cut;
    }
    return false;
}

void cke_backward_take_hint(const CkeFrames *stack)
{
    bool enters = stack->count > 0 && !is_engine_thread() &&
                  strcmp(stack->frames[0].code->name, "_make_grads") != 0;
    uint32_t first = enters ? find_caller(stack) : 0;
    if (first && keep(stack, first))
        has_unannounced = true;
}

bool cke_backward_wants_hints(void)
{
    return has_engine && (has_unannounced || announced_passes <= TRIAL_PASSES);
}

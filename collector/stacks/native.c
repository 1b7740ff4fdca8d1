#include "collector/stacks/native.h"

#include "collector/support/map.h"
#include "collector/support/symbols.h"

#include <unwind.h>

/* From a realigned frame's frame pointer up to its base. */
#define MOST_REALIGNED_BYTES 512

typedef enum {
    STEP_NOWHERE,   /* the outermost frame, or one without a table */
    STEP_FROM_SP,   /* the frame has a fixed size */
    STEP_FROM_FP,   /* it has a frame pointer */
    STEP_REALIGNED, /* it keeps the base near its frame pointer, as many of cuBLAS's do */
    STEP_BY_LIBGCC  /* anything else, such as a signal's frame */
} Step;

/* How to get from a call instruction to the caller's frame. The *base* is DWARF's canonical frame
 * address, which is the caller's stack pointer. */
typedef struct Rule {
    uintptr_t address;
    struct Rule *last_caller; /* most often the next one too, which saves a look-up */
    const CkeModule *module;
    Step step;
    int32_t base_offset;   /* from the register that `step` names, to the base or to its slot */
    int32_t return_offset; /* from the base */
    int32_t fp_offset;     /* from the base; 0 if the function leaves the register alone */
} Rule;

static CkeMap rules; /* by address */

/* DWARF's numbers on x86-64. */
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_12 = 12,
    REGISTER_RETURN = 16,
    REGISTER_COUNT = 18
};

#ifdef CKE_HAVE_FRAME_STATE

/* libgcc's numbers for where a register is. */
enum {
    NOT_SAVED,
    SAVED_AT_OFFSET
};

/* libgcc has no header for these, but keeps them unchanged for programs from before GCC 3. */
typedef struct {
    void *unused[2];
    long base_offset;
    long argument_bytes;
    long offsets[REGISTER_COUNT];
    unsigned short base_register;
    unsigned short return_register;
    char saved[REGISTER_COUNT];
} FrameState;

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
FrameState *__frame_state_for(void *address, FrameState *state);

static void read_table(Rule *rule, uintptr_t address)
{
    FrameState state = {0};
    /* This takes a return address. Without a table, libgcc would guess at a signal's frame. */
    if (_Unwind_FindEnclosingFunction((void *)(address + 1)) == NULL)
        return;
    rule->step = STEP_BY_LIBGCC;
    if (__frame_state_for((void *)address, &state) == NULL)
        return;
    if (state.saved[REGISTER_RETURN] != SAVED_AT_OFFSET) {
        rule->step = STEP_NOWHERE;
        return;
    }
    if (state.saved[REGISTER_FP] > SAVED_AT_OFFSET || state.saved[REGISTER_SP] != NOT_SAVED ||
        state.base_offset > INT32_MAX)
        return;
    if (state.base_register == REGISTER_SP || state.base_register == REGISTER_FP)
        rule->step = state.base_register == REGISTER_SP ? STEP_FROM_SP : STEP_FROM_FP;
    rule->base_offset = (int32_t)state.base_offset;
    rule->return_offset = (int32_t)state.offsets[REGISTER_RETURN];
    rule->fp_offset = (int32_t)state.offsets[REGISTER_FP];
}

#endif

static Rule *rule_at(uintptr_t address)
{
    Rule *rule = cke_map_get(&rules, CKE_NUMBER_KEY(address));
    if (rule != NULL)
        return rule;
    const CkeModule *module = cke_module_at(address);
    if (module == NULL ||
        !(rule = cke_map_get_or_add(&rules, CKE_NUMBER_KEY(address), sizeof *rule)))
        return NULL;
    rule->address = address;
    rule->module = module;
#ifdef CKE_HAVE_FRAME_STATE
    read_table(rule, address);
#endif
    return rule;
}

typedef struct {
    CkeNativeVisitor *visit;
    void *data;
    CkeTrail *trail;
    /* The frame at which libgcc takes over, until it has found that frame's caller. */
    struct {
        Rule *rule; /* or NULL */
        uintptr_t sp;
        uintptr_t fp;
        bool is_reached;
    } stuck;
} Walk;

static bool goes_on(const Walk *walk, const Rule *rule)
{
    return rule->module->is_tracer || walk->visit(rule->module, rule->address, walk->data);
}

static void leave_trail(CkeTrail *trail, const uintptr_t *slot, uintptr_t address)
{
    if (trail->count == CKE_WIRE_MOST_FRAMES)
        trail->is_whole = false;
    else if ((uintptr_t)slot >= (uintptr_t)trail->base)
        trail->returns[trail->count++] = (CkeReturn){slot, address};
}

/* An x86-64 call leaves its return address just below the caller's stack pointer. */
CKE_BEFORE_SANITIZERS static void leave_trail_below(CkeTrail *trail, uintptr_t sp,
                                                    uintptr_t address)
{
    const uintptr_t *slot = (const uintptr_t *)sp - 1;
    trail->is_whole = trail->is_whole && *slot == address;
    leave_trail(trail, slot, address);
}

static bool fits_realigned(uintptr_t fp, uintptr_t base)
{
    return fp % sizeof fp == 0 && base > fp + 2 * sizeof fp && base - fp <= MOST_REALIGNED_BYTES;
}

/* GCC realigns a frame and pushes a copy of the return address, the frame pointer, some of r15 to
 * r12, and then the base. libgcc does not say in which slot, but it is the first that holds what
 * libgcc found, unless one of those registers held the same. */
CKE_BEFORE_SANITIZERS static void learn_realigned(Rule *rule, uintptr_t sp, uintptr_t fp,
                                                  struct _Unwind_Context *caller)
{
    uintptr_t base = _Unwind_GetCFA(caller);
    const uintptr_t *frame = (const uintptr_t *)fp;
    if (fp < sp || !fits_realigned(fp, base) || frame[0] != _Unwind_GetGR(caller, REGISTER_FP) ||
        frame[1] != _Unwind_GetIP(caller))
        return;
    const uintptr_t *slot = frame - 1;
    for (int saved = REGISTER_12; saved < REGISTER_RETURN; saved++) {
        if (_Unwind_GetGR(caller, saved) == base || (uintptr_t)slot <= sp)
            return;
        slot -= *slot != base;
    }
    if (*slot != base)
        return;
    rule->step = STEP_REALIGNED;
    rule->base_offset = (int32_t)((uintptr_t)slot - fp);
    rule->return_offset = -(int32_t)sizeof *frame;
}

static _Unwind_Reason_Code take_from_libgcc(struct _Unwind_Context *context, void *data)
{
    Walk *walk = data;
    if (walk->stuck.rule != NULL && !walk->stuck.is_reached) {
        walk->stuck.is_reached = _Unwind_GetCFA(context) == walk->stuck.sp;
        return _URC_NO_REASON;
    }
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    /* libgcc also visits the outermost frame's caller, which is none. */
    if (address == 0)
        return _URC_END_OF_STACK;
    if (walk->stuck.rule != NULL && !was_interrupted)
        learn_realigned(walk->stuck.rule, walk->stuck.sp, walk->stuck.fp, context);
    walk->stuck.rule = NULL;
    walk->trail->is_whole &= !was_interrupted;
    leave_trail_below(walk->trail, _Unwind_GetCFA(context), address);
    address -= !was_interrupted;
    const Rule *rule = rule_at(address);
    return rule != NULL && goes_on(walk, rule) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

#ifdef CKE_HAVE_FRAME_STATE

/* False if libgcc has to go on. It reads other functions' frames, so it is not sanitized. */
__attribute__((noinline)) CKE_BEFORE_SANITIZERS static bool walk_by_rules(Walk *walk)
{
    const uintptr_t *own_frame = __builtin_frame_address(0);
    uintptr_t fp = own_frame[0];
    uintptr_t sp = (uintptr_t)(own_frame + 2);
    Rule *rule = rule_at(own_frame[1] - 1);
    while (rule != NULL && goes_on(walk, rule) && rule->step != STEP_NOWHERE) {
        if (rule->step == STEP_BY_LIBGCC) {
            walk->stuck.rule = rule;
            walk->stuck.sp = sp;
            walk->stuck.fp = fp;
            return false;
        }
        uintptr_t base = (rule->step == STEP_FROM_SP ? sp : fp) + rule->base_offset;
        if (rule->step == STEP_REALIGNED)
            base = *(const uintptr_t *)base;
        /* A coroutine's first frame may lead anywhere. */
        if (base <= sp || base % sizeof base != 0 ||
            (rule->step == STEP_REALIGNED && !fits_realigned(fp, base)))
            break;
        const uintptr_t *slot = (const uintptr_t *)(base + rule->return_offset);
        uintptr_t address = *slot - 1;
        leave_trail(walk->trail, slot, *slot);
        if (rule->step == STEP_REALIGNED)
            fp = *(const uintptr_t *)fp;
        else if (rule->fp_offset != 0)
            fp = *(const uintptr_t *)(base + rule->fp_offset);
        sp = base;
        if (rule->last_caller == NULL || rule->last_caller->address != address)
            rule->last_caller = rule_at(address);
        rule = rule->last_caller;
    }
    return true;
}

#endif

void cke_native_walk(CkeNativeVisitor *visit, void *data, CkeTrail *trail)
{
    Walk walk = {visit, data, trail};
    trail->count = 0;
    trail->is_whole = false;
#ifdef CKE_HAVE_FRAME_STATE
    trail->is_whole = true;
    if (walk_by_rules(&walk))
        return;
#endif
    _Unwind_Backtrace(take_from_libgcc, &walk);
}

void cke_native_forget(void)
{
    cke_map_clear(&rules);
}

#include "collector/stacks/native.h"

#include "collector/support/map.h"
#include "collector/support/symbols.h"

#include <unwind.h>

typedef enum {
    STEP_NOWHERE,  /* the outermost frame, or one without a table */
    STEP_FROM_SP,  /* the frame has a fixed size */
    STEP_FROM_FP,  /* it has a frame pointer */
    STEP_BY_LIBGCC /* anything else, such as a signal's frame */
} Step;

/* How to get from a call instruction to the caller's frame. The *base* is DWARF's canonical frame
 * address, which is the caller's stack pointer. */
typedef struct Rule {
    uintptr_t address;
    struct Rule *last_caller; /* most often the next one too, which saves a look-up */
    const CkeModule *module;
    Step step;
    int32_t base_offset;   /* from the register that `step` names */
    int32_t return_offset; /* from the base */
    int32_t fp_offset;     /* from the base; 0 if the function leaves the register alone */
} Rule;

static CkeMap rules; /* by address */

#ifdef CKE_HAVE_FRAME_STATE

/* DWARF's numbers on x86-64, and libgcc's for where a register is. */
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    REGISTER_COUNT = 18
};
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
    uintptr_t visited_sp; /* frames up to the one with this stack pointer are passed over; or 0 */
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

static _Unwind_Reason_Code take_from_libgcc(struct _Unwind_Context *context, void *data)
{
    Walk *walk = data;
    if (walk->visited_sp != 0) {
        if (_Unwind_GetCFA(context) == walk->visited_sp)
            walk->visited_sp = 0;
        return _URC_NO_REASON;
    }
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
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
            walk->visited_sp = sp;
            return false;
        }
        uintptr_t base = (rule->step == STEP_FROM_SP ? sp : fp) + rule->base_offset;
        /* A coroutine's first frame may lead anywhere. */
        if (base <= sp || base % sizeof base != 0)
            break;
        const uintptr_t *slot = (const uintptr_t *)(base + rule->return_offset);
        uintptr_t address = *slot - 1;
        leave_trail(walk->trail, slot, *slot);
        if (rule->fp_offset != 0)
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

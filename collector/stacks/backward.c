#include "collector/stacks/backward.h"

#include "collector/ring/guest.h"
#include "collector/stacks/python/interpreter.h"

#include <string.h>
#include <sys/prctl.h>

#define ENGINE_THREAD "pt_autograd_"

static CkeFrames kept;
static CkeCode codes[CKE_WIRE_MOST_FRAMES]; /* of `kept`: the originals may be freed at any take */
static uint64_t kept_hash;

/* Threads that have made no call since they started a pass, or 0. The rival's line is another. */
static uint32_t caller;
static uint32_t rival;

static bool is_engine_thread(void)
{
    static _Thread_local char name[16];
    if (!name[0] && (prctl(PR_GET_NAME, name) != 0 || !name[0]))
        name[0] = '?';
    return strncmp(name, ENGINE_THREAD, strlen(ENGINE_THREAD)) == 0;
}

static bool enters_engine(const CkeCode *code)
{
    bool has_name = strcmp(code->name, "_engine_run_backward") == 0 ||
                    strcmp(code->name, "backward") == 0 || strcmp(code->name, "grad") == 0;
    return has_name && (strstr(code->path, "torch/autograd/graph.py") ||
                        strstr(code->path, "torch/autograd/__init__.py"));
}

static void keep(const CkeFrames *stack)
{
    for (uint32_t i = 0; i < kept.count; i++)
        cke_code_clear(&codes[i]);
    kept.count = 0;
    for (uint32_t i = 0; i < stack->count; i++) {
        const CkeCode *code = stack->frames[i].code;
        if (!cke_code_init(&codes[i], code->language, strdup(code->path), strdup(code->name))) {
            cke_code_clear(&codes[i]);
            break;
        }
        cke_frames_add(&kept, &codes[i], stack->frames[i].place);
    }
    kept.is_cut = stack->is_cut || kept.count < stack->count;
}

static const CkeFrames *read_python(uint32_t most)
{
    static CkeFrames stack;
    stack.count = 0;
    stack.is_cut = false;
    return cke_python_add_frames(&stack, most) ? &stack : NULL;
}

void cke_backward_note(void)
{
    const CkeFrames *stack = is_engine_thread() ? NULL : read_python(1);
    if (!stack || !enters_engine(stack->frames[0].code) || !(stack = read_python(UINT32_MAX)))
        return;
    uint32_t thread = cke_guest_tid();
    uint64_t hash = cke_frames_hash(stack);
    if (rival == thread)
        rival = 0;
    if (hash != kept_hash) {
        if (caller && caller != thread)
            rival = caller;
        keep(stack);
        kept_hash = hash;
    }
    caller = thread;
}

void cke_backward_add_frames(CkeFrames *stack)
{
    if (kept.count == 0)
        return;
    if (!is_engine_thread()) {
        uint32_t thread = cke_guest_tid();
        caller = caller == thread ? 0 : caller;
        rival = rival == thread ? 0 : rival;
        return;
    }
    if (rival)
        return;
    for (uint32_t i = 0; i < kept.count; i++)
        cke_frames_add(stack, kept.frames[i].code, kept.frames[i].place);
    stack->is_cut |= kept.is_cut;
}

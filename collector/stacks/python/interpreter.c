#include "collector/stacks/python/interpreter.h"

#include "collector/ring/guest.h"
#include "collector/stacks/python/functions.h"

#include <stdatomic.h>
#include <unistd.h>

#define INSTRUCTION_BYTES 2
/* From 3.14, the low bits of a frame's pointer to its code say how it is counted. */
#define TAG_BITS ((uintptr_t)3)

/* Frames with an owner from FIRST_INTERNAL on only mark where C called the interpreter. */
enum {
    OWNER_GENERATOR = 1,
    OWNER_FIRST_INTERNAL = 3
};

/* None of these functions needs the GIL. */
typedef struct {
    const CkeModule *module;
    const CkePythonLayout *layout; /* NULL if there is nothing that can be read */
    const char *code_type;
    const char *(*this_thread)(void);
    int (*is_finalizing)(void);
    const char *(*main_interpreter)(void);
    const char *(*first_thread)(const char *interpreter);
} Python;

static Python python;

void cke_python_adopt(const CkeModule *module)
{
    if (python.module == module)
        return;
    python = (Python){
        .module = module,
        .code_type = cke_module_symbol(module, "PyCode_Type"),
        .this_thread = cke_module_symbol(module, "PyGILState_GetThisThreadState"),
        .is_finalizing = cke_module_symbol(module, "Py_IsFinalizing"),
        .main_interpreter = cke_module_symbol(module, "PyInterpreterState_Main"),
        .first_thread = cke_module_symbol(module, "PyInterpreterState_ThreadHead"),
    };
    if (python.is_finalizing == NULL)
        python.is_finalizing = cke_module_symbol(module, "_Py_IsFinalizing");
    const char *(*get_version)(void) = cke_module_symbol(module, "Py_GetVersion");
    const char *version = get_version();
    if (python.code_type && python.this_thread && python.is_finalizing && python.main_interpreter &&
        python.first_thread)
        python.layout = cke_python_layout(version, python.code_type);
    if (python.layout == NULL)
        cke_guest_notice("stacks", NULL,
                         "stacks have no Python lines, because ckeprof cannot read the frames of "
                         "this build of Python %.*s; it reads releases of CPython 3.9 to 3.14",
                         (int)strcspn(version, " "), version);
}

/* Shutdown frees the states of all other threads, even of those that are still in a call. */
static bool is_freed(const char *thread)
{
    atomic_thread_fence(memory_order_acquire);
    if (!python.is_finalizing())
        return false;
    const char *interpreter =
        cke_guest_tid() == (uint32_t)getpid() ? python.main_interpreter() : NULL;
    return interpreter == NULL || python.first_thread(interpreter) != thread;
}

/* Shutdown may begin at any moment, so a pointer is followed only if the state outlived the read.
 * It leaves the frames themselves in place. */
static const char *innermost_frame(void)
{
    const CkePythonLayout *layout = python.layout;
    const char *thread = python.this_thread();
    if (thread == NULL || is_freed(thread))
        return NULL;
    const char *holder =
        layout->thread_cframe ? cke_python_pointer(thread, layout->thread_cframe) : thread;
    if (holder == NULL || is_freed(thread))
        return NULL;
    const char *frame = cke_python_pointer(holder, layout->thread_frame);
    return is_freed(thread) ? NULL : frame;
}

static const char *instructions_of(const char *frame, const char *code)
{
    const CkePythonLayout *layout = python.layout;
    int32_t copy = layout->frame_copy ? cke_python_int(frame, layout->frame_copy) : 0;
    if (copy == 0)
        return code + layout->code_bytes;
    /* The copies follow their count. Another thread may replace the array by a larger one. */
    for (;;) {
        const char *copies = cke_python_pointer(code, layout->code_copies);
        const char *instructions = cke_python_pointer(copies, (copy + 1) * sizeof(void *));
        atomic_thread_fence(memory_order_acquire);
        if (copies == cke_python_pointer(code, layout->code_copies))
            return instructions;
    }
}

/* Negative for a frame that Python's own tracebacks leave out. */
static intptr_t instruction_of(const char *frame, const char *code)
{
    const CkePythonLayout *layout = python.layout;
    if (layout->minor < 11) {
        int32_t last = cke_python_int(frame, layout->frame_instruction);
        return last < 0 ? 0 : layout->minor == 9 ? last / INSTRUCTION_BYTES : last;
    }
    const char *current = cke_python_pointer(frame, layout->frame_instruction);
    intptr_t index =
        ((intptr_t)current - (intptr_t)instructions_of(frame, code)) / INSTRUCTION_BYTES;
    bool has_started = frame[layout->frame_owner] == OWNER_GENERATOR ||
                       index >= cke_python_int(code, layout->code_first_traceable);
    return has_started ? index : -1;
}

/* NULL for a frame that runs no Python function. */
static const char *code_of(const char *frame)
{
    const CkePythonLayout *layout = python.layout;
    if (layout->frame_owner && frame[layout->frame_owner] >= OWNER_FIRST_INTERNAL)
        return NULL;
    const char *code =
        (const char *)((uintptr_t)cke_python_pointer(frame, layout->frame_code) & ~TAG_BITS);
    bool is_code = code != NULL && cke_python_pointer(code, layout->header_bytes -
                                                                sizeof(void *)) == python.code_type;
    return is_code ? code : NULL;
}

bool cke_python_add_frames(CkeFrames *stack)
{
    if (python.layout == NULL)
        return false;
    cke_python_functions_trim();
    uint32_t native_count = stack->count;
    for (const char *frame = innermost_frame(); frame != NULL;
         frame = cke_python_pointer(frame, python.layout->frame_caller)) {
        const char *code = code_of(frame);
        intptr_t instruction = code != NULL ? instruction_of(frame, code) : -1;
        if (instruction >= 0 &&
            !cke_python_functions_add_frame(python.layout, code, (size_t)instruction, stack))
            break;
    }
    return stack->count > native_count;
}

uint64_t cke_python_hash_frames(void)
{
    const CkePythonLayout *layout = python.layout;
    uint64_t hash = 0;
    const char *frame = layout ? innermost_frame() : NULL;
    for (int depth = 0; frame != NULL && depth < 2 * CKE_WIRE_MOST_FRAMES; depth++) {
        const char *code = code_of(frame);
        if (code != NULL) {
            hash = cke_mix(hash, (uintptr_t)code);
            hash = cke_mix(hash, (uintptr_t)cke_python_pointer(code, layout->code_file));
            hash = cke_mix(hash, (uint64_t)cke_python_int(code, layout->code_first_line) << 32 |
                                     (uint32_t)instruction_of(frame, code));
        }
        frame = cke_python_pointer(frame, layout->frame_caller);
    }
    return hash;
}

void cke_python_forget(void)
{
    python = (Python){0};
}

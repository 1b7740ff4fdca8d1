#include "schema/names.h"

#include <string.h>

/* The first row whose text is in a call's name applies. CUDA's and HIP's names differ only in their
 * prefixes. */
static const struct {
    const char *text;
    CkeRole role;
} roles[] = {
    {"Synchronize", CKE_ROLE_WAIT},
    {"clFinish", CKE_ROLE_WAIT},
    {"clWaitForEvents", CKE_ROLE_WAIT},
    {"StreamQuery", CKE_ROLE_POLL},
    {"EventQuery", CKE_ROLE_POLL},
    {"clGetEventInfo", CKE_ROLE_POLL},
    {"StreamWait", CKE_ROLE_QUEUE_WAIT},
    {"CtxWaitEvent", CKE_ROLE_QUEUE_WAIT},
    {"clEnqueueWaitForEvents", CKE_ROLE_QUEUE_WAIT},
    {"EventRecord", CKE_ROLE_RECORD},
    {"CtxRecordEvent", CKE_ROLE_RECORD},
    {"StreamWriteValue", CKE_ROLE_RECORD},
    {"clEnqueueMarker", CKE_ROLE_RECORD},
    {"clEnqueueBarrier", CKE_ROLE_RECORD},
    {"StreamCreate", CKE_ROLE_MAKE_QUEUE},
    {"clCreateCommandQueue", CKE_ROLE_MAKE_QUEUE},
    {"urQueueFinish", CKE_ROLE_WAIT},
    {"urEventWait", CKE_ROLE_WAIT},
    {"urEnqueueEventsWait", CKE_ROLE_QUEUE_WAIT},
    {"urEnqueueUSMFill", CKE_ROLE_LAUNCH},
    {"urEnqueueUSMMemcpy", CKE_ROLE_COPY},
    {"urEnqueueMemBuffer", CKE_ROLE_COPY},
    {"Launch", CKE_ROLE_LAUNCH},
    {"StreamAddCallback", CKE_ROLE_LAUNCH},
    {"Graph", CKE_ROLE_OTHER},
    {"Memset", CKE_ROLE_LAUNCH},
    {"clEnqueueNDRange", CKE_ROLE_LAUNCH},
    {"clEnqueueTask", CKE_ROLE_LAUNCH},
    {"clEnqueueNativeKernel", CKE_ROLE_LAUNCH},
    {"clEnqueueFill", CKE_ROLE_LAUNCH},
    {"clEnqueueSVMMemFill", CKE_ROLE_LAUNCH},
    {"clEnqueue", CKE_ROLE_COPY},
    {"Alloc", CKE_ROLE_ALLOCATE},
    {"Malloc", CKE_ROLE_ALLOCATE},
    {"HostRegister", CKE_ROLE_ALLOCATE},
    {"clCreateBuffer", CKE_ROLE_ALLOCATE},
    {"FreeAsync", CKE_ROLE_OTHER},
    {"Async", CKE_ROLE_COPY},
    {"Memcpy", CKE_ROLE_BLOCKING_COPY},
    {"clSVMFree", CKE_ROLE_OTHER},
    {"Free", CKE_ROLE_FREE},
    {"ModuleLoad", CKE_ROLE_LOAD},
    {"LibraryLoad", CKE_ROLE_LOAD},
    {"clBuildProgram", CKE_ROLE_LOAD},
    {"clCompileProgram", CKE_ROLE_LOAD},
    {"clLinkProgram", CKE_ROLE_LOAD},
};

static CkeRole role_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (strstr(name, roles[i].text))
            return roles[i].role;
    }
    return CKE_ROLE_OTHER;
}

const char *cke_names_role_of(const char *call)
{
    static const char *const names[] = {"other",    "launch",     "copy", "blocking-copy",
                                        "record",   "queue-wait", "wait", "poll",
                                        "allocate", "free",       "load", "make-queue"};
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == CKE_ROLE_MAKE_QUEUE + 1);
    return names[role_of(call)];
}

uint32_t cke_names_profiler_step(const char *range)
{
    static const char prefix[] = CKE_PROFILER_STEP_RANGE "#";
    guint64 step = CKE_NONE;
    if (g_str_has_prefix(range, prefix))
        g_ascii_string_to_unsigned(range + strlen(prefix), 10, 0, CKE_NONE, &step, NULL);
    return (uint32_t)step;
}

size_t cke_names_range_length(const char *range)
{
    const char *added = strstr(range, ", seq = ");
    added = added ? added : strstr(range, ", op_id = ");
    return added ? (size_t)(added - range) : strlen(range);
}

bool cke_names_is_loader(const char *range)
{
    return strcasestr(range, "dataload") || strcasestr(range, "data_load") ||
           strcasestr(range, "data load");
}

static void classify_calls(CkeTrace *trace)
{
    g_autofree uint8_t *known = g_new0(uint8_t, trace->string_count); /* a role, plus 1 */
    for (uint32_t i = 0; i < trace->call_count; i++) {
        CkeCall *call = &trace->calls[i];
        if (!known[call->name])
            known[call->name] = role_of(trace->strings[call->name]) + 1;
        call->role =
            call->flags & CKE_CALL_BLOCKING ? CKE_ROLE_BLOCKING_COPY : known[call->name] - 1;
    }
}

typedef enum {
    LIBRARY_UNREAD,
    LIBRARY_OTHER,
    LIBRARY_COLLECTIVES,
    LIBRARY_PYTORCH,
} Library;

/* Only a kernel's own name and namespaces count, demangled or not: its arguments and the middle of
 * a word can hold anything, as "FuncClamp" does. */
static const char collectives[] =
    "^(void |_ZN?L?\\d+)?(\\w+::|\\(anonymous namespace\\)::)*("
    "[nr]ccl([A-Z_\\d]|\\b)|msccl(Kernel|pp)" /* NCCL, RCCL */
    "|nvshmemi_(?!init_|team_)"               /* NVSHMEM */
    "|(alltoall|barrier|broadcast|fcollect|rdxn|reducescatter|sync)_on_stream_kernel"
    "|deep_ep(::|\\d)(?![\\w:]*get_dispatch_layout)" /* DeepEP */
    "|(vllm\\d+)?cross_device_reduce_\\dstage)";     /* vLLM */

bool cke_names_is_collective(const char *kernel)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new(collectives, G_REGEX_RAW, 0, NULL));
    return g_regex_match(pattern, kernel, 0, NULL);
}

static Library library_of(const char *kernel)
{
    if (cke_names_is_collective(kernel))
        return LIBRARY_COLLECTIVES;
    return strstr(kernel, "at::native::") ? LIBRARY_PYTORCH : LIBRARY_OTHER;
}

static void classify_kernels(CkeTrace *trace)
{
    g_autofree uint8_t *libraries = g_new0(uint8_t, trace->string_count);
    bool has_pytorch = false;
    for (uint32_t i = 0; i < trace->shape_count; i++) {
        CkeShape *shape = &trace->shapes[i];
        shape->flags &= ~(uint32_t)CKE_SHAPE_COMMUNICATION;
        if (shape->kind != CKE_KIND_KERNEL)
            continue;
        if (libraries[shape->name] == LIBRARY_UNREAD)
            libraries[shape->name] = library_of(trace->strings[shape->name]);
        if (libraries[shape->name] == LIBRARY_COLLECTIVES)
            shape->flags |= CKE_SHAPE_COMMUNICATION;
        has_pytorch |= libraries[shape->name] == LIBRARY_PYTORCH;
    }

    bool from_pytorch = g_strcmp0(cke_trace_meta(trace, "source"), "pytorch") == 0;
    for (uint32_t i = 0; i < trace->process_count; i++)
        trace->processes[i].uses_pytorch = from_pytorch;
    for (uint32_t i = 0; has_pytorch && i < trace->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[i];
        if (libraries[trace->shapes[operation->shape].name] == LIBRARY_PYTORCH)
            trace->processes[trace->queues[operation->queue].process].uses_pytorch = true;
    }
}

void cke_names_classify(CkeTrace *trace)
{
    classify_calls(trace);
    classify_kernels(trace);
}

const char *cke_names_mangled_word(const char *at, size_t *length)
{
    bool is_nested = *at == 'N';
    at += is_nested;
    /* "S_" and "S1_" stand for a namespace that came earlier. */
    size_t digits = *at == 'S' ? strspn(at + 1, "0123456789") : 0;
    at += *at == 'S' && at[1 + digits] == '_' ? digits + 2 : 0;
    const char *word = NULL;
    for (; is_nested || !word; at = word + *length) {
        at += *at == 'L'; /* internal linkage */
        if (!g_ascii_isdigit(*at))
            break;
        char *after_digits = NULL;
        *length = g_ascii_strtoull(at, &after_digits, 10);
        word = after_digits;
        if (*length == 0 || strnlen(word, *length) < *length)
            return NULL;
    }
    return word && g_utf8_validate_len(word, *length, NULL) ? word : NULL;
}

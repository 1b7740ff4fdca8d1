/* NVTX ranges and stream names. Each copy of NVTX in the program calls InitializeInjectionNvtx2 on
 * its first use, because NVTX_INJECTION64_PATH names the library.
 *
 * CUPTI is not involved, so ranges are also recorded under --sm and in OpenCL programs. Each half
 * of a range is sent at once, and the recorder joins them. */
#include "collector/cuda/clock.h"
#include "collector/cuda/cupti/session.h"
#include "collector/cuda/marks.h"
#include "collector/ring/capture.h"
#include "collector/ring/guest.h"
#include "collector/support/intern.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Each domain has its own stack of pushed ranges, but a thread keeps them all in one. */
typedef struct {
    nvtxDomainHandle_t domain;
    nvtxRangeId_t range;
} Pushed;

/* In a range's id. */
#define MARKS_CAPTURE (UINT64_C(1) << 62)
#define NOT_RECORDED (UINT64_C(1) << 63)

#define MOST_PUSHED 128
#define MOST_WIDE_BYTES 1024

static _Thread_local Pushed pushed[MOST_PUSHED];
static _Thread_local unsigned depth; /* may exceed MOST_PUSHED; deeper ranges are left out */

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_registry(void)
{
    pthread_mutex_lock(&registry_lock);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&registry_lock);
}

/* A forked child goes on using its parent's handles. */
static void keep_registry_across_forks(void)
{
    pthread_atfork(lock_registry, unlock_registry, unlock_registry);
}

/* The handle of a domain or a registered string is its text, kept for the life of the process. */
static void *remember(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static CkeMap registry;
    pthread_once(&once, keep_registry_across_forks);
    lock_registry();
    CkeInterned *entry = cke_intern(&registry, text ? text : "");
    char *kept = entry ? entry->text : NULL;
    unlock_registry();
    return kept;
}

/* In the program's locale. */
static const char *narrow(const wchar_t *wide, char text[MOST_WIDE_BYTES])
{
    int saved_errno = errno;
    int length = snprintf(text, MOST_WIDE_BYTES, "%ls", wide ? wide : L"");
    errno = saved_errno;
    return length < 0 ? "?" : text;
}

static const char *message_of(const nvtxEventAttributes_t *attributes, char text[MOST_WIDE_BYTES])
{
    switch (attributes ? attributes->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return attributes->message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE:
        return narrow(attributes->message.unicode, text);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return (const char *)attributes->message.registered;
    default:
        return "";
    }
}

/* The first word of the payload on a range of NCCL's, which names the communicator; otherwise 0.
 * Only newer toolkits have the header that declares NVTX's extended payloads. */
static uint64_t nccl_payload_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    const int32_t extended_type = (int32_t)0xDFBD0009;
    const struct {
        uint64_t schema;
        size_t bytes;
        const void *start;
    } *payload = NULL;
    uint64_t word = 0;
    if (!domain || !attributes || attributes->payloadType != extended_type ||
        attributes->reserved0 < 1 || strcmp((const char *)domain, "NCCL") != 0)
        return 0;
    memcpy(&payload, &attributes->payload.ullValue, sizeof(void *));
    if (payload && payload->start && payload->bytes >= sizeof word)
        memcpy(&word, payload->start, sizeof word);
    return word;
}

static nvtxRangeId_t send_start(const char *name, uint64_t nccl_payload)
{
    static atomic_uint_fast64_t last_id;
    cke_guest_connect();
    CkeWireRange range = {.header = {.type = CKE_WIRE_RANGE, .api = CKE_API_CUDA},
                          .id = ++last_id,
                          .tid = cke_guest_tid(),
                          .nccl_payload = nccl_payload};
    range.start_ns = cke_cuda_clock_now(&range.header.clock);
    cke_guest_send_with_text(&range, sizeof range, name);
    return range.id;
}

/* A range is recorded if it begins in a capture, whenever it ends. */
static nvtxRangeId_t start(const char *name, uint64_t nccl_payload)
{
    const CkeSettings *settings = cke_settings();
    bool marks =
        settings->trigger == CKE_TRIGGER_NVTX && name && strcmp(name, settings->capture_range) == 0;
    if (marks)
        cke_cuda_mark_begin();
    nvtxRangeId_t id =
        !settings->light && cke_capture_is_on() ? send_start(name, nccl_payload) : NOT_RECORDED;
    return marks ? id | MARKS_CAPTURE : id;
}

static nvtxRangeId_t start_text(const char *name)
{
    return start(name, 0);
}

static nvtxRangeId_t start_wide(const wchar_t *name)
{
    char text[MOST_WIDE_BYTES];
    return start_text(narrow(name, text));
}

static nvtxRangeId_t start_described(const nvtxEventAttributes_t *attributes)
{
    char text[MOST_WIDE_BYTES];
    return start_text(message_of(attributes, text));
}

static nvtxRangeId_t start_in_domain(nvtxDomainHandle_t domain,
                                     const nvtxEventAttributes_t *attributes)
{
    (void)domain;
    return start_described(attributes);
}

static void end(nvtxRangeId_t id)
{
    if (id && !(id & NOT_RECORDED)) {
        CkeWireRange range = {.header = {.type = CKE_WIRE_RANGE, .api = CKE_API_CUDA},
                              .id = id & ~MARKS_CAPTURE};
        range.end_ns = cke_cuda_clock_now(&range.header.clock);
        cke_guest_send(&range, sizeof range);
    }
    if ((id & MARKS_CAPTURE) && cke_settings()->trigger == CKE_TRIGGER_NVTX)
        cke_cuda_mark_end();
}

static void end_in_domain(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    end(id);
}

/* Pushes and pops answer as NVTX does without a tool, so that the program sees no difference. */
static int push(nvtxDomainHandle_t domain, const char *name, uint64_t nccl_payload)
{
    if (depth < MOST_PUSHED)
        pushed[depth] = (Pushed){domain, start(name, nccl_payload)};
    else
        cke_guest_notice("nvtx", NULL, "NVTX ranges nested deeper than %d are left out",
                         MOST_PUSHED);
    depth++;
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push_text(const char *name)
{
    return push(NULL, name, 0);
}

static int push_wide(const wchar_t *name)
{
    char text[MOST_WIDE_BYTES];
    return push(NULL, narrow(name, text), 0);
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes)
{
    char text[MOST_WIDE_BYTES];
    return push(domain, message_of(attributes, text), nccl_payload_of(domain, attributes));
}

static int push_described(const nvtxEventAttributes_t *attributes)
{
    return push_in_domain(NULL, attributes);
}

static int pop_in_domain(nvtxDomainHandle_t domain)
{
    if (depth > MOST_PUSHED) {
        depth--;
        return NVTX_NO_PUSH_POP_TRACKING;
    }
    unsigned above = depth;
    while (above > 0 && pushed[above - 1].domain != domain)
        above--;
    if (above > 0) {
        end(pushed[above - 1].range);
        memmove(&pushed[above - 1], &pushed[above], (depth - above) * sizeof *pushed);
        depth--;
    }
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
    return pop_in_domain(NULL);
}

static nvtxDomainHandle_t create_domain(const char *name)
{
    return remember(name);
}

static nvtxDomainHandle_t create_wide_domain(const wchar_t *name)
{
    char text[MOST_WIDE_BYTES];
    return remember(narrow(name, text));
}

static nvtxStringHandle_t register_text(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return remember(text);
}

static nvtxStringHandle_t register_wide(nvtxDomainHandle_t domain, const wchar_t *wide)
{
    char text[MOST_WIDE_BYTES];
    return register_text(domain, narrow(wide, text));
}

static void name_stream_wide(CUstream stream, const wchar_t *name)
{
    char text[MOST_WIDE_BYTES];
    cke_cuda_session_name_stream(stream, narrow(name, text));
}

#define HOOK(module, name, function)                                                               \
    {                                                                                              \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)(function)      \
    }

static const struct {
    NvtxCallbackModule module;
    unsigned slot;
    NvtxFunctionPointer function;
} hooks[] = {
    HOOK(CORE, RangeStartA, start_text),
    HOOK(CORE, RangeStartW, start_wide),
    HOOK(CORE, RangeStartEx, start_described),
    HOOK(CORE, RangeEnd, end),
    HOOK(CORE, RangePushA, push_text),
    HOOK(CORE, RangePushW, push_wide),
    HOOK(CORE, RangePushEx, push_described),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE2, DomainRangeStartEx, start_in_domain),
    HOOK(CORE2, DomainRangeEnd, end_in_domain),
    HOOK(CORE2, DomainRangePushEx, push_in_domain),
    HOOK(CORE2, DomainRangePop, pop_in_domain),
    HOOK(CORE2, DomainCreateA, create_domain),
    HOOK(CORE2, DomainCreateW, create_wide_domain),
    HOOK(CORE2, DomainRegisterStringA, register_text),
    HOOK(CORE2, DomainRegisterStringW, register_wide),
    HOOK(CUDA, NameCuStreamA, cke_cuda_session_name_stream),
    HOOK(CUDA, NameCuStreamW, name_stream_wide),
    HOOK(CUDART, NameCudaStreamA, cke_cuda_session_name_stream),
    HOOK(CUDART, NameCudaStreamW, name_stream_wide),
};

static bool wants_ranges(void)
{
    return !cke_settings()->light || cke_settings()->trigger == CKE_TRIGGER_NVTX;
}

CKE_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table)
{
    const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || !cke_settings()->socket)
        return 0;
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        bool names_stream =
            hooks[i].module == NVTX_CB_MODULE_CUDA || hooks[i].module == NVTX_CB_MODULE_CUDART;
        if ((names_stream || wants_ranges()) &&
            callbacks->GetModuleFunctionTable(hooks[i].module, &table, &size) &&
            hooks[i].slot < size && table[hooks[i].slot])
            *table[hooks[i].slot] = hooks[i].function;
    }
    return 1;
}

/* Its name is in a payload of the program's own layout, so it is only kept in step with its pop. */
static int push_payload(nvtxDomainHandle_t domain)
{
    if (depth < MOST_PUSHED)
        pushed[depth] = (Pushed){domain, NOT_RECORDED};
    depth++;
    return NVTX_NO_PUSH_POP_TRACKING;
}

/* nvtxExtModuleInfo_t and the slots of its extension for payloads, which older toolkits lack. */
typedef struct {
    uint16_t version, bytes, module, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
} Extension;

enum {
    PAYLOAD_MODULE = 2,
    PUSH_SLOT = 3,
    POP_SLOT = 4,
    END_SLOT = 6
};

/* NCCL begins some ranges in the ordinary way, and ends them with a payload. The payloads are the
 * last parameters, and are not read. */
CKE_EXPORT int InitializeInjectionNvtxExtension(const Extension *extension)
{
    if (cke_settings()->socket && wants_ranges() && extension->module == PAYLOAD_MODULE &&
        extension->segment_count == 1 && extension->segments->slot_count > END_SLOT) {
        extension->segments->slots[PUSH_SLOT] = (intptr_t)push_payload;
        extension->segments->slots[POP_SLOT] = (intptr_t)pop_in_domain;
        extension->segments->slots[END_SLOT] = (intptr_t)end_in_domain;
    }
    return 1;
}

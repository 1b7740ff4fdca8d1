#include "collector/opencl/call.h"

#include "collector/stacks/stack.h"

#include <stdatomic.h>

/* Shorter overhead is left out, or every wait would add a row. */
#define SHORTEST_OVERHEAD_NS 20000

static atomic_uint_fast64_t call_count;

static _Thread_local int64_t last_end_ns;

/* Saves hashing the name while the program repeats one call. */
static _Thread_local struct {
    const char *text;
    uint32_t id;
} last_name;

static uint32_t name_id(const char *text)
{
    if (last_name.text != text || last_name.id == 0) {
        last_name.id = cke_guest_string(text);
        last_name.text = text;
    }
    return last_name.id;
}

static CkeHostCall begin_without_stack(const char *name)
{
    if (!cke_capture_is_on())
        return (CkeHostCall){.name = name};
    const CkeSettings *settings = cke_settings();
    if (atomic_load_explicit(&call_count, memory_order_relaxed) == 0)
        cke_guest_connect();
    CkeHostCall call = {.name = name, .start_ns = cke_host_now()};
    if (call.start_ns >= settings->from_ns && call.start_ns < settings->until_ns)
        call.id = atomic_fetch_add_explicit(&call_count, 1, memory_order_relaxed) + 1;
    return call;
}

static void add_overhead(int64_t start_ns, int64_t end_ns)
{
    if (end_ns - start_ns >= SHORTEST_OVERHEAD_NS)
        cke_guest_overhead(CKE_API_OPENCL, CKE_OVERHEAD_TRACER, 0, start_ns, end_ns);
}

CkeHostCall cke_call_begin(const char *name)
{
    CkeHostCall call = begin_without_stack(name);
    if (call.id == 0 || !cke_settings()->stacks)
        return call;
    int64_t entered_ns = call.start_ns;
    call.stack = cke_stack_take();
    call.start_ns = cke_host_now();
    add_overhead(entered_ns, call.start_ns);
    return call;
}

uint64_t cke_call_reference(const CkeHostCall *call)
{
    return cke_settings()->light ? 0 : call->id;
}

static void send_call(const CkeHostCall *call, cl_int status)
{
    last_end_ns = call->end_ns;
    bool stored = cke_call_reference(call) != 0;
    /* Under --light a launch is still sent, without an id, so that the recorder awaits it. */
    if (!stored && !call->awaited)
        return;
    CkeWireCall record = {
        .header = {CKE_WIRE_CALL, CKE_API_OPENCL, .flags = call->awaited ? CKE_WIRE_AWAITED : 0},
        .id = cke_call_reference(call),
        .start_ns = call->start_ns,
        .end_ns = call->end_ns,
        .name = stored ? name_id(call->name) : 0,
        .tid = cke_guest_tid(),
        .flags = call->flags | (status != CL_SUCCESS ? CKE_CALL_FAILED : 0),
        .stack = call->stack,
    };
    cke_guest_send(&record, sizeof record);
}

cl_int cke_call_end(CkeHostCall *call, cl_int status)
{
    if (call->start_ns == 0)
        return status;
    call->end_ns = cke_host_now();
    send_call(call, status);
    return status;
}

CkeHostCall cke_call_record_since(const char *name, int64_t start_ns)
{
    CkeHostCall call = begin_without_stack(name);
    if (call.start_ns == 0)
        return call;
    call.end_ns = call.start_ns;
    call.start_ns = start_ns > cke_settings()->from_ns ? start_ns : cke_settings()->from_ns;
    call.stack = call.id != 0 ? cke_stack_take() : 0;
    send_call(&call, CL_SUCCESS);
    return call;
}

int64_t cke_call_last_end_ns(void)
{
    return last_end_ns;
}

void cke_call_add_sync(const CkeHostCall *call, CkeSyncKind kind, uint64_t queue, uint64_t target)
{
    CkeWireSync record = {.header = {CKE_WIRE_SYNC, CKE_API_OPENCL},
                          .kind = kind,
                          .call = cke_call_reference(call),
                          .queue = queue,
                          .target = target};
    if (record.call != 0)
        cke_guest_send(&record, sizeof record);
}

void cke_call_add_overhead(const CkeHostCall *call)
{
    if (call->id != 0)
        add_overhead(call->end_ns, cke_host_now());
}

void cke_call_forget_parent(void)
{
    call_count = 0;
    last_name.id = 0;
}

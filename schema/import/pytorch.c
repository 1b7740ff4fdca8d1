#include "schema/import/pytorch.h"

#include "schema/format.h"
#include "schema/import/pytorch_ranks.h"

#include <string.h>

static uint32_t size_of(const CkeRecord *record, CkeField field)
{
    return cke_import_size(cke_record_number(record, field, 0));
}

static const char *name_of(CkeProfile *profile, const CkeRecord *record)
{
    return cke_import_keep(profile->import, cke_record_text(record, CKE_FIELD_NAME));
}

static CkeInterval times_of(const CkeRecord *record)
{
    CkeInterval times = {cke_record_number(record, CKE_FIELD_START, CKE_UNKNOWN), 0};
    int64_t duration_ns = cke_record_number(record, CKE_FIELD_DURATION, CKE_UNKNOWN);
    if (duration_ns == CKE_UNKNOWN ||
        __builtin_add_overflow(times.start_ns, duration_ns, &times.end_ns))
        times.end_ns = CKE_UNKNOWN;
    return times;
}

/* Its name lasts only as long as the record. */
static CkeHostEvent host_event_of(const CkeRecord *record)
{
    CkeInterval times = times_of(record);
    return (CkeHostEvent){
        .start_ns = times.start_ns,
        .end_ns = times.end_ns,
        .pid = cke_record_number(record, CKE_FIELD_PID, 0),
        .tid = cke_record_number(record, CKE_FIELD_TID, 0),
        .correlation = cke_record_number(record, CKE_FIELD_CORRELATION, 0),
        .name = cke_record_text(record, CKE_FIELD_NAME),
    };
}

/* A device's events have its number as their pid, and their stream as their tid. */
static CkeStream stream_of(const CkeRecord *record)
{
    int64_t pid = cke_record_number(record, CKE_FIELD_PID, 0);
    int64_t tid = cke_record_number(record, CKE_FIELD_TID, CKE_UNKNOWN);
    return (CkeStream){
        .device = cke_record_number(record, CKE_FIELD_DEVICE, pid),
        .context = cke_record_number(record, CKE_FIELD_CONTEXT, 0),
        .stream = cke_import_stream(cke_record_number(record, CKE_FIELD_STREAM, tid)),
    };
}

static CkeDeviceEvent *add_operation(CkeProfile *profile, const CkeRecord *record, CkeKind kind)
{
    CkeInterval times = times_of(record);
    CkeDeviceEvent *event = cke_rows_append(&profile->operations, sizeof *event);
    *event = (CkeDeviceEvent){
        .start_ns = times.start_ns,
        .end_ns = times.end_ns,
        .stream = stream_of(record),
        .correlation = cke_record_number(record, CKE_FIELD_CORRELATION, 0),
        .shape.kind = kind,
        .shape.bytes = MAX(cke_record_number(record, CKE_FIELD_BYTES, 0), 0),
        .shape.flags = cke_record_number(record, CKE_FIELD_GRAPH, 0) ? CKE_SHAPE_IN_GRAPH : 0,
    };
    int64_t channel = cke_record_number(record, CKE_FIELD_CHANNEL, -1);
    event->channel = channel >= 0 && channel < CKE_NONE ? (uint32_t)channel : CKE_NONE;
    if (cke_record_number(record, CKE_FIELD_SYCL_QUEUE, CKE_UNKNOWN) != CKE_UNKNOWN)
        profile->provenance.api = "xpu";
    bool has_device = event->stream.device >= 0 && event->stream.device <= INT32_MAX;
    profile->unreadable = has_device ? record->unreadable : "device";
    return event;
}

static void read_sides(const CkeRecord *record, uint32_t grid[3], uint32_t block[3])
{
    for (int side = 0; side < 3; side++) {
        grid[side] = size_of(record, CKE_FIELD_GRID + side);
        block[side] = size_of(record, CKE_FIELD_BLOCK + side);
    }
}

static void read_kernel(CkeProfile *profile, const CkeRecord *record)
{
    CkeDeviceEvent *event = add_operation(profile, record, CKE_KIND_KERNEL);
    event->name = name_of(profile, record);
    event->shape.registers = size_of(record, CKE_FIELD_REGISTERS);
    event->shape.shared_bytes = size_of(record, CKE_FIELD_SHARED_BYTES);
    read_sides(record, event->shape.grid, event->shape.block);
    if (cke_profile_add_collective(profile->import, record, &profile->collectives))
        event->collective = profile->collectives.count;
}

/* The memory that is named after `mark`. ROCm's "Host" does not say which kind. */
static uint16_t memory_after(const char *name, const char *mark)
{
    static const struct {
        const char *word;
        CkeMemory memory;
    } words[] = {
        {"Pageable", CKE_MEMORY_PAGEABLE}, {"Pinned", CKE_MEMORY_PINNED},
        {"Device", CKE_MEMORY_DEVICE},     {"Array", CKE_MEMORY_DEVICE},
        {"Managed", CKE_MEMORY_MANAGED},
    };
    const char *found = strstr(name, mark);
    for (size_t i = 0; found && i < G_N_ELEMENTS(words); i++) {
        if (g_str_has_prefix(found + strlen(mark), words[i].word))
            return words[i].memory;
    }
    return CKE_MEMORY_UNKNOWN;
}

/* Intel's "Memcpy M2D (...)" has a letter for each side. Returns false for any other name. */
static bool read_lettered_copy(const char *name, CkeShape *shape)
{
    static const char letters[] = "MHDS";
    static const CkeMemory by_letter[] = {CKE_MEMORY_PAGEABLE, CKE_MEMORY_PINNED, CKE_MEMORY_DEVICE,
                                          CKE_MEMORY_MANAGED};
    const char *sides = name + strcspn(name, " ");
    sides += *sides == ' ';
    if (strspn(sides, letters) != 1 || sides[1] != '2' || strspn(sides + 2, letters) != 1)
        return false;
    shape->source_memory = by_letter[strchr(letters, sides[0]) - letters];
    shape->target_memory = by_letter[strchr(letters, sides[2]) - letters];
    bool to_host = strchr("MH", sides[2]);
    if (strchr("MH", sides[0]))
        shape->kind = to_host ? CKE_KIND_H2H : CKE_KIND_H2D;
    else
        shape->kind = to_host ? CKE_KIND_D2H : CKE_KIND_D2D;
    return true;
}

/* "Memcpy HtoD (Pageable -> Device)", or "CopyHostToDevice" in older profiles from ROCm. */
static void read_copy(CkeProfile *profile, const CkeRecord *record)
{
    static const struct {
        const char *word;
        CkeKind kind;
    } words[] = {
        {"HtoD", CKE_KIND_H2D},         {"HtoA", CKE_KIND_H2D},         {"DtoH", CKE_KIND_D2H},
        {"AtoH", CKE_KIND_D2H},         {"HtoH", CKE_KIND_H2H},         {"PtoP", CKE_KIND_P2P},
        {"HostToDevice", CKE_KIND_H2D}, {"DeviceToHost", CKE_KIND_D2H},
    };
    const char *name = cke_record_text(record, CKE_FIELD_NAME);
    CkeDeviceEvent *event = add_operation(profile, record, CKE_KIND_D2D);
    if (read_lettered_copy(name, &event->shape))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strstr(name, words[i].word))
            event->shape.kind = words[i].kind;
    }
    event->shape.source_memory = memory_after(name, "(");
    event->shape.target_memory = memory_after(name, "-> ");
}

static void read_fill(CkeProfile *profile, const CkeRecord *record)
{
    add_operation(profile, record, CKE_KIND_FILL)->shape.target_memory =
        memory_after(cke_record_text(record, CKE_FIELD_NAME), "(");
}

static void read_call(CkeProfile *profile, const CkeRecord *record)
{
    CkeHostEvent call = host_event_of(record);
    call.name = name_of(profile, record);
    CKE_ROWS_APPEND(&profile->calls, CkeHostEvent) = call;
    CkeProfileSides sides = {.correlation = call.correlation};
    read_sides(record, sides.grid, sides.block);
    if (sides.correlation > 0 && sides.grid[0] > 0)
        CKE_ROWS_APPEND(&profile->sides, CkeProfileSides) = sides;
    if (g_str_has_prefix(call.name, "hip"))
        profile->provenance.api = "hip";
}

static void read_xpu_call(CkeProfile *profile, const CkeRecord *record)
{
    read_call(profile, record);
    profile->provenance.api = "xpu";
}

static void read_operator(CkeProfile *profile, const CkeRecord *record)
{
    CkeHostEvent event = host_event_of(record);
    cke_slices_add(&profile->slices, CKE_LANGUAGE_OPERATOR, &event);
    cke_profile_add_collective(profile->import, record, &profile->requests);
}

static void read_annotation(CkeProfile *profile, const CkeRecord *record)
{
    CkeHostEvent event = host_event_of(record);
    cke_slices_add(&profile->slices, CKE_LANGUAGE_ANNOTATION, &event);
}

/* Built-in functions are left out, as in Python's own tracebacks. They are very many, and their
 * names hold addresses. */
static void read_function(CkeProfile *profile, const CkeRecord *record)
{
    CkeHostEvent event = host_event_of(record);
    if (!record->unreadable_time && !g_str_has_prefix(event.name, "<built-in "))
        cke_slices_add(&profile->slices, CKE_LANGUAGE_PYTHON, &event);
}

static void read_wait(CkeProfile *profile, const CkeRecord *record)
{
    static const char *const names[CKE_SYNC_COUNT] = {
        [CKE_SYNC_QUEUE_WAIT] = "Stream Wait Event",
        [CKE_SYNC_HOST_QUEUE] = "Stream Sync",
        [CKE_SYNC_HOST_EVENT] = "Event Sync",
        [CKE_SYNC_HOST_DEVICE] = "Context Sync",
    };
    for (CkeSyncKind kind = 0; kind < CKE_SYNC_COUNT; kind++) {
        if (g_strcmp0(names[kind], cke_record_text(record, CKE_FIELD_NAME)) != 0)
            continue;
        CKE_ROWS_APPEND(&profile->waits, CkeProfileWait) = (CkeProfileWait){
            .sync.kind = kind,
            .sync.stream = stream_of(record),
            .sync.correlation = cke_record_number(record, CKE_FIELD_CORRELATION, 0),
            .sync.target = cke_record_number(record, CKE_FIELD_AWAITED_RECORD, 0),
            .awaited_stream =
                cke_import_stream(cke_record_number(record, CKE_FIELD_AWAITED_STREAM, -1)),
        };
    }
}

static void read_overhead(CkeProfile *profile, const CkeRecord *record)
{
    static const struct {
        const char *word;
        CkeOverheadKind kind;
    } words[] = {
        {"Loading", CKE_OVERHEAD_LAZY_LOAD},      {"Compiler", CKE_OVERHEAD_COMPILE},
        {"Buffer Flush", CKE_OVERHEAD_TRACER},    {"Buffer Request", CKE_OVERHEAD_TRACER},
        {"Instrumentation", CKE_OVERHEAD_TRACER},
    };
    CkeHostEvent event = host_event_of(record);
    event.name = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strstr(cke_record_text(record, CKE_FIELD_NAME), words[i].word))
            CKE_ROWS_APPEND(&profile->overheads, CkeProfileOverhead) =
                (CkeProfileOverhead){event, words[i].kind};
    }
}

typedef void Reader(CkeProfile *profile, const CkeRecord *record);

/* Those with a capital are from PyTorch 1.12 and earlier. */
static const struct {
    const char *name;
    Reader *read;
} categories[] = {
    {"cpu_op", read_operator},     {"python_function", read_function},
    {"cuda_runtime", read_call},   {"kernel", read_kernel},
    {"cuda_driver", read_call},    {"user_annotation", read_annotation},
    {"gpu_memcpy", read_copy},     {"gpu_memset", read_fill},
    {"cuda_sync", read_wait},      {"overhead", read_overhead},
    {"Operator", read_operator},   {"Runtime", read_call},
    {"Kernel", read_kernel},       {"Memcpy", read_copy},
    {"Memset", read_fill},         {"xpu_runtime", read_xpu_call},
    {"xpu_driver", read_xpu_call},
};

static Reader *reader_of(const CkeRecord *record)
{
    const char *category = cke_record_text(record, CKE_FIELD_CATEGORY);
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
        if (g_str_equal(category, categories[i].name))
            return categories[i].read;
    }
    return NULL;
}

static const char *on_slice(void *data, const CkeRecord *record)
{
    CkeProfile *profile = data;
    Reader *read = reader_of(record);
    if (!read)
        return NULL;
    profile->is_pytorch = true;
    read(profile, record);
    /* A function with unusable times costs a frame, and no figure. */
    if (read == read_function)
        return NULL;
    return record->unreadable_time ? record->unreadable_time : profile->unreadable;
}

static const char *on_event(void *data, const CkeRecord *record)
{
    CkeProfile *profile = data;
    char phase = *cke_record_text(record, CKE_FIELD_PHASE);
    if (phase == 'X')
        return on_slice(profile, record);
    if (phase == 'B' || phase == 'E')
        return cke_pairing_add(profile->pairing, record);
    if (phase == 'M' && g_str_equal(cke_record_text(record, CKE_FIELD_NAME), "process_name"))
        cke_import_describe_process(profile->import, cke_record_number(record, CKE_FIELD_PID, 0),
                                    cke_record_text(record, CKE_FIELD_LABEL));
    /* Arrows and the ends of asynchronous slices belong to another event. */
    Reader *read = phase && strchr("Mstfe", phase) ? NULL : reader_of(record);
    if (read == read_kernel || read == read_copy || read == read_fill)
        cke_writer_add_loss(profile->import->writer, "operations that are no slices of time", 1);
    return NULL;
}

static void on_device(void *data, const CkeRecord *record)
{
    CkeProfile *profile = data;
    CkeDevice device = {
        .id = cke_record_number(record, CKE_FIELD_DEVICE, 0),
        .name = name_of(profile, record),
        .sm_count = size_of(record, CKE_FIELD_SMS),
        .compute_major = size_of(record, CKE_FIELD_MAJOR),
        .compute_minor = size_of(record, CKE_FIELD_MINOR),
        .warp_size = size_of(record, CKE_FIELD_WARP_SIZE),
        .threads_per_sm = size_of(record, CKE_FIELD_THREADS),
        .registers_per_sm = size_of(record, CKE_FIELD_REGISTERS),
        .shared_bytes_per_sm = size_of(record, CKE_FIELD_SHARED_BYTES),
    };
    cke_import_describe_device(profile->import, CKE_UNKNOWN, &device);
    if (!profile->first_device.name)
        profile->first_device = device;
    if (device.name != profile->first_device.name ||
        device.sm_count != profile->first_device.sm_count)
        profile->devices_differ = true;
    if (g_str_has_prefix(device.name, "AMD"))
        profile->provenance.api = "hip";
    if (g_str_has_prefix(device.name, "Intel"))
        profile->provenance.api = "xpu";
}

static void on_file(void *data, const CkeRecord *record)
{
    CkeProfile *profile = data;
    const char *host = cke_record_text(record, CKE_FIELD_HOST);
    profile->provenance.host = *host ? cke_import_keep(profile->import, host) : NULL;
    profile->provenance.member = cke_profile_membership(record);
    /* Older profiles count from 1970. */
    profile->provenance.origin_ns =
        cke_record_number(record, CKE_FIELD_ORIGIN, record->unreadable_time ? CKE_UNKNOWN : 0);
    profile->is_pytorch = profile->is_pytorch || cke_record_number(record, CKE_FIELD_SCHEMA, 0);
    profile->is_our_export = cke_record_number(record, CKE_FIELD_OUR_EXPORT, 0) != 0;
}

static bool check_writer(const CkeProfile *profile, const char *path, GError **error)
{
    if (profile->is_pytorch && !profile->is_our_export)
        return true;
    return cke_trace_fail(error, CKE_TRACE_ERROR_FOREIGN, "%s is %s", path,
                          profile->is_our_export
                              ? "an export for Perfetto; name the trace that it was made from"
                              : "JSON, but no PyTorch profile and no results of rocprofv3; write a "
                                "profile with export_chrome_trace()");
}

static bool read_profile(CkeImport *import, CkeSource *source, GError **error)
{
    static const CkeChromeHandlers handlers = {on_event, on_device, on_file};
    if (!cke_source_check_size(source, error))
        return false;
    /* The file does not say which streams are non-blocking, but PyTorch and NCCL create no
     * others. */
    CkeProvenance provenance = {.profiler = "pytorch",
                                .api = "cuda",
                                .has_own_devices = true,
                                .side_stream_flags = CKE_QUEUE_NON_BLOCKING};
    CkeProfile profile = {.import = import, .provenance = provenance, .slices = cke_slices_new()};
    profile.pairing = cke_pairing_new(on_slice, &profile);
    bool read = cke_chrome_parse(source, import->progress, &handlers, &profile, error);
    cke_writer_add_loss(import->writer, "events of which the file has only the end",
                        cke_pairing_finish(profile.pairing));
    read = read && check_writer(&profile, source->path, error);

    profile.provenance.event_advice =
        g_str_equal(profile.provenance.api, "cuda")
            ? " Profile with _ExperimentalConfig(enable_cuda_sync_events=True)."
            : "";
    read = read && cke_import_begin(import, &profile.provenance, error);
    /* ROCm numbers the devices of events in another way than those that it describes. */
    profile.first_device.id = CKE_UNKNOWN;
    if (!profile.devices_differ)
        cke_import_describe_device(import, CKE_UNKNOWN, &profile.first_device);
    read = read && cke_profile_write(&profile, error);

    void *arrays[] = {profile.calls.items,      profile.operations.items, profile.waits.items,
                      profile.overheads.items,  profile.sides.items,      profile.requests.items,
                      profile.collectives.items};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    cke_slices_clear(&profile.slices);
    return read;
}

/* Only the whole file can tell whether it is PyTorch's, so this takes any JSON. */
const CkeImporter cke_importer_pytorch = {cke_source_is_json, read_profile};

#include "schema/import/places.h"

#include "schema/import/devices.h"

#include <string.h>

/* CUPTI gives this id to the default stream of a process's first context. */
#define FIRST_DEFAULT_STREAM 7
#define HIP_DEFAULT_STREAM 0

typedef enum {
    PLACE_PROCESS,
    PLACE_THREAD,
    PLACE_DEVICE,
    PLACE_STREAM,
    PLACE_GREEN_CONTEXT,
    PLACE_QUEUE,
    PLACE_CONTEXT,   /* some queue that a process has on a device */
    PLACE_STREAM_ID, /* the queue of a stream, on whichever device */
    PLACE_SOURCE,    /* a number for each process, to keep correlation ids apart */
} PlaceKind;

typedef struct {
    int64_t kind; /* PlaceKind */
    int64_t pid;
    int64_t device; /* or the rank of a process or thread that is written */
    int64_t number; /* of the thread or stream */
} Key;

typedef struct {
    Key key;
    uint32_t id;
    uint32_t device_id;
    const char *name;
    uint32_t flags;
    int32_t priority;
    int64_t parent; /* of a green context */
    uint32_t sms;
    CkeDevice *device;
} Place;

static guint hash_key(const void *data)
{
    const Key *key = data;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = ((uint64_t)key->kind * odd + (uint64_t)key->pid) * odd;
    return (guint)(((hash + (uint64_t)key->device) * odd + (uint64_t)key->number) * odd >> 32);
}

static gboolean keys_equal(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(Key)) == 0;
}

static void free_place(void *place)
{
    g_free(((Place *)place)->device);
    g_free(place);
}

void cke_import_places_init(CkeImport *import)
{
    import->written = g_hash_table_new_full(hash_key, keys_equal, free_place, NULL);
    import->described = g_hash_table_new_full(hash_key, keys_equal, free_place, NULL);
}

static Place *find(GHashTable *places, Key key)
{
    return g_hash_table_lookup(places, &key);
}

/* A new place has the id CKE_NONE. */
static Place *find_or_add(GHashTable *places, Key key)
{
    Place *place = find(places, key);
    if (!place) {
        place = g_memdup2(&(Place){.key = key, .id = CKE_NONE}, sizeof *place);
        g_hash_table_add(places, place);
    }
    return place;
}

void cke_import_describe_process(CkeImport *import, int64_t pid, const char *name)
{
    find_or_add(import->described, (Key){PLACE_PROCESS, pid, 0, 0})->name =
        cke_import_keep(import, name);
}

void cke_import_describe_device(CkeImport *import, int64_t pid, const CkeDevice *device)
{
    CkeDevice described = *device;
    described.name = cke_import_keep(import, device->name);
    described.identity = cke_import_keep(import, device->identity);
    Place *place = find_or_add(import->described, (Key){PLACE_DEVICE, pid, device->id, 0});
    g_free(place->device);
    place->device = g_memdup2(&described, sizeof described);
}

void cke_import_describe_stream(CkeImport *import, int64_t pid, int64_t stream, uint32_t flags,
                                int32_t priority)
{
    Place *place = find_or_add(import->described, (Key){PLACE_STREAM, pid, 0, stream});
    place->flags |= flags;
    if (flags & CKE_QUEUE_HAS_PRIORITY)
        place->priority = priority;
}

void cke_import_describe_green_context(CkeImport *import, int64_t pid, int64_t context,
                                       int64_t parent, uint32_t sms)
{
    Place *place = find_or_add(import->described, (Key){PLACE_GREEN_CONTEXT, pid, 0, context});
    place->parent = parent;
    place->sms = sms;
}

static uint32_t process_of(CkeImport *import, int64_t pid)
{
    /* Ranks in containers can have one process id. */
    Place *place =
        find_or_add(import->written, (Key){PLACE_PROCESS, pid, import->provenance.member.rank, 0});
    if (place->id == CKE_NONE) {
        const Place *described = find(import->described, (Key){PLACE_PROCESS, pid, 0, 0});
        CkeProcess process = {pid,
                              cke_import_process_name(import, described ? described->name : NULL),
                              import->provenance.environment, .member = import->provenance.member};
        place->id = cke_writer_add_process(import->writer, &process);
    }
    return place->id;
}

uint32_t cke_import_thread(CkeImport *import, int64_t pid, int64_t tid)
{
    Place *place =
        find_or_add(import->written, (Key){PLACE_THREAD, pid, import->provenance.member.rank, tid});
    if (place->id == CKE_NONE)
        place->id =
            cke_writer_add_thread(import->writer, &(CkeThread){process_of(import, pid), tid});
    return place->id;
}

int64_t cke_import_id(CkeImport *import, int64_t pid, uint64_t number)
{
    Place *place = find_or_add(import->described, (Key){PLACE_SOURCE, pid, 0, 0});
    if (place->id == CKE_NONE)
        place->id = import->source_count++;
    return cke_source_id(place->id, number);
}

static const char *vendor_of(const char *api)
{
    if (g_str_equal(api, "xpu"))
        return "Intel";
    return g_str_equal(api, "hip") ? "AMD" : "NVIDIA";
}

static uint32_t device_of(CkeImport *import, const CkeStream *stream)
{
    const Key keys[] = {
        {PLACE_DEVICE, stream->pid, stream->device, 0},
        {PLACE_DEVICE, CKE_UNKNOWN, stream->device, 0},
        {PLACE_DEVICE, CKE_UNKNOWN, CKE_UNKNOWN, 0},
    };
    const Place *described = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !described; i++)
        described = find(import->described, keys[i]);
    CkeDevice device = described ? *described->device : (CkeDevice){0};
    device.id = stream->device;
    device.api = import->provenance.api;
    device.vendor = vendor_of(device.api);
    device.host = import->host;
    g_autofree char *own = g_strdup_printf("%u %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                                           import->provenance.member.rank, stream->pid, device.id,
                                           device.name ? device.name : "");
    if (import->provenance.has_own_devices)
        device.identity = own;
    return cke_import_device(import, &device, stream->pid);
}

static bool may_be_default(const CkeImport *import, const CkeStream *stream)
{
    if (g_str_equal(import->provenance.api, "hip"))
        return stream->stream == HIP_DEFAULT_STREAM;
    return g_str_equal(import->provenance.api, "cuda") && stream->stream == FIRST_DEFAULT_STREAM;
}

static void place_in_green_context(CkeImport *import, const CkeStream *stream, CkeQueue *queue)
{
    int64_t number = stream->green ? stream->green : stream->context;
    const Place *green =
        find(import->described, (Key){PLACE_GREEN_CONTEXT, stream->pid, 0, number});
    if (!green)
        return;
    g_autofree char *name = g_strdup_printf("green context %" G_GINT64_FORMAT, number);
    queue->context = green->parent;
    queue->partition = cke_import_keep(import, name);
    queue->partition_sms = green->sms;
}

static uint32_t add_queue(CkeImport *import, const CkeStream *stream, uint32_t device)
{
    g_autofree char *name = g_strdup_printf("stream %" G_GINT64_FORMAT, stream->stream);
    CkeQueue queue = {.device = device,
                      .process = process_of(import, stream->pid),
                      .context = stream->context,
                      .name = name};
    const Place *described =
        find(import->described, (Key){PLACE_STREAM, stream->pid, 0, stream->stream});
    if (stream->stream == CKE_MIGRATION_STREAM || stream->stream == CKE_UNKNOWN) {
        queue.name = stream->stream == CKE_UNKNOWN ? "unknown streams" : "unified memory";
        queue.flags = CKE_QUEUE_OUT_OF_ORDER | CKE_QUEUE_NON_BLOCKING;
    } else if (described) {
        queue.flags = described->flags;
        queue.priority = described->priority;
    } else if (stream->stream == FIRST_DEFAULT_STREAM && stream->context == 1) {
        queue.flags = CKE_QUEUE_DEFAULT;
    } else if (!may_be_default(import, stream)) {
        queue.flags = import->provenance.side_stream_flags;
    }
    if (queue.flags & CKE_QUEUE_DEFAULT)
        queue.flags &= ~(uint32_t)(CKE_QUEUE_BLOCKING | CKE_QUEUE_NON_BLOCKING);
    place_in_green_context(import, stream, &queue);
    return cke_writer_add_queue(import->writer, &queue);
}

/* A stream is looked up twice. `described` has it under this file's device number, which is quick.
 * `written` has it under the device's id in the trace, so that a stream that goes on in a later
 * file keeps its queue, even if that file numbers its devices differently. */
uint32_t cke_import_queue(CkeImport *import, const CkeStream *stream)
{
    Key key = {PLACE_QUEUE, stream->pid, stream->device, stream->stream};
    Place *place = find_or_add(import->described, key);
    if (place->id != CKE_NONE)
        return place->id;

    Place *device = find_or_add(import->described, (Key){PLACE_CONTEXT, key.pid, key.device, 0});
    if (device->id == CKE_NONE)
        device->device_id = device_of(import, stream);
    key.device = device->device_id;
    Place *written = find_or_add(import->written, key);
    if (written->id == CKE_NONE)
        written->id = add_queue(import, stream, device->device_id);
    place->id = device->id = written->id;
    find_or_add(import->described, (Key){PLACE_STREAM_ID, key.pid, 0, key.number})->id = place->id;
    return place->id;
}

uint32_t cke_import_awaited_queue(CkeImport *import, const CkeStream *stream)
{
    Key key = {PLACE_STREAM_ID, stream->pid, 0, stream->stream};
    if (stream->stream == CKE_UNKNOWN)
        key = (Key){PLACE_CONTEXT, stream->pid, stream->device, 0};
    /* HIP's default streams have one number on all devices. */
    const Place *place =
        find(import->described, (Key){PLACE_QUEUE, stream->pid, stream->device, stream->stream});
    if (!place || stream->stream == CKE_UNKNOWN)
        place = find(import->described, key);
    if (place)
        return place->id;
    /* A stream without operations still matters: it may wait for one stream, and another for it. */
    bool is_known =
        stream->stream != CKE_UNKNOWN && stream->device >= 0 && stream->device <= INT32_MAX;
    return is_known ? cke_import_queue(import, stream) : CKE_NONE;
}

int64_t cke_import_call_id(CkeImport *import, int64_t pid, int64_t correlation)
{
    bool is_valid = correlation > 0 && correlation < CKE_CORRELATION_LIMIT;
    return is_valid ? cke_import_id(import, pid, (uint64_t)correlation) : CKE_NO_ID;
}

#include "recorder/catalog.h"

#include "recorder/demangle.h"
#include "schema/launcher.h"
#include "schema/privacy.h"

static const char *const api_names[CKE_API_COUNT] = {
    [CKE_API_OPENCL] = "opencl",
    [CKE_API_CUDA] = "cuda",
};

typedef struct {
    char *text;
    uint32_t row;
} String;

typedef struct {
    CkeWireQueue record;
    char *own_name;
    CkeSharedDevice *device; /* NULL until it is known */
    uint32_t row;
} Queue;

typedef struct {
    uint32_t number;     /* for cke_source_id(); CKE_NONE until needed */
    GHashTable *devices; /* CkeSharedDevice by the collector's id */
    GHashTable *queues;
} Source;

struct CkeCatalog {
    CkeRecording *recording;
    int pid;
    char *name;
    char *environment;
    CkeMembership member;
    uint32_t process_row;
    GArray *strings;
    GHashTable *threads;
    GHashTable *stacks; /* CkeSentStack by the collector's id */
    Source sources[CKE_API_COUNT];
};

static void clear_string(void *data)
{
    g_free(((String *)data)->text);
}

static void free_queue(void *data)
{
    Queue *queue = data;
    g_free(queue->own_name);
    g_free(queue);
}

CkeCatalog *cke_catalog_new(CkeRecording *recording, int pid)
{
    CkeCatalog *catalog = g_new0(CkeCatalog, 1);
    catalog->recording = recording;
    catalog->pid = pid;
    catalog->process_row = CKE_NONE;
    catalog->strings = g_array_new(FALSE, FALSE, sizeof(String));
    g_array_set_clear_func(catalog->strings, clear_string);
    g_array_append_vals(catalog->strings, &(String){g_strdup(""), CKE_NONE}, 1);
    catalog->threads = g_hash_table_new(NULL, NULL);
    catalog->stacks = g_hash_table_new(NULL, NULL);
    for (int api = 0; api < CKE_API_COUNT; api++) {
        catalog->sources[api] =
            (Source){CKE_NONE, g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_queue)};
    }
    return catalog;
}

void cke_catalog_free(CkeCatalog *catalog)
{
    for (int api = 0; api < CKE_API_COUNT; api++) {
        g_hash_table_unref(catalog->sources[api].devices);
        g_hash_table_unref(catalog->sources[api].queues);
    }
    g_hash_table_unref(catalog->threads);
    g_hash_table_unref(catalog->stacks);
    g_array_unref(catalog->strings);
    g_free(catalog->name);
    g_free(catalog->environment);
    g_free(catalog);
}

void cke_catalog_define_process(CkeCatalog *catalog, const CkeWireProcess *record)
{
    if (catalog->name)
        return;
    catalog->name = g_strndup(record->name, sizeof record->name);
    catalog->environment = g_strdup((const char *)(record + 1));
    catalog->member = cke_launcher_take(catalog->environment);
}

const char *cke_catalog_process_name(const CkeCatalog *catalog)
{
    return catalog->name ? catalog->name : "";
}

uint32_t cke_catalog_process(CkeCatalog *catalog)
{
    if (catalog->process_row == CKE_NONE)
        catalog->process_row =
            cke_writer_add_process(catalog->recording->writer,
                                   &(CkeProcess){catalog->pid, catalog->name, catalog->environment,
                                                 .member = catalog->member});
    return catalog->process_row;
}

bool cke_catalog_define_string(CkeCatalog *catalog, const CkeWireString *record)
{
    /* Ids rise by one, but damage to the ring can swallow some. */
    if (record->id < catalog->strings->len || record->id - catalog->strings->len > 4096)
        return false;
    while (catalog->strings->len <= record->id) {
        bool is_gap = catalog->strings->len < record->id;
        String string = {cke_demangle(is_gap ? "" : (const char *)(record + 1)), CKE_NONE};
        g_array_append_val(catalog->strings, string);
    }
    return true;
}

static String *find_string(const CkeCatalog *catalog, uint32_t id)
{
    return &g_array_index(catalog->strings, String, id < catalog->strings->len ? id : 0);
}

const char *cke_catalog_text(const CkeCatalog *catalog, uint32_t string)
{
    return find_string(catalog, string)->text;
}

uint32_t cke_catalog_string(CkeCatalog *catalog, uint32_t string)
{
    String *found = find_string(catalog, string);
    if (found->row == CKE_NONE)
        found->row = cke_writer_add_string(catalog->recording->writer, found->text);
    return found->row;
}

bool cke_catalog_define_stack(CkeCatalog *catalog, const CkeWireStack *record)
{
    const CkeWireFrame *wire = (const CkeWireFrame *)(record + 1);
    size_t count = (record->header.size - sizeof *record) / sizeof *wire;
    if (record->id == 0 || count > CKE_WIRE_MOST_FRAMES)
        return false;
    CkeSentFrame frames[CKE_WIRE_MOST_FRAMES];
    for (size_t i = 0; i < count; i++) {
        bool is_native = wire[i].language == CKE_LANGUAGE_NATIVE;
        if (!is_native && wire[i].language != CKE_LANGUAGE_PYTHON)
            return false;
        frames[i] = (CkeSentFrame){wire[i].language, find_string(catalog, wire[i].path)->text,
                                   find_string(catalog, wire[i].name)->text,
                                   is_native ? wire[i].address : wire[i].line};
    }
    g_hash_table_insert(catalog->stacks, GUINT_TO_POINTER(record->id),
                        cke_stacks_add(catalog->recording->stacks, catalog->pid, frames, count,
                                       record->is_cut != 0));
    return true;
}

CkeSentStack *cke_catalog_sent_stack(const CkeCatalog *catalog, uint32_t id)
{
    return id ? g_hash_table_lookup(catalog->stacks, GUINT_TO_POINTER(id)) : NULL;
}

uint32_t cke_catalog_stack(CkeCatalog *catalog, uint32_t id, int64_t call)
{
    CkeSentStack *stack = cke_catalog_sent_stack(catalog, id);
    return stack ? cke_stacks_for_call(catalog->recording->stacks, stack, call) : CKE_NO_STACK;
}

void cke_catalog_define_device(CkeCatalog *catalog, const CkeWireDevice *record)
{
    CkeRecording *recording = catalog->recording;
    const char *api = api_names[record->header.api];
    const char *name = cke_catalog_text(catalog, record->name);
    g_autofree char *key =
        g_strjoin("\n", api, name, cke_catalog_text(catalog, record->identity), NULL);
    g_autofree char *identity = cke_identity_digest(key);
    CkeSharedDevice *shared = g_hash_table_lookup(recording->devices, key);
    if (!shared) {
        shared = g_new(CkeSharedDevice, 1);
        *shared = (CkeSharedDevice){g_hash_table_size(recording->devices), cke_clock_new()};
        g_hash_table_insert(recording->devices, g_steal_pointer(&key), shared);
    }
    g_hash_table_insert(catalog->sources[record->header.api].devices, GUINT_TO_POINTER(record->id),
                        shared);
    CkeDevice device = {
        .id = shared->id,
        .name = name,
        .api = api,
        .host = recording->host,
        .vendor = cke_catalog_text(catalog, record->vendor),
        .identity = identity,
        .flags = record->flags,
        .sm_count = record->sm_count,
        .compute_major = record->compute_major,
        .compute_minor = record->compute_minor,
        .warp_size = record->warp_size,
        .threads_per_sm = record->threads_per_sm,
        .blocks_per_sm = record->blocks_per_sm,
        .registers_per_sm = record->registers_per_sm,
        .shared_bytes_per_sm = record->shared_bytes_per_sm,
        .copy_engines = record->copy_engines,
    };
    cke_writer_set_device(recording->writer, &device);
}

CkeSharedDevice *cke_catalog_device(const CkeCatalog *catalog, CkeApi api, uint64_t id)
{
    return g_hash_table_lookup(catalog->sources[api].devices, GUINT_TO_POINTER(id));
}

/* NULL unless both the queue and its device are described. */
static Queue *find_queue(const CkeCatalog *catalog, CkeApi api, uint64_t id)
{
    Queue *queue = g_hash_table_lookup(catalog->sources[api].queues, &id);
    if (queue && !queue->device && queue->record.header.type == CKE_WIRE_QUEUE)
        queue->device = cke_catalog_device(catalog, api, queue->record.device);
    return queue && queue->device ? queue : NULL;
}

static void write_queue(CkeCatalog *catalog, Queue *queue)
{
    const CkeWireQueue *record = &queue->record;
    CkeQueue row = {
        .device = queue->device->id,
        .process = cke_catalog_process(catalog),
        .context = record->context,
        .name = queue->own_name ? queue->own_name : cke_catalog_text(catalog, record->name),
        .flags = record->flags,
        .priority = record->priority,
        .partition = cke_catalog_text(catalog, record->partition),
        .partition_sms = record->partition_sms,
    };
    if (queue->row == CKE_NONE)
        queue->row = cke_writer_add_queue(catalog->recording->writer, &row);
    else
        cke_writer_update_queue(catalog->recording->writer, queue->row, &row);
}

static Queue *ensure_queue(CkeCatalog *catalog, CkeApi api, uint64_t id)
{
    Queue *queue = g_hash_table_lookup(catalog->sources[api].queues, &id);
    if (!queue) {
        queue = g_new(Queue, 1);
        *queue = (Queue){.record.id = id, .row = CKE_NONE};
        g_hash_table_insert(catalog->sources[api].queues, &queue->record.id, queue);
    }
    return queue;
}

void cke_catalog_define_queue(CkeCatalog *catalog, const CkeWireQueue *record)
{
    Queue *queue = ensure_queue(catalog, record->header.api, record->id);
    queue->record = *record;
    if (queue->row != CKE_NONE)
        write_queue(catalog, queue);
}

void cke_catalog_name_queue(CkeCatalog *catalog, const CkeWireQueueName *record)
{
    Queue *queue = ensure_queue(catalog, record->header.api, record->queue);
    g_free(queue->own_name);
    queue->own_name = g_strdup((const char *)(record + 1));
    if (queue->row != CKE_NONE)
        write_queue(catalog, queue);
}

CkeClock *cke_catalog_queue_clock(const CkeCatalog *catalog, CkeApi api, uint64_t queue)
{
    Queue *found = find_queue(catalog, api, queue);
    return found ? found->device->clock : NULL;
}

uint32_t cke_catalog_queue(CkeCatalog *catalog, CkeApi api, uint64_t queue)
{
    Queue *found = find_queue(catalog, api, queue);
    if (found && found->row == CKE_NONE)
        write_queue(catalog, found);
    return found ? found->row : CKE_NONE;
}

uint32_t cke_catalog_thread(CkeCatalog *catalog, uint32_t tid)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(catalog->threads, GUINT_TO_POINTER(tid), NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t row = cke_writer_add_thread(catalog->recording->writer,
                                         &(CkeThread){cke_catalog_process(catalog), tid});
    g_hash_table_insert(catalog->threads, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(row));
    return row;
}

int64_t cke_catalog_id(CkeCatalog *catalog, CkeApi api, uint64_t number)
{
    if (number == 0)
        return CKE_NO_ID;
    Source *source = &catalog->sources[api];
    if (source->number == CKE_NONE)
        source->number = catalog->recording->source_count++;
    return cke_source_id(source->number, number);
}

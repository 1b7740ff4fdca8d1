/* The JSON of `rocprofv3 --output-format json`. Its root lists processes, and their records name
 * calls, kernels and ranges by numbers that other parts of the process explain. */
#include "schema/format.h"
#include "schema/import/decimal.h"
#include "schema/import/json.h"
#include "schema/import/rocprof.h"
#include "schema/limits.h"

#include <string.h>

#define ROOT_KEY "rocprofiler-sdk-tool"

/* A record sets those that it has, and leaves the rest CKE_UNKNOWN or NULL. */
typedef enum {
    NO_FIELD,
    ID,
    TYPE,
    OPERATION,
    START,
    END,
    THREAD,
    CORRELATION,
    AGENT,
    TARGET_AGENT,
    STREAM,
    QUEUE,
    BYTES,
    NUMBER,
    IDENTITY,
    UNITS,
    WAVE_SIZE,
    WAVES,
    REGISTERS,
    MORE_REGISTERS,
    THREADS,
    BLOCK = THREADS + 3,

    FIRST_TEXT = BLOCK + 3,
    NAME = FIRST_TEXT,
    VALUE,
    RESULT, /* a union, which may hold any 64 bits */
    FIELD_COUNT,
} Field;

typedef struct Parser Parser;

/* A key that matters. An array under it stands for each of its elements. */
typedef struct Member {
    const char *key;
    Field field;
    const struct Member *members; /* of an object, up to one without a key */
    void (*take)(Parser *parser); /* called after the value, or NULL */
} Member;

/* The calls of one API, by their numbers. */
typedef struct {
    const char *name;
    GPtrArray *operations;
} Domain;

/* What a region says in place of its domain and name. */
typedef struct {
    int64_t domain;
    int64_t operation;
} Numbers;

struct Parser {
    CkeRocprof run;
    GError *error; /* of writing a process, which names the file itself */

    const Member *open[CKE_JSON_DEPTH_LIMIT + 1]; /* NULL for what is skipped */
    bool is_array[CKE_JSON_DEPTH_LIMIT + 1];
    int depth;
    const Member *next; /* whose value comes next */
    int64_t numbers[FIRST_TEXT];
    GString *texts[FIELD_COUNT - FIRST_TEXT];

    CkeRocprofRegion region; /* while its arguments are read */
    CkeRows region_numbers;
    CkeRows domains;
    GPtrArray *operations; /* of the domain that is being read */
    GHashTable *messages;  /* by correlation id */
    GString *command;
};

static int64_t number(const Parser *parser, Field field, int64_t fallback)
{
    return parser->numbers[field] == CKE_UNKNOWN ? fallback : parser->numbers[field];
}

static uint32_t size(const Parser *parser, Field field)
{
    return cke_import_size(parser->numbers[field]);
}

static GString *text(const Parser *parser, Field field)
{
    return parser->texts[field - FIRST_TEXT];
}

static const char *kept(const Parser *parser, Field field)
{
    return cke_import_keep(parser->run.import, cke_unless_empty(text(parser, field)->str));
}

static void end_record(Parser *parser)
{
    for (Field field = 0; field < FIRST_TEXT; field++)
        parser->numbers[field] = CKE_UNKNOWN;
    for (Field field = FIRST_TEXT; field < FIELD_COUNT; field++)
        g_string_truncate(text(parser, field), 0);
}

static void take_word(Parser *parser)
{
    if (!parser->run.program)
        parser->run.program = kept(parser, VALUE);
    cke_import_append_word(parser->command, text(parser, VALUE)->str);
}

static void take_metadata(Parser *parser)
{
    parser->run.pid = number(parser, ID, 0);
    parser->run.host = kept(parser, NAME);
    parser->run.command = cke_import_keep(parser->run.import, parser->command->str);
    g_string_truncate(parser->command, 0);
    end_record(parser);
}

static void take_agent(Parser *parser)
{
    enum {
        GPU = 2
    };
    CkeRocprofAgent agent = {
        .is_gpu = parser->numbers[TYPE] == GPU,
        .number = number(parser, NUMBER, number(parser, AGENT, 0)),
        .identity = number(parser, IDENTITY, 0),
        .name = kept(parser, NAME) ? kept(parser, NAME) : kept(parser, VALUE),
        .compute_units = size(parser, UNITS),
        .wave_size = size(parser, WAVE_SIZE),
        .waves_per_unit = size(parser, WAVES),
        .shared_kibibytes = size(parser, BYTES),
    };
    cke_rocprof_add_agent(&parser->run, parser->numbers[ID], agent);
    end_record(parser);
}

static void take_operation_name(Parser *parser)
{
    g_ptr_array_add(parser->operations, (void *)kept(parser, VALUE));
}

static void take_domain(Parser *parser)
{
    CKE_ROWS_APPEND(&parser->domains, Domain) = (Domain){kept(parser, NAME), parser->operations};
    parser->operations = g_ptr_array_new();
    end_record(parser);
}

static void take_message(Parser *parser)
{
    g_hash_table_insert(parser->messages, GSIZE_TO_POINTER(parser->numbers[ID]),
                        (void *)kept(parser, VALUE));
    end_record(parser);
}

static void take_symbol(Parser *parser)
{
    CkeRocprofKernel kernel = {kept(parser, NAME) ? kept(parser, NAME) : kept(parser, VALUE),
                               size(parser, REGISTERS) + size(parser, MORE_REGISTERS)};
    cke_rocprof_add_kernel(&parser->run, parser->numbers[ID], kernel);
    end_record(parser);
}

static void add_work(Parser *parser, bool is_copy)
{
    CkeRocprofWork work = {
        .start_ns = parser->numbers[START],
        .end_ns = parser->numbers[END],
        .correlation = number(parser, CORRELATION, 0),
        .agent = parser->numbers[AGENT],
        .stream = parser->numbers[STREAM],
        .is_copy = is_copy,
        .target_agent = parser->numbers[TARGET_AGENT],
        .bytes = number(parser, BYTES, 0),
        .kernel = parser->numbers[ID],
        .hardware_queue = parser->numbers[QUEUE],
        .shared_bytes = size(parser, BYTES),
    };
    for (int side = 0; side < 3; side++) {
        work.threads[side] = size(parser, THREADS + side);
        work.block[side] = size(parser, BLOCK + side);
    }
    CKE_ROWS_APPEND(&parser->run.work, CkeRocprofWork) = work;
    end_record(parser);
}

static void take_kernel(Parser *parser)
{
    add_work(parser, false);
}

static void take_copy(Parser *parser)
{
    add_work(parser, true);
}

static void take_counters(Parser *parser)
{
    parser->run.has_counters = true;
}

static void take_argument(Parser *parser)
{
    cke_rocprof_add_argument(&parser->run, &parser->region, text(parser, NAME)->str,
                             text(parser, VALUE)->str);
}

static void take_region(Parser *parser)
{
    enum {
        NOT_READY = 600,   /* a query's answer, and no failure */
        LAST_ERROR = 2000, /* a call that returns more returns an address */
    };
    guint64 result = g_ascii_strtoull(text(parser, RESULT)->str, NULL, 10);
    parser->region.failed = result > 0 && result <= LAST_ERROR && result != NOT_READY;
    parser->region.event = (CkeHostEvent){.start_ns = parser->numbers[START],
                                          .end_ns = parser->numbers[END],
                                          .tid = number(parser, THREAD, 0),
                                          .correlation = number(parser, CORRELATION, 0)};
    CKE_ROWS_APPEND(&parser->run.regions, CkeRocprofRegion) = parser->region;
    CKE_ROWS_APPEND(&parser->region_numbers, Numbers) =
        (Numbers){parser->numbers[TYPE], parser->numbers[OPERATION]};
    parser->region = (CkeRocprofRegion){0};
    end_record(parser);
}

static bool name_region(const Parser *parser, CkeRocprofRegion *region, Numbers numbers)
{
    if (numbers.domain < 0 || numbers.domain >= parser->domains.count)
        return false;
    const Domain *domain = (const Domain *)parser->domains.items + numbers.domain;
    if (numbers.operation < 0 || numbers.operation >= domain->operations->len)
        return false;
    region->domain = domain->name;
    region->event.name = domain->operations->pdata[numbers.operation];
    region->message =
        g_hash_table_lookup(parser->messages, GSIZE_TO_POINTER(region->event.correlation));
    return true;
}

static void forget_names(Parser *parser)
{
    for (uint32_t i = 0; i < parser->domains.count; i++)
        g_ptr_array_unref(((Domain *)parser->domains.items)[i].operations);
    parser->domains.count = parser->region_numbers.count = 0;
    g_hash_table_remove_all(parser->messages);
}

static void take_process(Parser *parser)
{
    int64_t unnamed = 0;
    for (uint32_t i = 0; i < parser->region_numbers.count; i++)
        unnamed += !name_region(parser, (CkeRocprofRegion *)parser->run.regions.items + i,
                                ((const Numbers *)parser->region_numbers.items)[i]);
    cke_writer_add_loss(parser->run.import->writer, "calls whose names the profile lacks", unnamed);
    forget_names(parser);
    cke_rocprof_write(&parser->run, &parser->error);
}

#define OBJECT(...) .members = ((const Member[]){__VA_ARGS__, {0}})
#define HANDLE(key, field)                                                                         \
    {                                                                                              \
        key, OBJECT({"handle", field})                                                             \
    }
#define SIDES(key, field)                                                                          \
    {                                                                                              \
        key, OBJECT({"x", field}, {"y", (field) + 1}, {"z", (field) + 2})                          \
    }
#define TIMES                                                                                      \
    {"start_timestamp", START}, {"end_timestamp", END},                                            \
    {                                                                                              \
        "correlation_id", OBJECT({"internal", CORRELATION})                                        \
    }

static const Member metadata[] = {
    {"pid", ID},
    {"node", OBJECT({"hostname", NAME})},
    {"command", VALUE, .take = take_word},
    {0},
};

static const Member agent[] = {
    HANDLE("id", ID),
    {"type", TYPE},
    {"logical_node_type_id", NUMBER},
    {"node_id", AGENT},
    {"gpu_id", IDENTITY},
    {"product_name", NAME},
    {"name", VALUE},
    {"cu_count", UNITS},
    {"wave_front_size", WAVE_SIZE},
    {"max_waves_per_cu", WAVES},
    {"lds_size_in_kb", BYTES},
    {0},
};

static const Member strings[] = {
    {"buffer_records", OBJECT({"kind", NAME}, {"operations", VALUE, .take = take_operation_name}),
     take_domain},
    {"marker_api", OBJECT({"key", ID}, {"value", VALUE}), take_message},
    {0},
};

static const Member symbol[] = {
    {"kernel_id", ID},
    {"formatted_kernel_name", NAME},
    {"kernel_name", VALUE},
    {"arch_vgpr_count", REGISTERS},
    {"accum_vgpr_count", MORE_REGISTERS},
    {0},
};

static const Member dispatch[] = {
    TIMES,
    HANDLE("stream_id", STREAM),
    {"dispatch_info", OBJECT(HANDLE("agent_id", AGENT), HANDLE("queue_id", QUEUE),
                             {"kernel_id", ID}, {"group_segment_size", BYTES},
                             SIDES("workgroup_size", BLOCK), SIDES("grid_size", THREADS))},
    {0},
};

static const Member copy[] = {
    TIMES,
    HANDLE("stream_id", STREAM),
    HANDLE("src_agent_id", AGENT),
    HANDLE("dst_agent_id", TARGET_AGENT),
    {"bytes", BYTES},
    {0},
};

static const Member region[] = {
    TIMES,
    {"kind", TYPE},
    {"operation", OPERATION},
    {"thread_id", THREAD},
    {"args", OBJECT({"name", NAME}, {"value", VALUE}), take_argument},
    {"retval", OBJECT({"uint64_t_retval", RESULT})},
    {0},
};

static const Member records[] = {
    {"kernel_dispatch", .members = dispatch, take_kernel},
    {"memory_copy", .members = copy, take_copy},
    {"hip_api", .members = region, take_region},
    {"hsa_api", .members = region, take_region},
    {"marker_api", .members = region, take_region},
    {"rccl_api", .members = region, take_region},
    {0},
};

static const Member process[] = {
    {"metadata", .members = metadata, take_metadata},
    {"agents", .members = agent, take_agent},
    {"strings", .members = strings},
    {"kernel_symbols", .members = symbol, take_symbol},
    {"callback_records", OBJECT({"counter_collection", .take = take_counters})},
    {"buffer_records", .members = records},
    {0},
};

static const Member root = {"", OBJECT({ROOT_KEY, .members = process, take_process})};

static const Member *find_member(const Member *object, const char *key, size_t length)
{
    for (const Member *member = object ? object->members : NULL; member && member->key; member++) {
        if (strlen(member->key) == length && memcmp(member->key, key, length) == 0)
            return member;
    }
    return NULL;
}

static bool store(Parser *parser, const Member *member, const char *value, size_t length,
                  GError **error)
{
    if (member->field < FIRST_TEXT)
        return cke_decimal_parse(value, length, 0, &parser->numbers[member->field]) ||
               cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED, "no usable number for \"%s\"",
                              member->key);
    if (length > CKE_TEXT_LIMIT_BYTES)
        return cke_trace_fail(error, CKE_TRACE_ERROR_TOO_BIG, "a name of more than 1 MiB");
    g_string_append_len(g_string_truncate(text(parser, member->field), 0), value, (gssize)length);
    return true;
}

static bool on_part(void *data, CkeJsonPart part, const char *value, size_t length, GError **error)
{
    Parser *parser = data;
    const Member *outer = parser->open[parser->depth];
    const Member *member = parser->is_array[parser->depth] ? outer : parser->next;
    const Member *finished = NULL;
    if (part == CKE_JSON_KEY) {
        parser->next = find_member(outer, value, length);
    } else if (part == CKE_JSON_OBJECT || part == CKE_JSON_ARRAY) {
        parser->open[++parser->depth] = member;
        parser->is_array[parser->depth] = part == CKE_JSON_ARRAY;
    } else if (part == CKE_JSON_END) {
        finished = parser->is_array[parser->depth--] ? NULL : outer;
    } else if (part == CKE_JSON_SCALAR && member && member->field != NO_FIELD) {
        if (!store(parser, member, value, length, error))
            return false;
        finished = member;
    }
    if (finished && finished->take)
        finished->take(parser);
    return !parser->error || cke_trace_fail(error, parser->error->code, "an unusable process");
}

static bool read_results(CkeImport *import, CkeSource *source, GError **error)
{
    if (!cke_source_check_size(source, error))
        return false;
    g_autoptr(GHashTable) messages = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) command = g_string_new(NULL);
    Parser parser = {.run = cke_rocprof_begin(import),
                     .next = &root,
                     .operations = g_ptr_array_new(),
                     .messages = messages,
                     .command = command};
    for (size_t i = 0; i < G_N_ELEMENTS(parser.texts); i++)
        parser.texts[i] = g_string_new(NULL);
    end_record(&parser);
    bool read = cke_json_read(source, import->progress, on_part, &parser, error);
    if (parser.error) {
        g_clear_error(error);
        g_propagate_error(error, parser.error);
    }
    if (read && !parser.run.has_begun)
        read = cke_trace_fail(error, CKE_TRACE_ERROR_DAMAGED,
                              "%s lists no process; copy or record it again", source->path);

    forget_names(&parser);
    for (size_t i = 0; i < G_N_ELEMENTS(parser.texts); i++)
        g_string_free(parser.texts[i], TRUE);
    g_ptr_array_unref(parser.operations);
    g_free(parser.domains.items);
    g_free(parser.region_numbers.items);
    cke_rocprof_clear(&parser.run);
    return read;
}

/* The file of settings that rocprofv3 can write beside its results has the same root, but lists no
 * agents. */
static bool is_results(const CkeSource *source)
{
    return cke_source_is_json(source) && cke_source_mentions(source, "\"" ROOT_KEY "\"") &&
           cke_source_mentions(source, "\"agents\"");
}

const CkeImporter cke_importer_rocprof_json = {is_results, read_results};

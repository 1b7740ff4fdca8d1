/* The tables of an Nsight Systems export that describe the session, its devices and its streams. */
#include "schema/import/nsight.h"
#include "schema/launcher.h"
#include "schema/limits.h"

#include <string.h>

/* Only these are taken over, because people share traces. */
static const char *const scheduling_variables[] = {
    "CUDA_DEVICE_MAX_CONNECTIONS=",
    "CUDA_LAUNCH_BLOCKING=",
    "CUDA_MODULE_LOADING=",
};

static bool is_overlong(const CkeRow *row, int column)
{
    return sqlite3_value_bytes(row->values[column]) > CKE_TEXT_LIMIT_BYTES;
}

static const char *text_or_null(CkeNsight *nsight, CkeRow *row, int column)
{
    const char *text = cke_row_text(row, column);
    return *text ? cke_import_keep(nsight->import, text) : NULL;
}

/* The table of strings also has the program's output, which may be huge. So one that is too long is
 * kept as NULL, and is an error only if a row uses it. */
static void read_string(CkeNsight *nsight, CkeRow *row)
{
    g_hash_table_insert(nsight->strings, GSIZE_TO_POINTER(cke_row_any(row, 0, 0)),
                        is_overlong(row, 1) ? NULL : g_strdup(cke_row_text(row, 1)));
}

const char *cke_nsight_string(CkeNsight *nsight, CkeRow *row, int column)
{
    if (cke_row_is_null(row, column))
        return NULL;
    if (sqlite3_value_type(row->values[column]) == SQLITE_TEXT)
        return cke_row_text(row, column);
    void *text = NULL;
    void *id = GSIZE_TO_POINTER(cke_row_any(row, column, 0));
    if (g_hash_table_lookup_extended(nsight->strings, id, NULL, &text) && !text) {
        row->overlong = true;
        cke_row_reject(row, column);
    }
    return text;
}

static void read_session_start(CkeNsight *nsight, CkeRow *row)
{
    nsight->provenance.origin_ns = cke_row_any(row, 0, CKE_UNKNOWN);
}

static void add_variable(CkeNsight *nsight, const char *assignment)
{
    bool is_wanted = cke_launcher_sets(assignment);
    for (size_t i = 0; i < G_N_ELEMENTS(scheduling_variables); i++)
        is_wanted |= g_str_has_prefix(assignment, scheduling_variables[i]);
    if (!is_wanted)
        return;
    const char *value = strchr(assignment, '=') + 1;
    g_string_append_len(nsight->environment, assignment, value - assignment);
    value += *value == '"';
    g_string_append_printf(nsight->environment, "%.*s\n", (int)strcspn(value, "\"\n"), value);
}

static void read_property(CkeNsight *nsight, CkeRow *row)
{
    if (is_overlong(row, 1))
        return;
    const char *name = cke_row_text(row, 0);
    const char *value = cke_row_text(row, 1);
    if (g_str_equal(name, "Hostname"))
        nsight->provenance.host = text_or_null(nsight, row, 1);
    else if (g_str_equal(name, "EXPORT_PARAM_TIME_NORMALIZE") && g_str_equal(value, "true"))
        nsight->provenance.origin_ns = 0;
    else if (g_str_equal(name, "PROCESS_0:ENVIRONMENT_VARIABLE"))
        add_variable(nsight, value);
    else if (g_str_equal(name, "PROCESS_0:COMMAND") ||
             g_str_has_prefix(name, "PROCESS_0:ARGUMENT_"))
        cke_import_append_word(nsight->command, value);
    if (g_str_equal(name, "PROCESS_0:COMMAND"))
        nsight->program = text_or_null(nsight, row, 1);
}

static void finish_properties(CkeNsight *nsight)
{
    nsight->provenance.member = cke_launcher_take(nsight->environment->str);
    nsight->provenance.environment = cke_import_keep(nsight->import, nsight->environment->str);
    cke_import_command(nsight->import, nsight->program, nsight->command->str);
}

static void read_process(CkeNsight *nsight, CkeRow *row)
{
    cke_import_describe_process(nsight->import, cke_row_any(row, 0, 0), cke_row_text(row, 1));
}

static uint32_t sm_count(CkeRow *row, int column)
{
    return cke_row_is_null(row, column) ? 0 : cke_row_index(row, column, CKE_SM_LIMIT + 1);
}

static void read_gpu(CkeNsight *nsight, CkeRow *row)
{
    int64_t id = cke_row_any(row, 0, cke_row_any(row, 1, 0));
    CkeDevice gpu = {
        .identity = text_or_null(nsight, row, 4),
        .id = cke_row_any(row, 2, id),
        .name = text_or_null(nsight, row, 3),
        .sm_count = sm_count(row, 5),
        .compute_major = cke_nsight_size(row, 6),
        .compute_minor = cke_nsight_size(row, 7),
        .warp_size = cke_nsight_size(row, 8),
        .threads_per_sm = cke_nsight_size(row, 8) * cke_nsight_size(row, 9),
        .blocks_per_sm = cke_nsight_size(row, 10),
        .registers_per_sm = cke_nsight_size(row, 11),
        .shared_bytes_per_sm = cke_nsight_size(row, 12),
        .copy_engines = cke_nsight_size(row, 13),
    };
    cke_import_describe_device(nsight->import, CKE_UNKNOWN, &gpu);
    g_hash_table_insert(nsight->gpus, GSIZE_TO_POINTER(id), g_memdup2(&gpu, sizeof gpu));
}

/* With CUDA_VISIBLE_DEVICES, each process has its own numbers for the GPUs. */
static void read_cuda_device(CkeNsight *nsight, CkeRow *row)
{
    const CkeDevice *gpu =
        g_hash_table_lookup(nsight->gpus, GSIZE_TO_POINTER(cke_row_any(row, 0, -1)));
    if (!gpu)
        return;
    CkeDevice device = *gpu;
    device.id = cke_row_any(row, 1, device.id);
    /* A MIG instance has part of its GPU's SMs, and an identity of its own. */
    bool is_part = sm_count(row, 3) != 0 && sm_count(row, 3) != device.sm_count;
    const char *identity = is_part ? text_or_null(nsight, row, 4) : NULL;
    if (identity)
        device.identity = identity;
    if (is_part)
        device.sm_count = sm_count(row, 3);
    cke_import_describe_device(nsight->import, cke_row_any(row, 2, CKE_UNKNOWN), &device);
}

static void read_stream(CkeNsight *nsight, CkeRow *row)
{
    static const uint32_t by_flag[] = {0, CKE_QUEUE_BLOCKING, CKE_QUEUE_NON_BLOCKING,
                                       CKE_QUEUE_DEFAULT};
    uint32_t flag = cke_nsight_size(row, 2);
    uint32_t flags = flag < G_N_ELEMENTS(by_flag) ? by_flag[flag] : 0;
    if (!cke_row_is_null(row, 3))
        flags |= CKE_QUEUE_HAS_PRIORITY;
    /* Negative priorities are stored as unsigned. */
    cke_import_describe_stream(nsight->import, cke_row_any(row, 0, 0), cke_row_any(row, 1, 0),
                               flags, (int32_t)(uint32_t)cke_row_any(row, 3, 0));
}

static void read_default_stream(CkeNsight *nsight, CkeRow *row)
{
    if (!cke_row_is_null(row, 1))
        cke_import_describe_stream(nsight->import, cke_row_any(row, 0, 0), cke_row_any(row, 1, 0),
                                   CKE_QUEUE_DEFAULT, 0);
}

static void read_context(CkeNsight *nsight, CkeRow *row)
{
    read_default_stream(nsight, row);
    if (cke_row_any(row, 2, 0))
        cke_import_describe_green_context(nsight->import, cke_row_any(row, 0, 0),
                                          cke_row_any(row, 3, 0), cke_row_any(row, 4, 0),
                                          sm_count(row, 5));
}

const CkeNsightTable cke_nsight_context_tables[] = {
    {"StringIds", "!id, !value", read_string, NULL},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs", read_session_start, NULL},
    {"TARGET_INFO_SYSTEM_ENV", "name, value", read_property, NULL},
    {"META_DATA_EXPORT", "name, value", read_property, NULL},
    {"META_DATA_CAPTURE", "name, value", read_property, finish_properties},
    {"PROCESSES", "pid, name", read_process, NULL},
    {"TARGET_INFO_GPU",
     "id, deviceId, cuDevice, name, uuid, smCount, computeMajor, computeMinor, threadsPerWarp, "
     "maxWarpsPerSm, maxBlocksPerSm, maxRegistersPerSm, maxShmemPerSm, asyncEngines",
     read_gpu, NULL},
    {"TARGET_INFO_CUDA_DEVICE", "gpuId, cudaId, pid, numMultiprocessors, uuid", read_cuda_device,
     NULL},
    {"TARGET_INFO_CUDA_STREAM", "processId, streamId, flag, priority", read_stream, NULL},
    {"TARGET_INFO_CUDA_NULL_STREAM", "processId, streamId", read_default_stream, NULL},
    {"TARGET_INFO_CUDA_CONTEXT_INFO",
     "processId, nullStreamId, isGreenContext, contextId, parentContextId, numMultiprocessors",
     read_context, NULL},
    {0},
};

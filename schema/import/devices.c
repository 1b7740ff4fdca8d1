#include "schema/import/devices.h"

#include "schema/format.h"
#include "schema/limits.h"

/* Texts come from cke_import_keep(), so equal ones have one address. */
typedef struct {
    CkeDevice description;
    int64_t number; /* in its file; its id differs where another device has that number */
    int64_t pid;
    uint32_t file_number;
    const char *profiler;
} Device;

/* Each profiler has its own way to identify a device. */
static bool are_identified(const Device *first, const Device *second)
{
    return first->description.identity && second->description.identity &&
           first->profiler == second->profiler;
}

static bool is_same_device(const Device *first, const Device *second)
{
    if (first->description.api != second->description.api)
        return false;
    if (are_identified(first, second))
        return first->description.identity == second->description.identity;
    /* Every rank of a job may know its own GPU as device 0. Taking those for one device would
     * invent overlap, so numbers count only within one file or one process. */
    bool share_numbers = first->file_number == second->file_number ||
                         (first->pid == second->pid && first->pid != CKE_UNKNOWN);
    const char *first_name = first->description.name;
    const char *second_name = second->description.name;
    return share_numbers && first->number == second->number &&
           (!first_name || !second_name || first_name == second_name);
}

static int64_t free_id(const CkeImport *import, int64_t wanted)
{
    const Device *devices = import->devices.items;
    bool is_taken = wanted < 0 || wanted > INT32_MAX;
    int64_t highest = -1;
    for (uint32_t i = 0; i < import->devices.count; i++) {
        is_taken = is_taken || devices[i].description.id == wanted;
        highest = MAX(highest, devices[i].description.id);
    }
    return is_taken ? highest + 1 : wanted;
}

static uint32_t add_device(CkeImport *import, Device device)
{
    if (import->devices.count == CKE_IMPORTED_DEVICE_LIMIT) {
        if (!import->error)
            g_set_error(&import->error, CKE_TRACE_ERROR, CKE_TRACE_ERROR_TOO_BIG,
                        "%s names more than %d devices, which is beyond ckeprof's limit; import "
                        "fewer files at once",
                        import->path, CKE_IMPORTED_DEVICE_LIMIT);
        return 0;
    }
    device.description.id = free_id(import, device.number);
    if (device.description.id != device.number && device.pid != CKE_UNKNOWN)
        cke_import_notice(import,
                          "Device %" G_GINT64_FORMAT " is the one that process %" G_GINT64_FORMAT
                          " knew as %" G_GINT64_FORMAT ", a number that another device has here.",
                          device.description.id, device.pid, device.number);
    CKE_ROWS_APPEND(&import->devices, Device) = device;
    cke_writer_set_device(import->writer, &device.description);
    return (uint32_t)device.description.id;
}

static uint32_t join_device(CkeImport *import, Device *known, const Device *device)
{
    /* A flag such as "transfers were not recorded" holds for the merged device if any file has
     * it. */
    known->description.flags |= device->description.flags;
    cke_writer_set_device(import->writer, &known->description);
    return (uint32_t)known->description.id;
}

uint32_t cke_import_device(CkeImport *import, const CkeDevice *description, int64_t pid)
{
    Device device = {*description, description->id, pid, import->file_number,
                     cke_import_keep(import, import->provenance.profiler)};
    CkeDevice *kept = &device.description;
    const char **texts[] = {&kept->name, &kept->api, &kept->host, &kept->vendor};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] && **texts[i] ? cke_import_keep(import, *texts[i]) : NULL;
    kept->identity = cke_import_identity(import, kept->identity);
    if (import->privacy.anonymous)
        kept->host = NULL;

    Device *devices = import->devices.items;
    for (uint32_t i = 0; i < import->devices.count; i++) {
        if (is_same_device(&devices[i], &device))
            return join_device(import, &devices[i], &device);
    }
    return add_device(import, device);
}

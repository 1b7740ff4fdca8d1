#include "analysis/stats/comparison.h"

#include "analysis/stats/samples.h"

#include <stdlib.h>
#include <string.h>

static const CkeColumn columns[] = {
    {"name", "kernel", CKE_COLUMN_NAME, 0},
    {"before_count", "old count", CKE_COLUMN_INTEGER, 1},
    {"after_count", "new count", CKE_COLUMN_INTEGER, 1},
    {"before_median_ns", "old median", CKE_COLUMN_DURATION, 2},
    {"after_median_ns", "new median", CKE_COLUMN_DURATION, 2},
    {"before_total_ns", "old total", CKE_COLUMN_DURATION, 0},
    {"after_total_ns", "new total", CKE_COLUMN_DURATION, 0},
    {"change_ns", "change", CKE_COLUMN_DURATION, 0},
    {"change_percent", NULL, CKE_COLUMN_DECIMAL, 0},
};

enum {
    BEFORE,
    AFTER,
    SIDES,
};

typedef struct {
    const char *name;
    CkeSamples durations[SIDES];
    int64_t total_ns[SIDES];
} Kernel;

static void kernel_free(void *data)
{
    Kernel *kernel = data;
    cke_samples_clear(&kernel->durations[BEFORE]);
    cke_samples_clear(&kernel->durations[AFTER]);
    g_free(kernel);
}

static Kernel *kernel_named(GHashTable *kernels, const char *name)
{
    Kernel *kernel = g_hash_table_lookup(kernels, name);
    if (!kernel) {
        kernel = g_new0(Kernel, 1);
        kernel->name = name;
        g_hash_table_insert(kernels, (char *)name, kernel);
    }
    return kernel;
}

static void add_kernels(GHashTable *kernels, const CkeSelection *selection, int side)
{
    const CkeTrace *trace = selection->trace;
    g_autofree Kernel **by_string = g_new0(Kernel *, trace->string_count);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (trace->operations[i].kind != CKE_KIND_KERNEL || !cke_selection_has(selection, i))
            continue;
        uint32_t name = trace->shapes[trace->operations[i].shape].name;
        if (!by_string[name])
            by_string[name] = kernel_named(kernels, trace->strings[name]);
        Kernel *kernel = by_string[name];
        CkeInterval interval = cke_selection_clip(selection, i);
        int64_t duration_ns = interval.end_ns - interval.start_ns;
        cke_samples_add(&kernel->durations[side], duration_ns);
        kernel->total_ns[side] = cke_saturating_add(kernel->total_ns[side], duration_ns);
    }
}

static int64_t change_of(const Kernel *kernel)
{
    return kernel->total_ns[AFTER] - kernel->total_ns[BEFORE];
}

static int most_changed_first(const void *left, const void *right)
{
    long long one = llabs(change_of(left));
    long long other = llabs(change_of(right));
    if (one != other)
        return one > other ? -1 : 1;
    return strcmp(((const Kernel *)left)->name, ((const Kernel *)right)->name);
}

static CkeTable *compare_kernels(const CkeSelection *before, const CkeSelection *after)
{
    g_autoptr(GHashTable) kernels =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, kernel_free);
    add_kernels(kernels, before, BEFORE);
    add_kernels(kernels, after, AFTER);

    CkeTable *table = cke_table_new(columns, G_N_ELEMENTS(columns), 0);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(kernels), most_changed_first);
    for (const GList *link = sorted; link; link = link->next) {
        Kernel *kernel = link->data;
        CkeSamples *durations = kernel->durations;
        if (change_of(kernel) == 0 && durations[BEFORE].count == durations[AFTER].count)
            continue;
        CkeCell cells[G_N_ELEMENTS(columns)] = {
            cke_cell_text(kernel->name),
            cke_cell_integer((int64_t)durations[BEFORE].count),
            cke_cell_integer((int64_t)durations[AFTER].count),
            cke_samples_median(&durations[BEFORE]),
            cke_samples_median(&durations[AFTER]),
            cke_cell_integer(kernel->total_ns[BEFORE]),
            cke_cell_integer(kernel->total_ns[AFTER]),
            cke_cell_integer(change_of(kernel)),
            cke_cell_percent(change_of(kernel), kernel->total_ns[BEFORE]),
        };
        cke_table_add_row(table, cells);
    }
    return table;
}

/* A new array of the devices that ran something, by id. */
static GArray *measure_devices(const CkeSelection *selection)
{
    GArray *sides = g_array_new(false, false, sizeof(CkeComparedSide));
    for (uint32_t i = 0; i < selection->trace->device_count; i++) {
        if (cke_selection_next(selection, i, 0) == CKE_NONE)
            continue;
        CkeComparedSide side = {&selection->trace->devices[i], cke_overlap_measure(selection, i)};
        g_array_append_val(sides, side);
    }
    return sides;
}

static CkeComparedSide side_at(const GArray *sides, guint index)
{
    return index < sides->len ? g_array_index(sides, CkeComparedSide, index) : (CkeComparedSide){0};
}

static void compared_device_clear(void *data)
{
    CkeComparedDevice *device = data;
    cke_overlap_clear(&device->before.overlap);
    cke_overlap_clear(&device->after.overlap);
}

static GArray *compare_devices(const CkeSelection *before, const CkeSelection *after)
{
    g_autoptr(GArray) earlier = measure_devices(before);
    g_autoptr(GArray) later = measure_devices(after);
    bool one_each = earlier->len == 1 && later->len == 1;
    GArray *devices = g_array_new(false, false, sizeof(CkeComparedDevice));
    g_array_set_clear_func(devices, compared_device_clear);
    for (guint i = 0, j = 0; i < earlier->len || j < later->len;) {
        CkeComparedDevice pair = {side_at(earlier, i), side_at(later, j)};
        if (!one_each && pair.before.device && pair.after.device) {
            if (pair.before.device->id < pair.after.device->id)
                pair.after = (CkeComparedSide){0};
            else if (pair.before.device->id > pair.after.device->id)
                pair.before = (CkeComparedSide){0};
        }
        i += pair.before.device != NULL;
        j += pair.after.device != NULL;
        g_array_append_val(devices, pair);
    }
    return devices;
}

CkeComparison cke_comparison_make(const CkeSelection *before, const CkeSelection *after)
{
    return (CkeComparison){before->trace, after->trace, compare_devices(before, after),
                           compare_kernels(before, after)};
}

void cke_comparison_clear(CkeComparison *comparison)
{
    g_clear_pointer(&comparison->devices, g_array_unref);
    g_clear_pointer(&comparison->kernels, cke_table_free);
}

#include "analysis/stats/comparison.h"

#include "analysis/explain/baseline.h"
#include "analysis/stats/samples.h"
#include "schema/ending.h"
#include "schema/sort.h"

#include <stdlib.h>
#include <string.h>

enum {
    BEFORE,
    AFTER,
    SIDES,
};

typedef struct {
    const char *name;
    CkeSamples durations[SIDES];
    int64_t total_ns[SIDES];
    double step_count[SIDES];
    double step_ns[SIDES];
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

/* `by_string` saves looking up each operation's name. NULL for what is no selected kernel. */
static Kernel *kernel_at(GHashTable *kernels, Kernel **by_string, const CkeSelection *selection,
                         uint32_t index)
{
    const CkeTrace *trace = selection->trace;
    if (trace->operations[index].kind != CKE_KIND_KERNEL || !cke_selection_has(selection, index))
        return NULL;
    uint32_t name = trace->shapes[trace->operations[index].shape].name;
    if (!by_string[name])
        by_string[name] = kernel_named(kernels, trace->strings[name]);
    return by_string[name];
}

static void add_kernels(GHashTable *kernels, const CkeSelection *selection, int side)
{
    g_autofree Kernel **by_string = g_new0(Kernel *, selection->trace->string_count);
    for (uint32_t i = 0; i < selection->trace->operation_count; i++) {
        Kernel *kernel = kernel_at(kernels, by_string, selection, i);
        if (!kernel)
            continue;
        int64_t duration_ns = cke_length_ns(cke_selection_clip(selection, i));
        cke_samples_add(&kernel->durations[side], duration_ns);
        kernel->total_ns[side] = cke_saturating_add(kernel->total_ns[side], duration_ns);
    }
}

/* A kernel belongs to the step of its device in which it ended. */
static void add_steady_kernels(GHashTable *kernels, CkeComparedRun run, int side)
{
    const CkeTrace *trace = run.explained->trace;
    g_autofree Kernel **by_string = g_new0(Kernel *, trace->string_count);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[i];
        const CkeDeviceExplanation *device =
            &run.explanation->devices[trace->queues[operation->queue].device];
        size_t begun = cke_sort_count_below(device->steps, device->pace.count,
                                            sizeof *device->steps, operation->end_ns);
        Kernel *kernel = begun > 0 && operation->end_ns <= device->steps[begun - 1].end_ns
                             ? kernel_at(kernels, by_string, run.explained, i)
                             : NULL;
        if (!kernel)
            continue;
        kernel->step_count[side] += 1.0 / device->pace.count;
        kernel->step_ns[side] +=
            (double)(operation->end_ns - operation->start_ns) / device->pace.count;
    }
}

static int most_changed_first(const void *first, const void *second)
{
    const CkeComparedKernel *one = first;
    const CkeComparedKernel *other = second;
    if (llabs(one->step_change_ns) != llabs(other->step_change_ns))
        return llabs(one->step_change_ns) > llabs(other->step_change_ns) ? -1 : 1;
    if (llabs(one->change_ns) != llabs(other->change_ns))
        return llabs(one->change_ns) > llabs(other->change_ns) ? -1 : 1;
    return strcmp(one->name, other->name);
}

static CkeKernelTimes times_of(Kernel *kernel, int side)
{
    return (CkeKernelTimes){(int64_t)kernel->durations[side].count,
                            cke_samples_median(&kernel->durations[side]), kernel->total_ns[side],
                            kernel->step_count[side], kernel->step_ns[side]};
}

static GArray *compare_kernels(CkeComparedRun before, CkeComparedRun after, bool by_steps)
{
    g_autoptr(GHashTable) kernels =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, kernel_free);
    add_kernels(kernels, before.selection, BEFORE);
    add_kernels(kernels, after.selection, AFTER);
    if (by_steps) {
        add_steady_kernels(kernels, before, BEFORE);
        add_steady_kernels(kernels, after, AFTER);
    }

    GArray *rows = g_array_new(false, false, sizeof(CkeComparedKernel));
    g_autoptr(GList) all = g_hash_table_get_values(kernels);
    for (const GList *link = all; link; link = link->next) {
        Kernel *kernel = link->data;
        CkeComparedKernel row = {kernel->name, times_of(kernel, BEFORE), times_of(kernel, AFTER),
                                 kernel->total_ns[AFTER] - kernel->total_ns[BEFORE],
                                 cke_saturating_round(kernel->step_ns[AFTER]) -
                                     cke_saturating_round(kernel->step_ns[BEFORE])};
        if (row.change_ns != 0 || row.step_change_ns != 0 || row.before.count != row.after.count)
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, most_changed_first);
    return rows;
}

/* A new array of the devices that ran something, by id. */
static GArray *measure_devices(CkeComparedRun run)
{
    const CkeSelection *selection = run.selection;
    GArray *sides = g_array_new(false, false, sizeof(CkeComparedSide));
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        CkeComparedSide side = {&selection->trace->devices[i], cke_overlap_measure(selection, i)};
        if (run.explanation && run.explanation->devices[i].pace.source != CKE_STEPS_NONE)
            side.steady = &run.explanation->devices[i];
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

static GArray *compare_devices(CkeComparedRun before, CkeComparedRun after, bool whole_runs)
{
    g_autoptr(GArray) earlier = measure_devices(before);
    g_autoptr(GArray) later = measure_devices(after);
    bool one_each = earlier->len == 1 && later->len == 1;
    GArray *devices = g_array_new(false, false, sizeof(CkeComparedDevice));
    g_array_set_clear_func(devices, compared_device_clear);
    for (guint i = 0, j = 0; i < earlier->len || j < later->len;) {
        CkeComparedDevice pair = {side_at(earlier, i), side_at(later, j), NAN, NAN};
        if (!one_each && pair.before.device && pair.after.device) {
            if (pair.before.device->id < pair.after.device->id)
                pair.after = (CkeComparedSide){0};
            else if (pair.before.device->id > pair.after.device->id)
                pair.before = (CkeComparedSide){0};
        }
        if (whole_runs && pair.before.overlap.span_ns > 0)
            pair.speedup =
                cke_ratio((double)pair.before.overlap.span_ns, (double)pair.after.overlap.span_ns);
        if (whole_runs && pair.before.steady && pair.after.steady &&
            cke_paces_are_alike(&pair.before.steady->pace, &pair.after.steady->pace))
            pair.step_speedup = cke_ratio((double)pair.before.steady->pace.step_ns,
                                          (double)pair.after.steady->pace.step_ns);
        i += pair.before.device != NULL;
        j += pair.after.device != NULL;
        g_array_append_val(devices, pair);
    }
    return devices;
}

static bool is_whole_run(const CkeTrace *trace)
{
    return trace->ended_cleanly && !cke_trace_ending(trace).failed_early;
}

CkeComparison cke_comparison_make(CkeComparedRun before, CkeComparedRun after)
{
    CkeComparison comparison = {before.selection->trace, after.selection->trace};
    comparison.whole_runs = is_whole_run(comparison.before) && is_whole_run(comparison.after);
    comparison.devices = compare_devices(before, after, comparison.whole_runs);
    comparison.by_steps = comparison.devices->len > 0;
    for (guint i = 0; i < comparison.devices->len; i++)
        comparison.by_steps &=
            !isnan(g_array_index(comparison.devices, CkeComparedDevice, i).step_speedup);
    comparison.kernels = compare_kernels(before, after, comparison.by_steps);
    return comparison;
}

void cke_comparison_clear(CkeComparison *comparison)
{
    g_clear_pointer(&comparison->devices, g_array_unref);
    g_clear_pointer(&comparison->kernels, g_array_unref);
}

size_t cke_comparison_keep_top(CkeComparison *comparison, size_t limit)
{
    size_t count = comparison->kernels->len;
    return count - g_array_set_size(comparison->kernels, MIN(count, limit))->len;
}

#include "analysis/blocks/usage.h"

#include "schema/captures.h"
#include "schema/limits.h"
#include "schema/sort.h"

typedef struct {
    CkeSmUsage usage;
    uint32_t resident_blocks;
    uint32_t resident_kernels;
    int64_t changed_ns;
} Sm;

typedef struct {
    uint32_t recorded_blocks; /* whatever the window */
    uint32_t started_blocks;
    uint32_t occupied_sms;
    bool in_tail;
    int64_t mostly_idle_before_tail_ns;
    GHashTable *residents; /* for each SM that it has used: its blocks there now, plus 1 */
} Kernel;

typedef struct {
    int64_t time_ns;
    const CkeBlock *block;
} End;

typedef struct {
    const CkeSelection *selection;
    const CkeDevice *device;
    CkeBlockUsage *usage;
    Sm *sms; /* by number */
    uint32_t sm_numbers;
    Kernel *kernels;
    int64_t time_ns;
    uint32_t busy_sms;
    uint32_t shared_sms;
    uint32_t resident_kernels;
} Sweep;

static bool is_on_device(const Sweep *sweep, const CkeBlock *block)
{
    return block->operation - sweep->device->first_operation < sweep->device->operation_count;
}

static bool is_selected(const Sweep *sweep, const CkeBlock *block)
{
    CkeInterval window = sweep->selection->window;
    return is_on_device(sweep, block) && cke_selection_has(sweep->selection, block->operation) &&
           block->start_ns < window.end_ns &&
           (block->end_ns > window.start_ns || block->start_ns == window.start_ns);
}

static CkeInterval clip(const Sweep *sweep, const CkeBlock *block)
{
    CkeInterval window = sweep->selection->window;
    return (CkeInterval){MAX(block->start_ns, window.start_ns), MIN(block->end_ns, window.end_ns)};
}

/* Counts what the sweep will meet, and returns the ends of the blocks that have a duration. */
static GArray *survey(Sweep *sweep)
{
    const CkeTrace *trace = sweep->selection->trace;
    GArray *ends = g_array_new(false, false, sizeof(End));
    for (const CkeBlock *block = trace->blocks; block < trace->blocks + trace->block_count;
         block++) {
        uint32_t kernel = block->operation - sweep->device->first_operation;
        if (is_on_device(sweep, block))
            sweep->kernels[kernel].recorded_blocks++;
        if (!is_selected(sweep, block))
            continue;
        CkeInterval interval = clip(sweep, block);
        if (sweep->usage->blocks++ == 0)
            sweep->time_ns = interval.start_ns;
        sweep->usage->kernels[kernel].blocks++;
        sweep->usage->used_sms += sweep->sms[block->sm].usage.blocks++ == 0;
        End end = {interval.end_ns, block};
        if (interval.start_ns < interval.end_ns)
            g_array_append_val(ends, end);
    }
    cke_sort_by_start(ends->data, ends->len, sizeof(End));
    return ends;
}

static uint32_t count_sms(const Sweep *sweep)
{
    return MAX(MIN(sweep->device->sm_count, sweep->sm_numbers), sweep->usage->used_sms);
}

/* Brings the device's times, and this SM's, up to date. */
static void advance(Sweep *sweep, Sm *sm, int64_t time_ns)
{
    CkeBlockUsage *usage = sweep->usage;
    int64_t elapsed_ns = time_ns - sweep->time_ns;
    const CkeTrace *trace = sweep->selection->trace;
    if (sweep->busy_sms > 0 ||
        !cke_breaks_divide(cke_breaks_of(trace, (uint32_t)(sweep->device - trace->devices)),
                           (CkeInterval){sweep->time_ns, time_ns}))
        usage->span_ns += elapsed_ns;
    sweep->time_ns = time_ns;
    if (sweep->busy_sms > 0)
        usage->busy_ns += elapsed_ns;
    if (sweep->busy_sms > 0 && 2 * sweep->busy_sms < count_sms(sweep))
        usage->mostly_idle_ns += elapsed_ns;
    if (sweep->shared_sms > 0)
        usage->shared_ns += elapsed_ns;
    else if (sweep->resident_kernels > 1)
        usage->separate_ns += elapsed_ns;

    if (sm->resident_kernels > 0)
        sm->usage.busy_ns += time_ns - sm->changed_ns;
    if (sm->resident_kernels > 1)
        sm->usage.shared_ns += time_ns - sm->changed_ns;
    sm->changed_ns = time_ns;
}

static void follow_tail(Sweep *sweep, uint32_t index)
{
    Kernel *kernel = &sweep->kernels[index];
    CkeKernelUsage *usage = &sweep->usage->kernels[index];
    if (kernel->started_blocks < usage->blocks || 2 * kernel->occupied_sms > usage->sms)
        return;
    if (!kernel->in_tail)
        kernel->mostly_idle_before_tail_ns = sweep->usage->mostly_idle_ns;
    kernel->in_tail = true;
    usage->tail_ns = sweep->usage->mostly_idle_ns - kernel->mostly_idle_before_tail_ns;
    if (kernel->occupied_sms == 0)
        g_clear_pointer(&kernel->residents, g_hash_table_unref);
}

static void start_block(Sweep *sweep, const CkeBlock *block, int64_t time_ns)
{
    uint32_t index = block->operation - sweep->device->first_operation;
    Kernel *kernel = &sweep->kernels[index];
    Sm *sm = &sweep->sms[block->sm];
    advance(sweep, sm, time_ns);
    sm->resident_blocks++;
    sm->usage.max_resident_blocks = MAX(sm->usage.max_resident_blocks, sm->resident_blocks);
    if (kernel->started_blocks++ == 0)
        kernel->residents = g_hash_table_new(NULL, NULL);

    guint mark = GPOINTER_TO_UINT(g_hash_table_lookup(kernel->residents, sm));
    g_hash_table_insert(kernel->residents, sm, GUINT_TO_POINTER(MAX(mark, 1) + 1));
    if (mark == 0) {
        sweep->usage->kernels[index].sms++;
        sm->usage.kernels++;
    }
    if (mark <= 1) {
        sweep->resident_kernels += kernel->occupied_sms++ == 0;
        sweep->busy_sms += sm->resident_kernels == 0;
        sweep->shared_sms += sm->resident_kernels == 1;
        sm->resident_kernels++;
    }
    follow_tail(sweep, index);
}

static void end_block(Sweep *sweep, const CkeBlock *block, int64_t time_ns)
{
    uint32_t index = block->operation - sweep->device->first_operation;
    Kernel *kernel = &sweep->kernels[index];
    Sm *sm = &sweep->sms[block->sm];
    advance(sweep, sm, time_ns);
    sm->resident_blocks--;

    guint mark = GPOINTER_TO_UINT(g_hash_table_lookup(kernel->residents, sm)) - 1;
    g_hash_table_insert(kernel->residents, sm, GUINT_TO_POINTER(mark));
    if (mark == 1) {
        sm->resident_kernels--;
        sweep->shared_sms -= sm->resident_kernels == 1;
        sweep->busy_sms -= sm->resident_kernels == 0;
        sweep->resident_kernels -= --kernel->occupied_sms == 0;
    }
    follow_tail(sweep, index);
}

static void sweep_blocks(Sweep *sweep)
{
    const CkeTrace *trace = sweep->selection->trace;
    g_autoptr(GArray) ends = survey(sweep);
    const End *end = (const End *)ends->data;
    guint ended = 0;
    for (const CkeBlock *block = trace->blocks; block < trace->blocks + trace->block_count;
         block++) {
        if (!is_selected(sweep, block))
            continue;
        CkeInterval interval = clip(sweep, block);
        for (; ended < ends->len && end[ended].time_ns <= interval.start_ns; ended++)
            end_block(sweep, end[ended].block, end[ended].time_ns);
        start_block(sweep, block, interval.start_ns);
        if (interval.start_ns == interval.end_ns)
            end_block(sweep, block, interval.end_ns);
    }
    for (; ended < ends->len; ended++)
        end_block(sweep, end[ended].block, end[ended].time_ns);
}

/* SM numbers can have gaps, so the idle ones get the lowest numbers that are left. */
static void list_sms(const Sweep *sweep)
{
    uint32_t idle = count_sms(sweep) - sweep->usage->used_sms;
    for (uint32_t number = 0; number < sweep->sm_numbers; number++) {
        CkeSmUsage usage = sweep->sms[number].usage;
        if (usage.blocks == 0 && idle == 0)
            continue;
        idle -= usage.blocks == 0;
        usage.sm = number;
        g_array_append_val(sweep->usage->sms, usage);
    }
}

static void count_kernels(const Sweep *sweep, uint32_t device)
{
    const CkeTrace *trace = sweep->selection->trace;
    for (uint32_t i = 0; (i = cke_selection_next(sweep->selection, device, i)) != CKE_NONE; i++) {
        const CkeShape *shape = &trace->shapes[trace->operations[i].shape];
        if (shape->kind != CKE_KIND_KERNEL)
            continue;
        uint32_t recorded = sweep->kernels[i - sweep->device->first_operation].recorded_blocks;
        sweep->usage->kernel_count++;
        sweep->usage->whole_kernel_count += recorded > 0 && recorded >= cke_shape_blocks(shape);
    }
}

CkeBlockUsage cke_block_usage_measure(const CkeSelection *selection, uint32_t device)
{
    const CkeTrace *trace = selection->trace;
    const CkeDevice *described = &trace->devices[device];
    uint32_t sm_numbers = MIN(described->sm_count, CKE_SM_LIMIT);
    for (uint32_t i = 0; i < trace->block_count; i++)
        sm_numbers = MAX(sm_numbers, trace->blocks[i].sm + 1);

    CkeBlockUsage usage = {.sms = g_array_new(false, false, sizeof(CkeSmUsage)),
                           .kernels = g_new0(CkeKernelUsage, described->operation_count)};
    g_autofree Sm *sms = g_new0(Sm, sm_numbers);
    g_autofree Kernel *kernels = g_new0(Kernel, described->operation_count);
    Sweep sweep = {.selection = selection,
                   .device = described,
                   .usage = &usage,
                   .sms = sms,
                   .sm_numbers = sm_numbers,
                   .kernels = kernels};
    sweep_blocks(&sweep);
    count_kernels(&sweep, device);
    if (usage.blocks > 0)
        list_sms(&sweep);
    return usage;
}

void cke_block_usage_clear(CkeBlockUsage *usage)
{
    g_clear_pointer(&usage->sms, g_array_unref);
    g_clear_pointer(&usage->kernels, g_free);
}

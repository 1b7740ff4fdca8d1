#include "viewer/timeline/lanes.h"

#include "analysis/blocks/distortion.h"
#include "analysis/packing.h"
#include "report/summary.h"

#include <string.h>

enum {
    /* What a folded host section keeps: its busiest threads, and their outer ranges. */
    FOLDED_THREADS = 2,
    FOLDED_RANGE_ROWS = 2,
    MAX_HOST_ROWS = 24,
    /* Idle SMs get lanes up to this number, whatever a trace claims its device to have. */
    MAX_IDLE_SMS = 1024,
};

CkeStripSource cke_item_source(const CkeTrace *trace, CkeItemKind kind)
{
    const CkeStripSource sources[] = {
        [CKE_ITEM_OPERATION] = {trace->operations, sizeof(CkeOperation)},
        [CKE_ITEM_BLOCK] = {trace->blocks, sizeof(CkeBlock)},
        [CKE_ITEM_RANGE] = {trace->ranges, sizeof(CkeRange)},
        [CKE_ITEM_CALL] = {trace->calls, sizeof(CkeCall)},
    };
    return sources[kind];
}

/* Groups: lists of item indices, by the number of a thread, queue or SM. */
static GHashTable *groups_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static GArray *group_of(GHashTable *groups, uint32_t key)
{
    GArray *items = g_hash_table_lookup(groups, GUINT_TO_POINTER(key));
    if (!items) {
        items = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_insert(groups, GUINT_TO_POINTER(key), items);
    }
    return items;
}

static int compare_keys(const void *first, const void *second)
{
    return (first > second) - (first < second);
}

static GList *sorted_keys(GHashTable *groups)
{
    return g_list_sort(g_hash_table_get_keys(groups), compare_keys);
}

void cke_lane_free(void *data)
{
    CkeLane *lane = data;
    g_clear_pointer(&lane->residency_strip, cke_strip_free);
    g_clear_pointer(&lane->rows, g_ptr_array_unref);
    g_free(lane->label);
    g_free(lane);
}

static void section_free(void *data)
{
    CkeSection *section = data;
    for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++)
        g_ptr_array_unref(section->lanes[mode]);
    g_clear_pointer(&section->levels, cke_levels_free);
    g_free(section->residencies);
    g_free(section);
}

static CkeSection *add_section(GPtrArray *sections, uint32_t device)
{
    CkeSection *section = g_new0(CkeSection, 1);
    section->device = device;
    for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++)
        section->lanes[mode] = g_ptr_array_new_with_free_func(cke_lane_free);
    g_ptr_array_add(sections, section);
    return section;
}

static const struct {
    CkeItemKind items;
    unsigned max_rows;
} lane_contents[CKE_LANE_KIND_COUNT] = {
    [CKE_LANE_RANGES] = {CKE_ITEM_RANGE, MAX_HOST_ROWS},
    [CKE_LANE_CALLS] = {CKE_ITEM_CALL, MAX_HOST_ROWS},
    [CKE_LANE_RUNNING] = {CKE_ITEM_NONE, 1},
    [CKE_LANE_PATH] = {CKE_ITEM_NONE, 1},
    [CKE_LANE_STRETCHED] = {CKE_ITEM_OPERATION, 1},
    [CKE_LANE_QUEUE] = {CKE_ITEM_OPERATION, CKE_STRIP_MAX_ROWS},
    [CKE_LANE_PACKED] = {CKE_ITEM_OPERATION, CKE_STRIP_MAX_ROWS},
    [CKE_LANE_SM] = {CKE_ITEM_BLOCK, CKE_STRIP_MAX_ROWS},
};

/* Takes `label`. `items` may be NULL. */
static CkeLane *add_lane(GPtrArray *lanes, const CkeTrace *trace, CkeLaneKind kind,
                         uint32_t subject, char *label, const GArray *items)
{
    CkeLane *lane = g_new(CkeLane, 1);
    *lane = (CkeLane){kind, lane_contents[kind].items, subject, .label = label};
    lane->rows = cke_strip_pack(cke_item_source(trace, lane->items),
                                items ? (const uint32_t *)items->data : NULL,
                                items ? items->len : 0, lane_contents[kind].max_rows);
    lane->open_rows = MAX(lane->rows->len, 1);
    g_ptr_array_add(lanes, lane);
    return lane;
}

static int compare_ranges(const void *first, const void *second, void *ranges)
{
    return cke_packing_compare_ranges((const CkeRange *)ranges + *(const uint32_t *)first,
                                      (const CkeRange *)ranges + *(const uint32_t *)second);
}

static int compare_by_calls(const void *first, const void *second, void *calls)
{
    unsigned one = ((const GArray *)g_hash_table_lookup(calls, first))->len;
    unsigned other = ((const GArray *)g_hash_table_lookup(calls, second))->len;
    return (one < other) - (one > other);
}

static void add_thread(CkeSection *section, const CkeTrace *trace, const CkeOutline *outline,
                       uint32_t thread, GArray *ranges, const GArray *calls)
{
    GPtrArray *lanes = section->lanes[CKE_MODE_QUEUES];
    bool kept = section->subjects[CKE_MODE_QUEUES]++ < FOLDED_THREADS;
    int64_t tid = trace->threads[thread].tid;
    const CkeOutlineLane *other_ranges = cke_outline_lane(outline, CKE_OUTLINE_RANGES, thread);
    const CkeOutlineLane *other_calls = cke_outline_lane(outline, CKE_OUTLINE_CALLS, thread);
    if (ranges->len > 0 || other_ranges) {
        g_array_sort_with_data(ranges, compare_ranges, trace->ranges);
        CkeLane *lane = add_lane(lanes, trace, CKE_LANE_RANGES, thread,
                                 g_strdup_printf("ranges %" G_GINT64_FORMAT, tid), ranges);
        lane->outline = other_ranges;
        lane->folded_rows = kept ? MIN(lane->open_rows, FOLDED_RANGE_ROWS) : 0;
    }
    if (calls->len > 0 || other_calls) {
        CkeLane *lane = add_lane(lanes, trace, CKE_LANE_CALLS, thread,
                                 g_strdup_printf("thread %" G_GINT64_FORMAT, tid), calls);
        lane->outline = other_calls;
        lane->folded_rows = kept ? MIN(lane->open_rows, FOLDED_RANGE_ROWS) : 0;
    }
}

static void add_host(GPtrArray *sections, const CkeTrace *trace, const CkeOutline *outline)
{
    g_autoptr(GHashTable) calls = groups_new();
    g_autoptr(GHashTable) ranges = groups_new();
    for (uint32_t i = 0; i < trace->call_count; i++)
        g_array_append_val(group_of(calls, trace->calls[i].thread), i);
    for (uint32_t i = 0; i < trace->range_count; i++) {
        g_array_append_val(group_of(ranges, trace->ranges[i].thread), i);
        group_of(calls, trace->ranges[i].thread);
    }
    for (uint32_t i = 0; outline && i < trace->thread_count; i++) {
        if (cke_outline_lane(outline, CKE_OUTLINE_CALLS, i) ||
            cke_outline_lane(outline, CKE_OUTLINE_RANGES, i))
            group_of(calls, i);
    }
    if (g_hash_table_size(calls) == 0)
        return;

    CkeSection *section = add_section(sections, CKE_NONE);
    g_autoptr(GList) threads = g_list_sort_with_data(sorted_keys(calls), compare_by_calls, calls);
    for (const GList *link = threads; link; link = link->next) {
        uint32_t thread = GPOINTER_TO_UINT(link->data);
        add_thread(section, trace, outline, thread, group_of(ranges, thread),
                   group_of(calls, thread));
    }

    /* A small host section starts open, and folding it hides all of its lanes. */
    GPtrArray *lanes = section->lanes[CKE_MODE_QUEUES];
    bool *large = &section->starts_folded[CKE_MODE_QUEUES];
    for (unsigned i = 0; i < lanes->len; i++) {
        const CkeLane *lane = lanes->pdata[i];
        *large |= lane->folded_rows < lane->open_rows;
    }
    for (unsigned i = 0; i < lanes->len && !*large; i++)
        ((CkeLane *)lanes->pdata[i])->folded_rows = 0;
}

static int compare_queues(const void *first, const void *second, void *queues)
{
    const CkeQueue *one = (const CkeQueue *)queues + GPOINTER_TO_UINT(first);
    const CkeQueue *other = (const CkeQueue *)queues + GPOINTER_TO_UINT(second);
    if (one->process != other->process)
        return one->process < other->process ? -1 : 1;
    int by_default =
        (int)(other->flags & CKE_QUEUE_DEFAULT) - (int)(one->flags & CKE_QUEUE_DEFAULT);
    return by_default != 0 ? by_default : strverscmp(one->name, other->name);
}

static int compare_queue_lanes(const void *first, const void *second, void *queues)
{
    return compare_queues(GUINT_TO_POINTER((*(CkeLane *const *)first)->subject),
                          GUINT_TO_POINTER((*(CkeLane *const *)second)->subject), queues);
}

void cke_lanes_sort_queues(GPtrArray *lanes, const CkeTrace *trace)
{
    g_ptr_array_sort_with_data(lanes, compare_queue_lanes, trace->queues);
}

static void add_queues(CkeSection *section, const CkeTrace *trace, const CkeOutline *outline,
                       const GArray *operations)
{
    GPtrArray *lanes = section->lanes[CKE_MODE_QUEUES];
    g_autoptr(GHashTable) queues = groups_new();
    for (unsigned i = 0; i < operations->len; i++) {
        uint32_t operation = g_array_index(operations, uint32_t, i);
        g_array_append_val(group_of(queues, trace->operations[operation].queue), operation);
    }
    for (uint32_t i = 0; outline && i < trace->queue_count; i++) {
        if (trace->queues[i].device == section->device &&
            cke_outline_lane(outline, CKE_OUTLINE_QUEUE, i))
            group_of(queues, i);
    }
    section->subjects[CKE_MODE_QUEUES] = g_hash_table_size(queues);
    if (g_hash_table_size(queues) > CKE_LANES_MANY_QUEUES) {
        CkeLane *lane =
            add_lane(lanes, trace, CKE_LANE_PACKED, CKE_NONE,
                     g_strdup_printf("%u queues", g_hash_table_size(queues)), operations);
        lane->outline =
            cke_outline_lane(outline, CKE_OUTLINE_LEVELS, trace->devices[section->device].id);
        lane->folded_rows = lane->open_rows;
        lane->open_rows = 0;
        section->starts_folded[CKE_MODE_QUEUES] = true;
    }
    g_autoptr(GList) keys =
        g_list_sort_with_data(sorted_keys(queues), compare_queues, trace->queues);
    for (const GList *link = keys; link; link = link->next) {
        uint32_t queue = GPOINTER_TO_UINT(link->data);
        add_lane(lanes, trace, CKE_LANE_QUEUE, queue, cke_summary_queue_name(trace, queue),
                 group_of(queues, queue))
            ->outline = cke_outline_lane(outline, CKE_OUTLINE_QUEUE, queue);
        g_hash_table_remove(queues, link->data);
    }
}

static void add_sms(CkeSection *section, const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    const CkeDevice *device = &trace->devices[section->device];
    g_autoptr(GHashTable) sms = groups_new();
    for (uint32_t i = 0; i < trace->block_count; i++) {
        uint32_t operation = trace->blocks[i].operation;
        if (operation - device->first_operation < device->operation_count &&
            (!selection->chosen || selection->chosen[operation]))
            g_array_append_val(group_of(sms, trace->blocks[i].sm), i);
    }
    if (g_hash_table_size(sms) == 0)
        return;
    for (uint32_t sm = 0; sm < MAX_IDLE_SMS && g_hash_table_size(sms) < device->sm_count; sm++)
        group_of(sms, sm);

    section->subjects[CKE_MODE_SMS] = g_hash_table_size(sms);
    /* This is the worst case, but pages that are never written take no memory. */
    CkeResidency *unused = section->residencies =
        g_new(CkeResidency, CKE_RESIDENCIES_PER_BLOCK * trace->block_count);
    const char *unit = device->flags & CKE_DEVICE_CPU ? "core" : "SM";
    g_autoptr(GList) keys = sorted_keys(sms);
    for (const GList *link = keys; link; link = link->next) {
        uint32_t sm = GPOINTER_TO_UINT(link->data);
        const GArray *blocks = group_of(sms, sm);
        CkeLane *lane = add_lane(section->lanes[CKE_MODE_SMS], trace, CKE_LANE_SM, sm,
                                 g_strdup_printf("%s %u", unit, sm), blocks);
        uint32_t count =
            cke_residencies_find(trace, (const uint32_t *)blocks->data, blocks->len, unused);
        lane->residencies = unused;
        lane->residency_strip =
            cke_strip_new((CkeStripSource){unused, sizeof *unused}, NULL, count);
        unused += count;
        section->most_blocks = MAX(section->most_blocks, lane->rows->len);
        g_hash_table_remove(sms, link->data);
    }
}

static CkeSection *add_device(GPtrArray *sections, const CkeSelection *selection,
                              const CkeOutline *outline, uint32_t device)
{
    const CkeTrace *trace = selection->trace;
    int64_t id = trace->devices[device].id;
    g_autoptr(GArray) operations = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) stretched = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; (i = cke_selection_next(selection, device, i)) != CKE_NONE; i++) {
        g_array_append_val(operations, i);
        if (cke_distortion_is_flagged(trace, &trace->operations[i]))
            g_array_append_val(stretched, i);
    }
    if (operations->len == 0 && !(outline && cke_outline_total(outline, id)))
        return NULL;

    CkeSection *section = add_section(sections, device);
    section->levels =
        outline ? cke_levels_new_outlined(selection, device,
                                          cke_outline_lane(outline, CKE_OUTLINE_LEVELS, id))
                : cke_levels_new(selection, device);
    for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++) {
        GPtrArray *lanes = section->lanes[mode];
        add_lane(lanes, trace, CKE_LANE_RUNNING, CKE_NONE, g_strdup("running"), NULL)->folded_rows =
            1;
        if (mode == CKE_MODE_QUEUES)
            add_lane(lanes, trace, CKE_LANE_PATH, CKE_NONE, g_strdup("critical path"), NULL)
                ->folded_rows = 1;
        if (stretched->len > 0)
            add_lane(lanes, trace, CKE_LANE_STRETCHED, CKE_NONE, g_strdup("stretched"), stretched);
    }
    add_queues(section, trace, outline, operations);
    return section;
}

GPtrArray *cke_sections_new(const CkeSelection *selection, const CkeOutline *outline,
                            CkeProgress progress)
{
    CkeSelection whole = *selection;
    whole.window = CKE_ALL_TIME;
    uint32_t device_count = whole.trace->device_count;
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(section_free);
    add_host(sections, whole.trace, outline);
    for (uint32_t device = 0; device < device_count; device++) {
        if (!cke_progress_report(progress, (device + 0.25) / device_count))
            return NULL;
        CkeSection *section = add_device(sections, &whole, outline, device);
        if (!cke_progress_report(progress, (device + 0.75) / device_count))
            return NULL;
        if (section)
            add_sms(section, &whole);
    }
    return g_steal_pointer(&sections);
}

uint32_t cke_lane_row_of(const CkeLane *lane, uint32_t item)
{
    for (unsigned row = 0; row < lane->rows->len; row++)
        if (cke_strip_contains(lane->rows->pdata[row], item))
            return row;
    return CKE_NONE;
}

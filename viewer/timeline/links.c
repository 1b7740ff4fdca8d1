#include "viewer/timeline/links.h"

#include "analysis/ranges.h"
#include "analysis/stats/range_work.h"
#include "report/summary.h"
#include "schema/sort.h"

enum {
    NAME_COLUMNS = 22,
    MOST_LEADS = 8,
};

static const CkeItem no_item = {CKE_ITEM_NONE};

static CkeDocument *selected_document(const CkeScene *scene)
{
    return cke_scene_document(scene, scene->selected.document);
}

static CkeItem item_of(const CkeScene *scene, CkeItemKind kind, uint32_t index)
{
    return index == CKE_NONE ? no_item : (CkeItem){kind, scene->selected.document, index};
}

CkeItem cke_scene_call(const CkeScene *scene)
{
    return scene->selected.kind == CKE_ITEM_CALL ? scene->selected
                                                 : cke_scene_launch(scene, cke_scene_lit(scene));
}

/* A new array, outermost first. */
static GArray *ranges_around(const CkeScene *scene)
{
    const CkeTrace *trace = selected_document(scene)->trace;
    CkeItem call = cke_scene_call(scene);
    if (call.kind != CKE_ITEM_NONE)
        return cke_ranges_around(trace, trace->calls[call.index].thread,
                                 trace->calls[call.index].start_ns);
    if (scene->selected.kind != CKE_ITEM_RANGE)
        return g_array_new(false, false, sizeof(uint32_t));
    const CkeRange *own = &trace->ranges[scene->selected.index];
    GArray *ranges = cke_ranges_around(trace, own->thread, own->start_ns);
    guint outer = 0;
    while (outer < ranges->len && g_array_index(ranges, uint32_t, outer) != scene->selected.index)
        outer++;
    return g_array_set_size(ranges, outer);
}

CkeItem cke_scene_outer_range(const CkeScene *scene)
{
    g_autoptr(GArray) ranges = ranges_around(scene);
    return ranges->len
               ? item_of(scene, CKE_ITEM_RANGE, g_array_index(ranges, uint32_t, ranges->len - 1))
               : no_item;
}

CkeItem cke_scene_launched(const CkeScene *scene)
{
    if (scene->selected.kind != CKE_ITEM_RANGE)
        return cke_scene_lit(scene);
    g_auto(CkeRangeWork) work =
        cke_range_work_of(&selected_document(scene)->selection, scene->selected.index);
    return item_of(scene, CKE_ITEM_OPERATION, work.first);
}

static uint32_t other_end(const CkeDataDependency *dependency, int direction)
{
    return direction > 0 ? dependency->later : dependency->earlier;
}

typedef struct {
    int64_t distance_ns; /* between the two starts */
    const CkeDataDependency *dependency;
} Neighbour;

/* A new array of the lit operation's Neighbours on one side, the nearest first. */
static GArray *find_neighbours(const CkeScene *scene, int direction)
{
    const CkeOperation *operations = selected_document(scene)->trace->operations;
    GArray *neighbours = g_array_new(false, false, sizeof(Neighbour));
    for (guint i = 0; scene->dependencies && i < scene->dependencies->len; i++) {
        const CkeDataDependency *dependency =
            &g_array_index(scene->dependencies, CkeDataDependency, i);
        Neighbour neighbour = {operations[dependency->later].start_ns -
                                   operations[dependency->earlier].start_ns,
                               dependency};
        if (other_end(dependency, -direction) == scene->lit_operation)
            g_array_append_val(neighbours, neighbour);
    }
    cke_sort_by_start(neighbours->data, neighbours->len, sizeof(Neighbour));
    return neighbours;
}

CkeItem cke_scene_dependency(const CkeScene *scene, int direction)
{
    g_autoptr(GArray) neighbours = find_neighbours(scene, direction);
    if (neighbours->len == 0)
        return no_item;
    return item_of(scene, CKE_ITEM_OPERATION,
                   other_end(g_array_index(neighbours, Neighbour, 0).dependency, direction));
}

static void lead_clear(void *data)
{
    CkeLead *lead = data;
    g_free(lead->text);
    g_free(lead->note);
}

static void group_clear(void *data)
{
    CkeLeadGroup *group = data;
    g_array_unref(group->leads);
    g_free(group->heading);
    g_free(group->remark);
}

/* Takes `heading`. The pointer lasts until the next group is added. */
static CkeLeadGroup *add_group(GArray *groups, char *heading)
{
    CkeLeadGroup group = {heading, NULL, g_array_new(false, false, sizeof(CkeLead))};
    g_array_set_clear_func(group.leads, lead_clear);
    g_array_append_val(groups, group);
    return &g_array_index(groups, CkeLeadGroup, groups->len - 1);
}

/* Takes `note`. */
static void add_lead(CkeLeadGroup *group, const CkeScene *scene, CkeItem item, char *note)
{
    CkeLead lead = {
        item, g_strdup(cke_document_label(selected_document(scene), item.kind, item.index)), note};
    g_array_append_val(group->leads, lead);
}

static char *word_hazard(const CkeTrace *trace, const CkeDataDependency *dependency, int direction)
{
    /* What the other operation does: the earlier one, and the later one. */
    static const char *const words[][2] = {
        [CKE_READ_AFTER_WRITE] = {"wrote its input", "reads its result"},
        [CKE_WRITE_AFTER_WRITE] = {"wrote what it writes", "writes what it wrote"},
        [CKE_WRITE_AFTER_READ] = {"read what it overwrites", "overwrites its input"},
        [CKE_SHARED_BUFFER] = {"shares a buffer", "shares a buffer"},
        [CKE_UNSEEN_BUFFERS] = {"buffers not seen", "buffers not seen"},
    };
    g_autofree char *queue =
        cke_summary_queue_name(trace, trace->operations[other_end(dependency, direction)].queue);
    bool is_elsewhere =
        trace->operations[dependency->earlier].queue != trace->operations[dependency->later].queue;
    return g_strconcat(words[dependency->hazard][direction > 0], is_elsewhere ? ", " : NULL, queue,
                       NULL);
}

static void add_dependencies(GArray *groups, const CkeScene *scene, int direction)
{
    CkeLeadGroup *group = add_group(groups, g_strdup(direction > 0 ? "Needed by" : "Depends on"));
    g_autoptr(GArray) neighbours = find_neighbours(scene, direction);
    unsigned count = neighbours->len;
    for (guint i = 0; i < MIN(count, MOST_LEADS); i++) {
        const CkeDataDependency *dependency = g_array_index(neighbours, Neighbour, i).dependency;
        add_lead(group, scene, item_of(scene, CKE_ITEM_OPERATION, other_end(dependency, direction)),
                 word_hazard(selected_document(scene)->trace, dependency, direction));
    }
    if (count > MOST_LEADS)
        group->remark = g_strdup_printf("and %u more", count - MOST_LEADS);
    else if (count == 0)
        group->remark = g_strdup_printf("Nothing %s, by the buffers in their arguments.",
                                        direction > 0 ? "later" : "earlier");
}

/* The instances of a template have one label. */
static void tell_apart(GArray *leads, CkeDocument *document)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < leads->len; i++) {
        CkeItem item = g_array_index(leads, CkeLead, i).item;
        uint32_t name = cke_document_item_name(document, item.kind, item.index);
        g_ptr_array_add(names, cke_text_distinct_name(document->trace->strings[name]));
    }
    for (guint i = 0; i < leads->len; i++) {
        CkeLead *lead = &g_array_index(leads, CkeLead, i);
        const char *alike[MOST_LEADS];
        size_t count = 0;
        for (guint j = 0; j < leads->len; j++) {
            CkeItem other = g_array_index(leads, CkeLead, j).item;
            if (g_str_equal(lead->text, cke_document_label(document, other.kind, other.index)))
                alike[count++] = names->pdata[j];
        }
        if (count > 1) {
            g_free(lead->text);
            lead->text = cke_text_fit_among(names->pdata[i], alike, count, NAME_COLUMNS);
        }
    }
}

static void add_launched(GArray *groups, const CkeScene *scene)
{
    g_auto(CkeRangeWork) work =
        cke_range_work_of(&selected_document(scene)->selection, scene->selected.index);
    if (work.first == CKE_NONE) {
        add_group(groups, g_strdup("It launched nothing."));
        return;
    }
    CkeLeadGroup *group = add_group(
        groups,
        g_strdup_printf("It launched %s%s%s: %s on the device",
                        work.kernels ? cke_text_count(work.kernels, "kernel").text : "",
                        work.kernels && work.transfers ? " and " : "",
                        work.transfers ? cke_text_count(work.transfers, "transfer").text : "",
                        cke_text_duration_typeset(work.total_ns).text));
    int64_t left_ns = work.total_ns;
    for (guint i = 0; i < MIN(work.names->len, MOST_LEADS); i++) {
        const CkeNamedWork *named = &g_array_index(work.names, CkeNamedWork, i);
        add_lead(group, scene, item_of(scene, CKE_ITEM_OPERATION, named->first),
                 g_strdup_printf("%" G_GINT64_FORMAT " in %s", named->count,
                                 cke_text_duration_typeset(named->total_ns).text));
        left_ns -= MIN(named->total_ns, left_ns);
    }
    tell_apart(group->leads, selected_document(scene));
    if (work.names->len > MOST_LEADS)
        group->remark = g_strdup_printf("and %u more, in %s", work.names->len - MOST_LEADS,
                                        cke_text_duration_typeset(left_ns).text);
}

static void add_ranges(GArray *groups, const CkeScene *scene)
{
    g_autoptr(GArray) ranges = ranges_around(scene);
    CkeLeadGroup *group = ranges->len ? add_group(groups, g_strdup("Inside")) : NULL;
    for (guint i = 0; i < MIN(ranges->len, MOST_LEADS); i++) {
        uint32_t index = g_array_index(ranges, uint32_t, ranges->len - 1 - i);
        const CkeRange *range = &selected_document(scene)->trace->ranges[index];
        add_lead(group, scene, item_of(scene, CKE_ITEM_RANGE, index),
                 g_strdup(cke_text_duration_typeset(range->end_ns - range->start_ns).text));
    }
}

GArray *cke_leads_of_selection(const CkeScene *scene)
{
    GArray *groups = g_array_new(false, false, sizeof(CkeLeadGroup));
    g_array_set_clear_func(groups, group_clear);
    const CkeTrace *trace = selected_document(scene)->trace;
    if (scene->selected.kind == CKE_ITEM_RANGE) {
        add_launched(groups, scene);
    } else if (scene->selected.kind != CKE_ITEM_CALL && scene->dependencies) {
        add_dependencies(groups, scene, -1);
        add_dependencies(groups, scene, 1);
    } else if (scene->selected.kind != CKE_ITEM_CALL && trace->access_set_count > 0) {
        add_group(groups, g_strdup("Its buffers were not all seen, so it may depend on any work."));
    }
    add_ranges(groups, scene);
    return groups;
}

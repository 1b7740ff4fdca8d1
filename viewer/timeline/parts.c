#include "viewer/timeline/parts.h"

#include "viewer/timeline/layout.h"
#include "viewer/timeline/steps.h"

static CkeInterval hull(CkeInterval one, CkeInterval other)
{
    return (CkeInterval){MIN(one.start_ns, other.start_ns), MAX(one.end_ns, other.end_ns)};
}

/* Ends before it starts where the trace has nothing. */
static CkeInterval in_trace(const CkeScene *scene, unsigned document, CkeStretch stretch)
{
    return cke_intersect(cke_scene_to_trace(scene, document, stretch),
                         cke_scene_document(scene, document)->extent);
}

bool cke_scene_wants_part(const CkeScene *scene, unsigned document, CkeInterval *time)
{
    const CkeLargeTrace *large = cke_scene_document(scene, document)->large;
    if (!large)
        return false;
    if (cke_scene_awaits_step(scene)) {
        *time = cke_large_trace_part_for(large, scene->awaited.time);
        return document == scene->awaited.document;
    }
    CkeInterval needed = in_trace(scene, document, scene->view);
    CkeInterval selected = in_trace(scene, document, scene->range);
    bool has_range = cke_scene_has_range(scene) && cke_length_ns(selected) > 0;
    if (cke_length_ns(needed) == 0 || !cke_large_trace_fits(large, needed)) {
        if (!has_range)
            return false;
        needed = cke_large_trace_fits(large, selected) ? selected
                                                       : cke_large_trace_part_for(large, selected);
    } else if (has_range && cke_large_trace_fits(large, hull(needed, selected))) {
        needed = hull(needed, selected);
    }
    *time = cke_large_trace_part_for(large, needed);
    return !cke_contains(cke_scene_document(scene, document)->selection.window, needed);
}

bool cke_scene_is_partial(const CkeScene *scene)
{
    for (unsigned i = 0; i < scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(scene, i);
        if (document->large &&
            (!cke_scene_has_range(scene) ||
             !cke_contains(document->selection.window, in_trace(scene, i, scene->range))))
            return true;
    }
    return false;
}

static void carry_folds(CkeScene *scene, const CkeDocument *from, const CkeDocument *to)
{
    for (unsigned i = 0; i < from->sections->len; i++) {
        const CkeSection *before = from->sections->pdata[i];
        for (unsigned mode = 0; mode < CKE_MODE_COUNT; mode++) {
            bool is_toggled = g_hash_table_remove(scene->toggled, before->lanes[mode]);
            for (unsigned j = 0; is_toggled && j < to->sections->len; j++) {
                const CkeSection *after = to->sections->pdata[j];
                if (after->device == before->device)
                    g_hash_table_add(scene->toggled, after->lanes[mode]);
            }
        }
    }
}

/* The same item in another part, or no item. A block counts as its kernel. */
static CkeItem carry_item(CkeItem item, const CkeTrace *from, const CkeTrace *to)
{
    if (item.kind == CKE_ITEM_BLOCK)
        item = (CkeItem){CKE_ITEM_OPERATION, item.document, from->blocks[item.index].operation};
    const uint32_t counts[] = {[CKE_ITEM_OPERATION] = to->operation_count,
                               [CKE_ITEM_RANGE] = to->range_count,
                               [CKE_ITEM_CALL] = to->call_count};
    for (uint32_t i = 0; i < counts[item.kind]; i++) {
        const CkeInterval *one =
            cke_strip_source_interval(cke_item_source(from, item.kind), item.index);
        const CkeInterval *other = cke_strip_source_interval(cke_item_source(to, item.kind), i);
        if (one->start_ns != other->start_ns || one->end_ns != other->end_ns)
            continue;
        if (item.kind == CKE_ITEM_OPERATION
                ? from->operations[item.index].id == to->operations[i].id
            : item.kind == CKE_ITEM_CALL ? from->calls[item.index].thread == to->calls[i].thread
                                         : from->ranges[item.index].name == to->ranges[i].name)
            return (CkeItem){item.kind, item.document, i};
    }
    return (CkeItem){0};
}

void cke_scene_replace_part(CkeScene *scene, unsigned document, CkeDocument *part)
{
    g_autoptr(GPtrArray) before = scene->documents;
    const CkeDocument *replaced = before->pdata[document];
    scene->documents = g_ptr_array_new_with_free_func((GDestroyNotify)cke_document_free);
    for (unsigned i = 0; i < before->len; i++)
        g_ptr_array_add(scene->documents,
                        i == document ? part : cke_document_ref(before->pdata[i]));
    part->origin_ns = replaced->origin_ns;
    carry_folds(scene, replaced, part);
    if (scene->selected.document == document)
        cke_scene_select(scene, carry_item(scene->selected, replaced->trace, part->trace));
    CkeInterval selected = cke_scene_to_trace(scene, document, scene->range);
    if (cke_scene_has_range(scene) &&
        cke_length_ns(cke_intersect(selected, part->selection.window)) == 0)
        cke_scene_select_time(scene, (CkeStretch){0});
    g_clear_pointer(&scene->matches, g_ptr_array_unref);
    cke_scene_set_colouring(scene, scene->palette->colouring);
    cke_scene_note_explained(scene);
    cke_scene_set_estimate(scene, NULL);
    if (cke_scene_awaits_step(scene) && scene->awaited.document == document)
        cke_scene_reach_step(scene);
}

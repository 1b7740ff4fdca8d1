#include "viewer/window/excerpt.h"

#include "report/diff.h"
#include "viewer/timeline/steps.h"

CkeExcerpt *cke_excerpt_new(const CkeScene *scene, const char *table)
{
    CkeExcerpt *excerpt = g_new(CkeExcerpt, 1);
    *excerpt = (CkeExcerpt){g_ptr_array_ref(scene->documents),
                            g_new(CkeSelection, scene->documents->len), cke_stats_tables};
    while (excerpt->table->name && !g_str_equal(excerpt->table->name, table))
        excerpt->table++;
    for (unsigned i = 0; i < scene->documents->len; i++)
        excerpt->selections[i] = cke_scene_selection(scene, i);
    if (excerpt->table->name)
        return excerpt;
    excerpt->table = NULL;
    for (unsigned i = 0; i < G_N_ELEMENTS(excerpt->steady) && !cke_scene_has_range(scene); i++)
        excerpt->steady[i] = cke_scene_document(scene, i)->explanation;
    return excerpt;
}

void cke_excerpt_free(CkeExcerpt *excerpt)
{
    g_ptr_array_unref(excerpt->documents);
    g_free(excerpt->selections);
    g_free(excerpt);
}

static CkeComparison compare(const CkeExcerpt *excerpt)
{
    return cke_comparison_make(
        (CkeComparedRun){&excerpt->selections[0], &excerpt->selections[0], excerpt->steady[0]},
        (CkeComparedRun){&excerpt->selections[1], &excerpt->selections[1], excerpt->steady[1]});
}

CkeTable *cke_excerpt_tabulate(const CkeExcerpt *excerpt, char **remark)
{
    if (!excerpt->table) {
        g_auto(CkeComparison) comparison = compare(excerpt);
        /* Speed in a selected time would only compare what the selection cuts off. */
        if (excerpt->steady[0] && comparison.devices->len == 1)
            *remark = cke_comparison_word_speed(
                &comparison, &g_array_index(comparison.devices, CkeComparedDevice, 0));
        return cke_comparison_tabulate(&comparison);
    }
    if (excerpt->documents->len == 1)
        return excerpt->table->build(excerpt->selections);
    CkeTable *all = NULL;
    for (unsigned i = 0; i < excerpt->documents->len; i++) {
        g_autoptr(CkeTable) table = excerpt->table->build(&excerpt->selections[i]);
        cke_table_gather(&all, table, ((const CkeDocument *)excerpt->documents->pdata[i])->name);
    }
    return all;
}

static void write_comparison(const CkeExcerpt *excerpt, CkeSheetFormat format, FILE *stream)
{
    g_auto(CkeComparison) comparison = compare(excerpt);
    if (format == CKE_SHEET_JSON) {
        g_autoptr(CkeJson) json = cke_json_new(stream, true);
        cke_comparison_write_json(&comparison, NULL, json);
        return;
    }
    g_autoptr(CkeTable) table = cke_comparison_tabulate(&comparison);
    cke_table_write_csv(table, stream);
}

const char *cke_excerpt_write(const CkeExcerpt *excerpt, CkeSheetFormat format, FILE *stream)
{
    if (!excerpt->table) {
        write_comparison(excerpt, format, stream);
        return NULL;
    }
    const GPtrArray *documents = excerpt->documents;
    CkeSheetOptions options = {format, excerpt->table, .by_given = true,
                               .several = documents->len > 1};
    g_autoptr(CkeSheet) sheet = cke_sheet_new(options, stream);
    for (unsigned i = 0; i < documents->len; i++) {
        const CkeDocument *document = documents->pdata[i];
        const char *refusal = cke_sheet_add(sheet, &excerpt->selections[i], document->name);
        if (refusal)
            return refusal;
    }
    cke_sheet_finish(sheet);
    return NULL;
}

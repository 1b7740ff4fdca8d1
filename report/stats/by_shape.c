#include "report/stats/by_shape.h"

#define SHAPES_IN_TEXT 5

/* clang-format off */
#define COLUMNS(COLUMN) \
    COLUMN("device", "device", INTEGER, 0, device->id) \
    COLUMN("name", "kernel", NAME, 0, trace->strings[row->shape->name]) \
    COLUMN("grid", "grid", TEXT, 1, grid) \
    COLUMN("block", "block", TEXT, 2, block) \
    COLUMN("shared_bytes", NULL, INTEGER, 0, row->shape->shared_bytes) \
    COLUMN("total_ns", NULL, DURATION, 0, row->total_ns) \
    COLUMN("alone_count", "alone", INTEGER, 3, row->alone_count) \
    COLUMN("alone_median_ns", "time alone", DURATION, 0, row->alone_median_ns) \
    COLUMN("overlapped_count", "overlapped", INTEGER, 4, row->overlapped_count) \
    COLUMN("overlapped_median_ns", "time overlapped", DURATION, 0, row->overlapped_median_ns) \
    COLUMN("overlapped_share_ns", NULL, DURATION, 0, row->share_ns) \
    COLUMN("concurrency", "at once", DECIMAL, 5, row->concurrency) \
    COLUMN("slowdown", "slowdown", DECIMAL, 6, row->slowdown) \
    COLUMN("estimated_serial_ns", NULL, DURATION, 0, row->serial_ns) \
    COLUMN("estimated_speedup", "speedup (est.)", DECIMAL, 0, row->speedup) \
    COLUMN("global", "global size", TEXT, 1, global)
/* clang-format on */

static CkeTable *add_rows(CkeTable *table, const CkeTrace *trace, const CkeDevice *device,
                          const GArray *rows, bool only_compared)
{
    for (guint i = 0; i < rows->len; i++) {
        const CkeShapeStats *row = &g_array_index(rows, CkeShapeStats, i);
        const CkeShape *shape = row->shape;
        g_autofree char *grid = cke_text_sides(shape->grid[0], shape->grid[1], shape->grid[2], "x");
        g_autofree char *block =
            cke_text_sides(shape->block[0], shape->block[1], shape->block[2], "x");
        g_autofree char *global =
            cke_text_sides(shape->global[0], shape->global[1], shape->global[2], "x");
        if (!only_compared || !isnan(row->speedup))
            CKE_TABLE_ADD(table, COLUMNS);
    }
    return table;
}

CkeTable *cke_stats_by_shape(const CkeSelection *selection)
{
    const CkeTrace *trace = selection->trace;
    CkeTable *table = CKE_TABLE_NEW(COLUMNS, 1);
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        g_autoptr(GArray) rows = cke_shape_stats_measure(selection, i);
        add_rows(table, trace, &trace->devices[i], rows, false);
    }
    return table;
}

char *cke_payoff_describe(const CkePayoff *payoff)
{
    static const char *const answers[] = {[CKE_PAYOFF_GAINED] = "Yes",
                                          [CKE_PAYOFF_EVEN] = "No, it gained nothing",
                                          [CKE_PAYOFF_LOST] = "No, it lost time"};
    if (payoff->answer == CKE_PAYOFF_TOO_LITTLE)
        return g_strdup_printf("There was too little to matter: it saved at most %s of %s.",
                               cke_text_duration(cke_saturating_round(payoff->stake_ns)).text,
                               cke_text_duration(cke_saturating_round(payoff->total_ns)).text);
    if (payoff->answer == CKE_PAYOFF_UNKNOWN)
        return g_strdup("The trace cannot tell: no kernel ran both alone and overlapped with the "
                        "same launch shape, collectives aside. Record a run that does not overlap, "
                        "and compare the two with `ckeprof diff`.");
    return g_strdup_printf(
        "%s: %sx (estimate). %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " overlapped launches have "
        "a shape that also ran alone. They took %s of the device's time, against %s one after "
        "another, if equal shapes do equal work.",
        answers[payoff->answer], cke_text_decimal(payoff->speedup, 2).text, payoff->compared,
        payoff->overlapped, cke_text_duration(cke_saturating_round(payoff->share_ns)).text,
        cke_text_duration(cke_saturating_round(payoff->serial_ns)).text);
}

void cke_payoff_append_text(const CkeSelection *selection, GString *out, CkeTerminal terminal)
{
    const CkeTrace *trace = selection->trace;
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        g_autoptr(GArray) rows = cke_shape_stats_measure(selection, i);
        CkePayoff payoff = cke_payoff_of(rows);
        if (payoff.overlapped == 0)
            continue;
        g_autofree char *answer = cke_payoff_describe(&payoff);
        g_string_append_printf(out, "\nDid the overlap pay on device %" G_GINT64_FORMAT "?\n",
                               trace->devices[i].id);
        cke_text_append_wrapped(out, "  ", answer, terminal.columns);
        g_autoptr(CkeTable) shapes =
            add_rows(CKE_TABLE_NEW(COLUMNS, 1), trace, &trace->devices[i], rows, true);
        if (payoff.answer == CKE_PAYOFF_TOO_LITTLE || shapes->row_count == 0)
            continue;
        size_t more = cke_table_keep_top(shapes, SHAPES_IN_TEXT);
        g_string_append_c(out, '\n');
        cke_table_append_text(shapes, out, terminal);
        cke_text_append_more(out, more, "row", "under --by shape");
    }
}

void cke_payoff_write_json(const CkeSelection *selection, CkeJson *json)
{
    const CkeTrace *trace = selection->trace;
    cke_json_begin_array(json, "payoff");
    for (uint32_t i = 0; (i = cke_selection_next_device(selection, i)) != CKE_NONE; i++) {
        g_autoptr(GArray) rows = cke_shape_stats_measure(selection, i);
        CkePayoff payoff = cke_payoff_of(rows);
        if (payoff.overlapped == 0)
            continue;
        g_autoptr(CkeTable) shapes =
            add_rows(CKE_TABLE_NEW(COLUMNS, 1), trace, &trace->devices[i], rows, true);
        cke_json_begin_object(json, NULL);
        cke_json_integer(json, "device", trace->devices[i].id);
        cke_json_integer(json, "overlapped_count", payoff.overlapped);
        cke_json_integer(json, "compared_count", payoff.compared);
        cke_json_decimal(json, "estimated_speedup", payoff.speedup, 4);
        cke_table_write_json(shapes, json, "shapes");
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

#include "report/diff.h"

#include "report/explain/sentences.h"
#include "report/stats/by_group.h"
#include "report/stats/report.h"
#include "report/summary.h"

enum {
    SMALLEST_SHOWN_PARTS = 100, /* of a step, for a line of the ledger */
};

/* People see the figures of a step or those of the whole runs, and JSON has both. */
#define WHOLE(title) (comparison->by_steps ? NULL : (title))
#define STEP(title) (comparison->by_steps ? (title) : NULL)
#define STEP_COUNT(count) (comparison->by_steps ? (count) : NAN)
#define STEP_NS(ns) (comparison->by_steps ? (ns) : CKE_UNKNOWN)

/* clang-format off */
#define KERNEL_COLUMNS(COLUMN) \
    COLUMN("name", "kernel", NAME, 0, row->name) \
    COLUMN("before_count", WHOLE("old count"), INTEGER, 1, row->before.count) \
    COLUMN("after_count", WHOLE("new count"), INTEGER, 1, row->after.count) \
    COLUMN("before_step_count", STEP("old count"), DECIMAL, 1, STEP_COUNT(row->before.step_count)) \
    COLUMN("after_step_count", STEP("new count"), DECIMAL, 1, STEP_COUNT(row->after.step_count)) \
    COLUMN("before_median_ns", "old median", DURATION, 2, row->before.median_ns) \
    COLUMN("after_median_ns", "new median", DURATION, 2, row->after.median_ns) \
    COLUMN("before_total_ns", WHOLE("old total"), DURATION, 0, row->before.total_ns) \
    COLUMN("after_total_ns", WHOLE("new total"), DURATION, 0, row->after.total_ns) \
    COLUMN("change_ns", WHOLE("change"), DURATION, 0, row->change_ns) \
    COLUMN("change_percent", NULL, DECIMAL, 0, cke_percent(row->change_ns, row->before.total_ns)) \
    COLUMN("before_step_ns", STEP("old a step"), DURATION, 0, \
           STEP_NS(cke_saturating_round(row->before.step_ns))) \
    COLUMN("after_step_ns", STEP("new a step"), DURATION, 0, \
           STEP_NS(cke_saturating_round(row->after.step_ns))) \
    COLUMN("step_change_ns", STEP("change"), DURATION, 0, STEP_NS(row->step_change_ns))
/* clang-format on */

CkeTable *cke_comparison_tabulate(const CkeComparison *comparison)
{
    CkeTable *table = CKE_TABLE_NEW(KERNEL_COLUMNS, 0);
    for (guint i = 0; i < comparison->kernels->len; i++) {
        const CkeComparedKernel *row = &g_array_index(comparison->kernels, CkeComparedKernel, i);
        CKE_TABLE_ADD(table, KERNEL_COLUMNS);
    }
    return table;
}

/* Columns of the device table. */
static const struct {
    const char *key;
    const char *label;
} figures[] = {
    {"span_ns", "Span"},
    {"overlap_percent", "Overlap"},
    {"max_concurrent_kernels", "Most kernels at once"},
    {"idle_percent", "Idle"},
    {"kernel_busy_ns", "Kernels running"},
    {"kernel_sum_ns", "Durations added up"},
    {"transfer_hidden_percent", "Transfers hidden"},
    {"comm_hidden_percent", "Communication hidden"},
    {"kernels", "Kernels"},
    {"transfers", "Transfers"},
    {"queues", "Queues"},
};

/* A device table with a row for before and one for after. */
static CkeTable *tabulate(const CkeComparedDevice *device)
{
    CkeTable *table = cke_stats_device_table_new();
    const CkeComparedSide *sides[] = {&device->before, &device->after};
    g_autofree CkeCell *unknown = g_new0(CkeCell, table->column_count);
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        if (sides[i]->device)
            cke_stats_device_table_add(table, sides[i]->device, &sides[i]->overlap);
        else
            cke_table_add_row(table, unknown);
    }
    return table;
}

static CkeCell change_in(const CkeTable *table, size_t column)
{
    CkeCell before = cke_table_row(table, 0)[column];
    CkeCell after = cke_table_row(table, 1)[column];
    if (!before.known || !after.known)
        return (CkeCell){0};
    if (table->columns[column].type == CKE_COLUMN_PERCENT)
        return cke_cell_decimal(after.decimal - before.decimal);
    return cke_cell_integer(after.integer - before.integer);
}

static char *change_text(const CkeTable *table, size_t column)
{
    CkeCell change = change_in(table, column);
    CkeColumnType type = table->columns[column].type;
    if (!change.known)
        return g_strdup("");
    if (type == CKE_COLUMN_PERCENT ? change.decimal == 0 : change.integer == 0)
        return g_strdup("  same");
    if (type == CKE_COLUMN_PERCENT && fabs(change.decimal) < 0.1)
        return g_strdup("  about the same");
    if (type == CKE_COLUMN_PERCENT)
        return g_strdup_printf("  %s%s points", change.decimal > 0 ? "+" : "",
                               cke_text_decimal(change.decimal, 1).text);
    if (type == CKE_COLUMN_DURATION)
        return g_strdup_printf("  %s%s", change.integer > 0 ? "+" : "",
                               cke_text_duration(change.integer).text);
    return g_strdup_printf("  %+" G_GINT64_FORMAT, change.integer);
}

static char *device_name(const CkeDevice *device)
{
    return g_strdup_printf("device %" G_GINT64_FORMAT " (%s)", device->id,
                           *device->name ? device->name : "unnamed");
}

char *cke_comparison_word_speed(const CkeComparison *comparison, const CkeComparedDevice *device)
{
    bool by_step = !isnan(device->step_speedup);
    double speedup = by_step ? device->step_speedup : device->speedup;
    if (isnan(speedup) && device->before.device && device->after.device && !comparison->whole_runs)
        return g_strdup("speed is not compared, because a run failed or was cut short");
    if (isnan(speedup))
        return NULL;
    GString *out = g_string_new(by_step ? "a step is " : "");
    CkeLabel factor = cke_text_decimal(speedup > 1 ? speedup : 1 / speedup, 2);
    if (g_str_equal(factor.text, "1.00"))
        g_string_append(out, "as fast as before");
    else
        g_string_append_printf(out, "%sx %s", factor.text, speedup > 1 ? "faster" : "slower");
    if (!by_step && (device->before.steady || device->after.steady))
        g_string_append(out, " over the whole run, as the two runs' steps are not alike");
    if (comparison->before->lost > 0 || comparison->after->lost > 0)
        g_string_append(out, ", but records were lost");
    return g_string_free(out, false);
}

static void append_heading(const CkeComparison *comparison, const CkeComparedDevice *device,
                           GString *out, CkeTerminal terminal)
{
    g_autofree char *before = device->before.device ? device_name(device->before.device) : NULL;
    g_autofree char *after = device->after.device ? device_name(device->after.device) : NULL;
    g_autoptr(GString) heading = g_string_new(before ? before : after);
    if (!before || !after)
        g_string_append_printf(heading, ": not used %s", before ? "after" : "before");
    else if (!g_str_equal(before, after))
        g_string_append_printf(heading, ", then %s", after);
    heading->str[0] = g_ascii_toupper(heading->str[0]);
    g_autofree char *speed = cke_comparison_word_speed(comparison, device);
    if (speed)
        g_string_append_printf(heading, ": %s", speed);
    g_string_append_c(out, '\n');
    cke_text_append_wrapped(out, "", heading->str, terminal.columns);
}

static int64_t line_ns(const CkeDeviceExplanation *steady, CkeLine line)
{
    const CkeLedgerLine *found = steady->ledger;
    while (found->line != line)
        found++;
    return found->ns;
}

static void append_times(GString *out, const char *indent, const char *label, int64_t before_ns,
                         int64_t after_ns)
{
    g_autofree char *lead = g_strconcat(indent, label, NULL);
    g_string_append_printf(
        out, "  %-20s %10s %10s  %s%s\n", lead, cke_text_duration(before_ns).text,
        cke_text_duration(after_ns).text, after_ns > before_ns ? "+" : "",
        after_ns == before_ns ? "same" : cke_text_duration(after_ns - before_ns).text);
}

/* The lines come in the order of their sizes before the change. */
static void append_steps(const CkeDeviceExplanation *before, const CkeDeviceExplanation *after,
                         GString *out)
{
    append_times(out, "", "Steady step", before->pace.step_ns, after->pace.step_ns);
    for (const CkeLedgerLine *line = before->ledger; line < before->ledger + CKE_LINE_COUNT;
         line++) {
        int64_t after_ns = line_ns(after, line->line);
        if (line->ns > before->pace.step_ns / SMALLEST_SHOWN_PARTS ||
            after_ns > after->pace.step_ns / SMALLEST_SHOWN_PARTS)
            append_times(out, "  ", cke_cause_name(line->line), line->ns, after_ns);
    }
    g_string_append_printf(out, "  %-20s %10u %10u\n\n  The whole run:\n", "Steady steps",
                           before->pace.count, after->pace.count);
}

static void append_device(const CkeComparison *comparison, const CkeComparedDevice *device,
                          GString *out, CkeTerminal terminal)
{
    append_heading(comparison, device, out, terminal);
    g_string_append_printf(out, "  %-20s %10s %10s  change\n", "", "before", "after");
    if (!isnan(device->step_speedup))
        append_steps(device->before.steady, device->after.steady, out);
    g_autoptr(CkeTable) table = tabulate(device);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        size_t column = cke_table_column(table, figures[i].key);
        if (!cke_table_row(table, 0)[column].known && !cke_table_row(table, 1)[column].known)
            continue;
        g_autofree char *before = cke_table_cell_text(table, 0, column);
        g_autofree char *after = cke_table_cell_text(table, 1, column);
        g_autofree char *change = change_text(table, column);
        g_string_append_printf(out, "  %-20s %10s %10s%s\n", figures[i].label, before, after,
                               change);
    }
}

static void append_trace(const CkeTrace *trace, const CkeSample *sample, const char *lead,
                         GString *out, CkeTerminal terminal)
{
    cke_text_append_wrapped(out, lead, trace->path, 0);
    g_autofree char *ending = cke_summary_ending(trace);
    if (ending)
        cke_text_append_wrapped(out, "        ", ending, terminal.columns);
    g_autofree char *part = sample ? cke_sample_describe(sample) : NULL;
    if (part)
        cke_text_append_paragraph(out, terminal, "        ", "Its steps are from %s", part);
}

void cke_comparison_append_text(const CkeComparison *comparison, const CkeSample *samples,
                                GString *out, CkeTerminal terminal)
{
    append_trace(comparison->before, samples, "Before: ", out, terminal);
    append_trace(comparison->after, samples ? samples + 1 : NULL, "After:  ", out, terminal);
    for (guint i = 0; i < comparison->devices->len; i++)
        append_device(comparison, &g_array_index(comparison->devices, CkeComparedDevice, i), out,
                      terminal);
    if (comparison->kernels->len == 0) {
        g_string_append(out, "\nNo kernel's count or total time changed.\n");
        return;
    }
    g_string_append_printf(out, "\nThe kernels whose %s changed most:\n",
                           comparison->by_steps ? "time in a step" : "total time");
    g_autoptr(CkeTable) kernels = cke_comparison_tabulate(comparison);
    cke_table_append_text(kernels, out, terminal);
}

static void write_side(const CkeComparedSide *side, CkeJson *json, const char *key)
{
    if (!side->device) {
        cke_json_null(json, key);
        return;
    }
    cke_json_begin_object(json, key);
    cke_report_write_device(side->device, &side->overlap, json);
    cke_json_end_object(json);
}

static void write_steady(const CkeDeviceExplanation *steady, CkeJson *json, const char *key)
{
    cke_json_begin_object(json, key);
    cke_json_integer(json, "count", steady->pace.count);
    cke_json_integer(json, "step_ns", steady->pace.step_ns);
    cke_json_integer(json, "median_ns", steady->pace.median_ns);
    cke_json_begin_object(json, "ledger_ns");
    for (uint32_t i = 0; i < steady->line_count; i++)
        cke_json_integer(json, cke_cause_name(steady->ledger[i].line), steady->ledger[i].ns);
    cke_json_end_object(json);
    cke_json_end_object(json);
}

static void write_steps(const CkeComparedDevice *device, CkeJson *json)
{
    if (isnan(device->step_speedup)) {
        cke_json_null(json, "steps");
        return;
    }
    cke_json_begin_object(json, "steps");
    cke_json_decimal(json, "speedup", device->step_speedup, 4);
    write_steady(device->before.steady, json, "before");
    write_steady(device->after.steady, json, "after");
    cke_json_end_object(json);
}

static void write_device(const CkeComparedDevice *device, CkeJson *json)
{
    const CkeDevice *either = device->before.device ? device->before.device : device->after.device;
    cke_json_begin_object(json, NULL);
    cke_json_integer(json, "id", either->id);
    cke_json_decimal(json, "speedup", device->speedup, 4);
    write_steps(device, json);
    write_side(&device->before, json, "before");
    write_side(&device->after, json, "after");

    g_autoptr(CkeTable) table = tabulate(device);
    CkeColumn columns[G_N_ELEMENTS(figures)];
    CkeCell cells[G_N_ELEMENTS(figures)];
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        size_t column = cke_table_column(table, figures[i].key);
        columns[i] = table->columns[column];
        cells[i] = change_in(table, column);
    }
    g_autoptr(CkeTable) changes = cke_table_new(columns, G_N_ELEMENTS(columns), 0);
    cke_table_add_row(changes, cells);
    cke_json_begin_object(json, "change");
    cke_table_write_members(changes, 0, json);
    cke_json_end_object(json);
    cke_json_end_object(json);
}

static void write_trace(const CkeTrace *trace, const CkeSample *sample, CkeJson *json,
                        const char *key)
{
    cke_json_begin_object(json, key);
    cke_report_write_trace(trace, json);
    cke_sample_write(sample, json);
    cke_json_end_object(json);
}

void cke_comparison_write_json(const CkeComparison *comparison, const CkeSample *samples,
                               CkeJson *json)
{
    cke_json_begin_object(json, NULL);
    cke_json_integer(json, "format", CKE_JSON_FORMAT);
    write_trace(comparison->before, samples, json, "before");
    write_trace(comparison->after, samples ? samples + 1 : NULL, json, "after");
    cke_json_begin_array(json, "devices");
    for (guint i = 0; i < comparison->devices->len; i++)
        write_device(&g_array_index(comparison->devices, CkeComparedDevice, i), json);
    cke_json_end_array(json);
    g_autoptr(CkeTable) kernels = cke_comparison_tabulate(comparison);
    cke_table_write_json(kernels, json, "kernels");
    cke_json_end_object(json);
}

#include "viewer/window/ledger.h"

#include "analysis/explain/baseline.h"
#include "report/explain/sentences.h"
#include "report/stats/by_shape.h"
#include "viewer/timeline/gaps.h"
#include "viewer/timeline/steps.h"
#include "viewer/window/scope.h"
#include "viewer/window/widgets.h"

#include <math.h>

enum {
    BAR_HEIGHT = 20,
    NARROWEST_BAR = 120,
    LABEL_PADDING = 5,
    NAME_COLUMNS = 28,
    MOST_BARS = 2,
};

/* The factor is of the overlapped kernels alone. Beside a step's bar it would be read as the
 * step's, so where they have less than this share of the time, only the tooltip has it. */
static const double least_stake = 0.01;

typedef struct {
    CkeLedgerLine lines[CKE_LINE_COUNT]; /* running work first, then waits, the largest first */
    int64_t all_ns;
    int64_t scale_ns; /* the whole width, which is the same for before and after */
} Bar;

static bool is_work(CkeLine line)
{
    return line >= CKE_LINE_KERNELS && line <= CKE_LINE_HANDOVER;
}

static int compare_lines(const void *first, const void *second)
{
    const CkeLedgerLine *one = first;
    const CkeLedgerLine *other = second;
    if (is_work(one->line) || is_work(other->line))
        return is_work(one->line) == is_work(other->line)
                   ? one->line - other->line
                   : is_work(other->line) - is_work(one->line);
    return one->ns != other->ns ? (one->ns < other->ns ? 1 : -1) : one->line - other->line;
}

static double width_of(const Bar *bar, GtkWidget *widget, int64_t ns)
{
    return gtk_widget_get_allocated_width(widget) * (double)ns / (double)MAX(bar->scale_ns, 1);
}

static void set_colour(cairo_t *cairo, CkeColour colour)
{
    cairo_set_source_rgb(cairo, (colour >> 16) / 255.0, (colour >> 8 & 0xff) / 255.0,
                         (colour & 0xff) / 255.0);
}

/* With its time if that fits, or else its name alone. */
static void draw_label(GtkWidget *widget, cairo_t *cairo, CkeLedgerLine line, double left,
                       double width)
{
    g_autofree char *whole = g_strdup_printf("%s %s", cke_cause_title(line.line),
                                             cke_text_duration_typeset(line.ns).text);
    const char *texts[] = {whole, cke_cause_title(line.line), cke_cause_name(line.line)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, texts[i]);
        PangoRectangle size;
        pango_layout_get_pixel_extents(layout, NULL, &size);
        if (size.width + LABEL_PADDING + 2 > width)
            continue;
        cairo_move_to(cairo, left + LABEL_PADDING, floor((BAR_HEIGHT - size.height) / 2.0));
        pango_cairo_show_layout(cairo, layout);
        return;
    }
}

static gboolean on_draw(GtkWidget *widget, cairo_t *cairo, const Bar *bar)
{
    CkeTheme theme = cke_widget_theme(widget);
    double x = 0;
    for (const CkeLedgerLine *line = bar->lines; line < bar->lines + CKE_LINE_COUNT; line++) {
        double left = round(x);
        x += width_of(bar, widget, line->ns);
        double width = round(x) - left;
        CkeColour colour = cke_theme_line(&theme, line->line);
        set_colour(cairo, colour);
        cairo_rectangle(cairo, left, 0, width - (width > 3), BAR_HEIGHT);
        cairo_fill(cairo);
        set_colour(cairo, cke_colour_ink(colour));
        if (width > 2 * LABEL_PADDING)
            draw_label(widget, cairo, *line, left, width);
    }
    return GDK_EVENT_STOP;
}

/* Every line, since the small ones have no room for their names. */
static void set_tooltip(GtkWidget *widget, const Bar *bar)
{
    CkeTheme theme = cke_widget_theme(widget);
    g_autoptr(GString) markup = g_string_new("<b>The critical path</b>");
    for (const CkeLedgerLine *line = bar->lines; line < bar->lines + CKE_LINE_COUNT; line++) {
        g_autofree char *row = g_markup_printf_escaped(
            "\n<span color='#%06x'>■</span> %s: %s, %s", cke_theme_line(&theme, line->line),
            cke_cause_title(line->line), cke_text_duration_typeset(line->ns).text,
            cke_text_percent(line->ns, bar->all_ns).text);
        g_string_append(markup, line->ns > 0 ? row : "");
    }
    gtk_widget_set_tooltip_markup(widget, markup->str);
}

/* The mean step or, for a selected time, what the lane of the critical path shows in it. */
static Bar bar_of(const CkeWindow *window, unsigned document, const CkeDeviceExplanation *device)
{
    Bar bar = {.all_ns = device->pace.step_ns};
    memcpy(bar.lines, device->ledger, sizeof bar.lines);
    if (window->scope->name) {
        int64_t lines_ns[CKE_LINE_COUNT];
        cke_path_sum(device->moments, window->scope->parts[document].selection.window, lines_ns);
        bar.all_ns = 0;
        for (int line = 0; line < CKE_LINE_COUNT; line++) {
            bar.lines[line] = (CkeLedgerLine){(CkeLine)line, lines_ns[line]};
            bar.all_ns += lines_ns[line];
        }
    }
    qsort(bar.lines, CKE_LINE_COUNT, sizeof *bar.lines, compare_lines);
    return bar;
}

/* A run with fewer steps than the other stays at its last. */
static uint32_t step_of(const CkeWindow *window, unsigned document)
{
    const CkeScene *scene = window->scene;
    uint32_t step = window->scope->step;
    return step != CKE_NONE && document < cke_scene_step_strips(scene)
               ? MIN(step, cke_scene_steps(scene, document)->pace.count - 1)
               : step;
}

/* Two runs whose loops were cut differently, so that their steps' lengths cannot be compared. */
static bool are_steps_unlike(const CkeScene *scene)
{
    return cke_scene_step_strips(scene) == 2 &&
           !cke_paces_are_alike(&cke_scene_steps(scene, 0)->pace, &cke_scene_steps(scene, 1)->pace);
}

static char *word_lead(const CkeWindow *window, const CkeScopePart *part,
                       const CkeDeviceExplanation *device, uint32_t step, int64_t ns)
{
    const CkeScope *scope = window->scope;
    const CkeTrace *trace = part->selection.trace;
    const char *what = device->pace.source != CKE_STEPS_NONE ? "A step"
                       : part->document->large               ? "The sample"
                       : part->selection.chosen || !cke_is_all_time(part->selection.window)
                           ? "Selected work"
                           : "All GPU work";
    g_autofree char *name = cke_text_fit(scope->name ? scope->name : what, NAME_COLUMNS);
    GString *out = g_string_new(name);
    if (step != CKE_NONE)
        g_string_printf(out, "%s %u", part->document->large ? "Sample's step" : "Step", step + 1);
    if (scope->documents->len > 1) {
        g_autofree char *file = cke_text_fit_ends(part->document->name, NAME_COLUMNS);
        g_string_append_printf(out, " of %s", file);
    }
    if (trace->device_count > 1)
        g_string_append_printf(out, " on device %" G_GINT64_FORMAT,
                               trace->devices[device->device].id);
    g_string_append_printf(out, ": %s", cke_text_duration_typeset(ns).text);
    if (are_steps_unlike(window->scene) && (!scope->name || step != CKE_NONE))
        g_string_append_printf(
            out, " for %s",
            cke_text_count(llround((double)device->pace.operations / device->pace.count),
                           "operation")
                .text);
    return g_string_free(out, false);
}

static GtkWidget *figures_new(const CkeScopeDevice *device)
{
    static const char *const answers[] = {[CKE_PAYOFF_UNKNOWN] = "overlap's gain unknown",
                                          [CKE_PAYOFF_GAINED] = "overlap paid",
                                          [CKE_PAYOFF_EVEN] = "overlap gained nothing",
                                          [CKE_PAYOFF_LOST] = "overlap lost time"};
    const CkeOverlap *overlap = &device->overlap;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Busy %s", cke_text_percent(overlap->busy_ns, device->length_ns).text);
    if (overlap->comm_busy_ns > 0)
        g_string_append_printf(
            text, " · communication %s hidden",
            cke_text_percent(overlap->comm_hidden_ns, overlap->comm_busy_ns).text);
    CkePayoffAnswer answer = device->payoff.answer;
    bool matters = answer != CKE_PAYOFF_TOO_LITTLE &&
                   device->payoff.stake_ns >= least_stake * device->payoff.total_ns;
    if (matters && device->payoff.overlapped > 0)
        g_string_append_printf(text, " · %s", answers[answer]);
    if (matters && answer > CKE_PAYOFF_UNKNOWN)
        g_string_append_printf(text, ": %s× (est.)",
                               cke_text_decimal(device->payoff.speedup, 2).text);

    GtkWidget *label = cke_line_add(NULL, text->str, NULL);
    g_autofree char *payoff =
        device->payoff.overlapped ? cke_payoff_describe(&device->payoff) : NULL;
    g_autofree char *tooltip =
        g_strconcat("Busy is the time in which the device ran anything. Communication is hidden "
                    "while another kernel runs too.",
                    payoff ? "\n\nDid the overlap pay? " : NULL, payoff, NULL);
    gtk_widget_set_tooltip_text(label, tooltip);
    return label;
}

static void add_row(CkeWindow *window, int row, unsigned document,
                    const CkeDeviceExplanation *device, Bar bar)
{
    GtkGrid *grid = cke_window_get(window, "ledgers");
    const CkeScopePart *part = &window->scope->parts[document];
    g_autofree char *lead = word_lead(window, part, device, step_of(window, document), bar.all_ns);
    GtkWidget *area =
        g_object_new(GTK_TYPE_DRAWING_AREA, "hexpand", TRUE, "height-request", BAR_HEIGHT,
                     "width-request", NARROWEST_BAR, "visible", TRUE, NULL);
    Bar *kept = g_memdup2(&bar, sizeof bar);
    g_object_set_data_full(G_OBJECT(area), "bar", kept, g_free);
    g_signal_connect(area, "draw", G_CALLBACK(on_draw), kept);
    bool is_known = !cke_selection_is_unrecorded(&part->selection);
    gtk_grid_attach(grid, cke_line_add(NULL, is_known ? lead : cke_unrecorded_remark, "strong"), 0,
                    row, 1, 1);
    gtk_grid_attach(grid, area, 1, row, 1, 1);
    if (is_known)
        gtk_grid_attach(grid, figures_new(&part->devices[device->device]), 2, row, 1, 1);
    set_tooltip(area, &bar);
}

/* That of the selected operation or gap, or else the leading one. */
static const CkeDeviceExplanation *device_of(const CkeScene *scene, unsigned index)
{
    const CkeDocument *document = cke_scene_document(scene, index);
    CkeGap gap;
    CkeItem lit = scene->selected.kind == CKE_ITEM_NONE && cke_gap_selected(scene, &gap)
                      ? gap.next
                      : cke_scene_lit(scene);
    const CkeDeviceExplanation *device = NULL;
    if (lit.kind != CKE_ITEM_NONE && lit.document == index)
        device =
            &document->explanation->devices
                 [document->trace->queues[document->trace->operations[lit.index].queue].device];
    return device && device->moments ? device : cke_scene_leading_device(scene, index);
}

static void refresh(CkeWindow *window)
{
    const CkeScene *scene = window->scene;
    GtkWidget *grid = cke_window_get(window, "ledgers");
    cke_container_clear(grid);
    unsigned count = scene->documents->len <= MOST_BARS ? scene->documents->len : 1;
    unsigned first = scene->documents->len <= MOST_BARS ? 0 : scene->selected.document;
    const CkeDeviceExplanation *devices[MOST_BARS] = {NULL};
    Bar bars[MOST_BARS];
    int64_t scale_ns = 0;
    for (unsigned i = 0; window->scope && i < count; i++) {
        devices[i] = device_of(scene, first + i);
        bars[i] = devices[i] ? bar_of(window, first + i, devices[i]) : (Bar){0};
        scale_ns = MAX(scale_ns, bars[i].all_ns);
    }
    for (unsigned i = 0; i < count; i++) {
        bars[i].scale_ns = scale_ns;
        if (devices[i])
            add_row(window, (int)i, first + i, devices[i], bars[i]);
    }
    /* It keeps its room while the traces are being explained, so that the lanes do not jump. */
    bool has_work = cke_scene_document(scene, first)->trace->operation_count > 0;
    gtk_widget_set_visible(grid, window->scope ? devices[0] || devices[1] : has_work);
}

void cke_ledger_bars_write(const CkeWindow *window, CkeJson *json)
{
    cke_json_begin_array(json, "ledgers");
    for (int row = 0; row < MOST_BARS; row++) {
        GtkWidget *area = gtk_grid_get_child_at(cke_window_get(window, "ledgers"), 1, row);
        const Bar *bar = area ? g_object_get_data(G_OBJECT(area), "bar") : NULL;
        if (!bar)
            continue;
        cke_json_begin_object(json, NULL);
        for (const CkeLedgerLine *line = bar->lines; line < bar->lines + CKE_LINE_COUNT; line++)
            if (line->ns > 0)
                cke_json_integer(json, cke_cause_name(line->line), line->ns);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

void cke_ledger_bars_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_SCOPE | CKE_CHANGED_ITEM, refresh);
}

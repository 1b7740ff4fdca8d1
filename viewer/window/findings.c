#include "viewer/window/findings.h"

#include "report/explain/overview.h"
#include "report/explain/wording.h"
#include "viewer/timeline/navigate.h"
#include "viewer/window/fix.h"
#include "viewer/window/scope.h"
#include "viewer/window/widgets.h"

static void on_activated(CkeWindow *window, GObject *row)
{
    cke_scene_show_finding(window->scene, GPOINTER_TO_UINT(g_object_get_data(row, "document")),
                           g_object_get_data(row, "finding"));
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

static void on_fix_clicked(CkeWindow *window, GObject *button)
{
    cke_fix_toggle(window, *(const CkeFixChoice *)g_object_get_data(button, "choice"));
}

void cke_findings_show_best(CkeWindow *window, unsigned document)
{
    const CkeDeviceExplanation *device =
        window->scope ? cke_explanation_best_device(window->scope->parts[document].explanation)
                      : NULL;
    window->hidden[CKE_PANEL_SIDE] = false;
    cke_window_show_side(window, "findings");
    g_autoptr(GList) rows = gtk_container_get_children(cke_window_get(window, "findings"));
    for (const GList *row = rows; device && row; row = row->next) {
        if (g_object_get_data(row->data, "finding") == device->findings) {
            gtk_widget_grab_focus(row->data);
            on_activated(window, row->data);
        }
    }
    cke_window_refresh(window, CKE_CHANGED_VIEW);
}

static GtkWidget *add_row(CkeWindow *window, bool activatable)
{
    GtkWidget *content =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 6, NULL);
    GtkWidget *row =
        g_object_new(GTK_TYPE_LIST_BOX_ROW, "activatable", activatable, "child", content, NULL);
    gtk_container_add(cke_window_get(window, "findings"), row);
    gtk_widget_show_all(row);
    return content;
}

static void add_fix_button(CkeWindow *window, GtkWidget *card, CkeFixChoice choice)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", "Show the fix", "halign",
                                     GTK_ALIGN_START, "focus-on-click", FALSE, "tooltip-text",
                                     "Draw the predicted timeline under the measured one (E)",
                                     "visible", TRUE, NULL);
    cke_widget_add_class(button, "small");
    g_object_set_data_full(G_OBJECT(button), "choice", g_memdup2(&choice, sizeof choice), g_free);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_fix_clicked), window);
    gtk_container_add(GTK_CONTAINER(card), button);
}

static void add_finding(CkeWindow *window, unsigned document, const CkeDeviceExplanation *device,
                        const CkeFinding *finding)
{
    GtkWidget *card = add_row(window, true);
    GObject *row = G_OBJECT(gtk_widget_get_parent(card));
    g_object_set_data(row, "document", GUINT_TO_POINTER(document));
    g_object_set_data(row, "finding", (void *)finding);
    gtk_widget_set_tooltip_text(GTK_WIDGET(row), "Click to see the worst instance");

    GtkWidget *head = g_object_new(GTK_TYPE_BOX, "spacing", 8, "visible", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(card), head);
    g_autofree char *title = g_strdup(cke_cause_title(finding->cause));
    title[0] = g_ascii_toupper(title[0]);
    cke_line_add(head, title, "strong");
    if (cke_wording_is_likely(finding->cause, finding->victims.proven))
        cke_line_add(head, "likely", "note");
    if (cke_finding_gains(device, finding)) {
        g_autofree char *gain =
            g_strdup_printf("%s %.1f×", finding->is_bound ? "up to" : "about",
                            (double)device->pace.step_ns / (double)MAX(finding->predicted_ns, 1));
        GtkWidget *badge = cke_line_add(NULL, gain, "gain");
        gtk_label_set_ellipsize(GTK_LABEL(badge), PANGO_ELLIPSIZE_NONE);
        gtk_box_pack_end(GTK_BOX(head), badge, false, false, 0);
        add_fix_button(window, card, (CkeFixChoice){document, device->device, finding->cause});
    }
    g_auto(CkeWording) words =
        cke_wording_of(cke_scene_document(window->scene, document)->trace, device, finding);
    cke_sentence_add(card, "", words.summary, NULL);
    for (size_t i = 0; words.places[i]; i++)
        cke_sentence_add(card, i ? "" : "Where: ", words.places[i], NULL);
    if (!*words.places)
        cke_sentence_add(card, "Where: ", words.where, "note");
    cke_sentence_add(card, "Fix: ", words.fix, "fix");
    cke_sentence_add(card, "Gain: ", words.estimate, "note");
    /* The evidence can be long, and must not push the fix out of sight. */
    const char *evidence =
        words.evidence +
        (g_str_has_prefix(words.evidence, words.summary) ? strlen(words.summary) : 0);
    g_autofree char *rest = g_strconcat(evidence, *words.places ? " " : NULL, words.where, NULL);
    if (*g_strstrip(rest))
        cke_sentence_add(card, "Evidence: ", rest, "note");
}

static void add_heading(CkeWindow *window, const CkeDocument *document, const CkeDevice *device)
{
    bool several_traces = window->scene->documents->len > 1;
    if (!several_traces && document->trace->device_count == 1)
        return;
    g_autoptr(GString) text = g_string_new(several_traces ? document->name : NULL);
    if (document->trace->device_count > 1)
        g_string_append_printf(text, "%sDevice %" G_GINT64_FORMAT, several_traces ? " · " : "",
                               device->id);
    GtkWidget *content = add_row(window, false);
    cke_widget_add_class(gtk_widget_get_parent(content), "group");
    cke_line_add(content, text->str, "strong");
}

static void add_overview(CkeWindow *window, const CkeTrace *trace,
                         const CkeDeviceExplanation *device)
{
    g_auto(CkeOverview) overview = cke_overview_of(trace, device);
    /* The bar under the banner has the ledger of one device. */
    bool tells_ledger = trace->device_count > 1 || window->scene->documents->len > 2;
    bool tells_steps = overview.steps && !(window->scope->name && device->pace.count == 1);
    if (!tells_ledger && !tells_steps && !overview.all_clear)
        return;
    GtkWidget *card = add_row(window, false);
    if (tells_steps && window->scope->name)
        cke_line_add(card, cke_text_count(device->pace.count, "whole step").text, "strong");
    else if (tells_steps)
        cke_sentence_add(card, "", overview.steps, "strong");
    if (tells_ledger)
        cke_sentence_add(card, overview.ledger_lead, overview.ledger, NULL);
    if (overview.all_clear)
        cke_sentence_add(card, "", overview.all_clear, NULL);
}

static void add_device(CkeWindow *window, unsigned index, const CkeDeviceExplanation *device)
{
    const CkeDocument *document = cke_scene_document(window->scene, index);
    add_heading(window, document, &document->trace->devices[device->device]);
    add_overview(window, document->trace, device);
    for (uint32_t i = 0; i < device->finding_count; i++)
        add_finding(window, index, device, &device->findings[i]);
}

static void add_document(CkeWindow *window, unsigned index)
{
    const CkeDocument *document = cke_scene_document(window->scene, index);
    if (document->trace->operation_count == 0)
        cke_paragraph_add(
            add_row(window, false),
            "This trace has only the host's calls: no kernel or transfer ran on a device.",
            "dim-label");
    const CkeScopePart *part = &window->scope->parts[index];
    if (document->trace->operation_count > 0 && cke_selection_is_empty(&part->selection))
        cke_paragraph_add(add_row(window, false),
                          cke_selection_is_unrecorded(&part->selection)
                              ? cke_unrecorded_remark
                              : "No operation ran in this time. Point at the gap to see why.",
                          "dim-label");
    /* The device with most to gain comes first, as the banner and the bar are about it. */
    const CkeDeviceExplanation *best = cke_explanation_best_device(part->explanation);
    if (best)
        add_device(window, index, best);
    for (uint32_t i = 0; i < part->explanation->device_count; i++) {
        const CkeDeviceExplanation *device = &part->explanation->devices[i];
        if (device != best && device->pace.count > 0)
            add_device(window, index, device);
    }
    if (!best && !cke_selection_is_empty(&part->selection))
        cke_paragraph_add(add_row(window, false), "Click a kernel to see what it waited for.",
                          "dim-label");
    GtkWidget *notes = *document->warnings ? add_row(window, false) : NULL;
    if (notes)
        cke_line_add(notes, "About this trace", "strong");
    for (char **warning = document->warnings; *warning; warning++)
        cke_sentence_add(notes, "", *warning, "note");
}

static void refresh(CkeWindow *window)
{
    cke_window_clear(window, cke_window_get(window, "findings"));
    if (!window->scope) {
        cke_line_add(add_row(window, false), "Looking for causes…", "dim-label");
        return;
    }
    if (window->scope->name) {
        GtkWidget *content = add_row(window, false);
        g_object_set(content, "orientation", GTK_ORIENTATION_HORIZONTAL, NULL);
        cke_widget_add_class(gtk_widget_get_parent(content), "group");
        g_object_set(cke_line_add(content, window->scope->name, "strong"), "hexpand", TRUE, NULL);
        g_object_set(cke_line_add(content, "Esc for all", "note"), "ellipsize",
                     PANGO_ELLIPSIZE_NONE, NULL);
    }
    for (unsigned i = 0; i < window->scene->documents->len; i++)
        add_document(window, i);
}

void cke_findings_init(CkeWindow *window)
{
    g_signal_connect_swapped(cke_window_get(window, "findings"), "row-activated",
                             G_CALLBACK(on_activated), window);
    cke_window_watch(window, CKE_CHANGED_SCOPE, refresh);
}

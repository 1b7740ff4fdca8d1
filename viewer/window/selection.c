#include "viewer/window/selection.h"

#include "report/frames.h"
#include "report/stacks.h"
#include "viewer/timeline/gaps.h"
#include "viewer/timeline/links.h"
#include "viewer/window/moves.h"
#include "viewer/window/search.h"
#include "viewer/window/widgets.h"

static GtkWidget *add_box(GtkWidget *panel)
{
    GtkWidget *box =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "visible", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(panel), box);
    return box;
}

/* `alignment` is that of the labels: 1 puts them at the right. */
static void add_fields(GtkWidget *panel, const GArray *fields, float alignment)
{
    if (!fields)
        return;
    GtkGrid *grid =
        g_object_new(GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 3, "visible", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(panel), GTK_WIDGET(grid));
    for (unsigned i = 0; i < fields->len; i++) {
        const CkeField *field = &g_array_index(fields, CkeField, i);
        GtkWidget *label = cke_line_add(NULL, field->label, "dim-label");
        g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_NONE, "valign", GTK_ALIGN_START, "xalign",
                     alignment, NULL);
        gtk_grid_attach(grid, label, 0, (int)i, 1, 1);
        gtk_grid_attach(grid, cke_paragraph_add(NULL, field->value, NULL), 1, (int)i, 1, 1);
    }
}

/* The buttons are marked with the colours of their arrows. */
static void add_jump(GtkWidget *buttons, const char *text, const char *action, const char *colour)
{
    GtkWidget *content = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    cke_line_add(content, "→", colour);
    cke_line_add(content, text, NULL);
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "action-name", action, "focus-on-click",
                                     FALSE, "child", content, NULL);
    cke_widget_add_class(button, "small");
    gtk_container_add(GTK_CONTAINER(buttons), button);
}

static void add_jumps(GtkWidget *panel, const CkeScene *scene, const CkeDetails *details)
{
    bool launched = scene->selected.kind == CKE_ITEM_CALL && scene->lit_operation != CKE_NONE;
    if (details->blocker.kind == CKE_ITEM_NONE && details->launch.kind == CKE_ITEM_NONE &&
        !launched)
        return;
    GtkWidget *buttons = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    if (details->blocker.kind != CKE_ITEM_NONE)
        add_jump(buttons, "Blocker", "win.blocker", "blocker");
    if (details->launch.kind != CKE_ITEM_NONE)
        add_jump(buttons, "Launch", "win.launch", "launch");
    if (launched)
        add_jump(buttons, "What it launched", "win.launched", "launch");
    gtk_container_add(GTK_CONTAINER(panel), buttons);
    gtk_widget_show_all(buttons);
}

static void let_copy(GtkWidget *label)
{
    g_object_set(label, "selectable", TRUE, "can-focus", FALSE, NULL);
}

/* A line that can be clicked. `data` is freed with it, and is its object's "target". */
static GtkWidget *add_link(CkeWindow *window, GtkWidget *box, GCallback follow, void *data)
{
    GtkWidget *content = g_object_new(GTK_TYPE_BOX, "spacing", 8, "visible", TRUE, NULL);
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "relief", GTK_RELIEF_NONE, "focus-on-click",
                                     FALSE, "child", content, "visible", TRUE, NULL);
    cke_widget_add_class(button, "lead");
    g_object_set_data_full(G_OBJECT(button), "target", data, g_free);
    g_signal_connect_swapped(button, "clicked", follow, window);
    gtk_container_add(GTK_CONTAINER(box), button);
    return content;
}

static void on_lead_clicked(CkeWindow *window, GObject *button)
{
    cke_move_reveal(window, *(const CkeItem *)g_object_get_data(button, "target"));
}

static void on_frame_clicked(CkeWindow *window, GObject *button)
{
    cke_search_for(window, CKE_QUERY_FRAME, g_object_get_data(button, "target"), NULL);
    gtk_widget_grab_focus(cke_window_get(window, "area"));
}

static void add_leads(CkeWindow *window, GtkWidget *panel)
{
    g_autoptr(GArray) groups = cke_leads_of_selection(window->scene);
    for (guint i = 0; i < groups->len; i++) {
        const CkeLeadGroup *group = &g_array_index(groups, CkeLeadGroup, i);
        GtkWidget *box = add_box(panel);
        cke_paragraph_add(box, group->heading, "dim-label");
        for (guint j = 0; j < group->leads->len; j++) {
            const CkeLead *lead = &g_array_index(group->leads, CkeLead, j);
            GtkWidget *line = add_link(window, box, G_CALLBACK(on_lead_clicked),
                                       g_memdup2(&lead->item, sizeof lead->item));
            g_object_set(cke_line_add(line, lead->text, "link"), "hexpand", TRUE, "tooltip-text",
                         lead->text, NULL);
            cke_line_add(line, lead->note, "note");
        }
        if (group->remark)
            cke_paragraph_add(box, group->remark, "note");
    }
}

static void add_stack(CkeWindow *window, GtkWidget *panel, unsigned document, uint32_t stack,
                      const char *heading)
{
    if (stack == CKE_NO_STACK)
        return;
    const CkeTrace *trace = cke_scene_document(window->scene, document)->trace;
    GtkWidget *box = add_box(panel);
    cke_paragraph_add(box, heading, "dim-label");
    g_autoptr(CkeStackText) text = cke_stack_text_new(trace);
    g_autoptr(GArray) lines = cke_stack_text_lines(text, stack, false);
    for (guint i = 0; i < lines->len; i++) {
        const CkeStackLine *line = &g_array_index(lines, CkeStackLine, i);
        GtkWidget *place = line->frame == CKE_NONE
                               ? box
                               : add_link(window, box, G_CALLBACK(on_frame_clicked),
                                          cke_frame_text(trace, line->frame));
        GtkWidget *label = cke_line_add(place, line->text, line->is_own ? "own-frame" : "note");
        cke_widget_add_class(label, "stack-line");
        g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "tooltip-text", line->text, NULL);
    }
}

static void add_site(GtkWidget *panel, const char *site, const char *source)
{
    if (!site)
        return;
    GtkWidget *box = add_box(panel);
    let_copy(cke_paragraph_add(box, site, NULL));
    if (source)
        let_copy(cke_paragraph_add(box, source, "source"));
}

static void add_gap(CkeWindow *window, GtkWidget *panel, const CkeGap *gap)
{
    g_auto(CkeDetails) details = cke_gap_details(window->scene, gap);
    cke_paragraph_add(panel, details.title, "name");
    cke_paragraph_add(panel, details.summary, NULL);
    if (details.wait)
        cke_paragraph_add(panel, details.wait, NULL);
    add_site(panel, details.site, details.source);
    cke_line_add(add_link(window, panel, G_CALLBACK(on_lead_clicked),
                          g_memdup2(&gap->next, sizeof gap->next)),
                 "Go to what ran next", "link");
    add_stack(window, panel, gap->next.document, details.stack, "Stack, innermost first");
}

static void add_item(CkeWindow *window, GtkWidget *panel)
{
    const CkeScene *scene = window->scene;
    g_auto(CkeDetails) details = cke_details_of(scene, scene->selected);
    let_copy(cke_paragraph_add(panel, details.title, "name"));
    cke_paragraph_add(panel, details.summary, NULL);
    add_site(panel, details.captured, details.captured_source);
    add_site(panel, details.site, details.source);
    if (details.distortion)
        cke_paragraph_add(panel, details.distortion, "caution");
    if (details.wait)
        cke_paragraph_add(panel, details.wait, NULL);
    add_fields(panel, details.delays, 1);
    add_jumps(panel, scene, &details);
    add_leads(window, panel);
    if (details.fix)
        cke_sentence_add(panel, "Fix: ", details.fix, "fix");
    add_fields(panel, details.fields, 0);
    add_stack(window, panel, scene->selected.document, details.captured_stack,
              "Stack of the capture, innermost first");
    add_stack(window, panel, scene->selected.document, details.stack,
              "Stack, innermost first. Click a frame to find all its work.");
    if (details.full_name)
        let_copy(cke_paragraph_add(panel, details.full_name, "note"));
}

static void refresh(CkeWindow *window)
{
    GtkWidget *panel = cke_window_get(window, "details");
    cke_window_clear(window, panel);
    CkeGap gap;
    if (window->scene->selected.kind != CKE_ITEM_NONE)
        add_item(window, panel);
    else if (cke_gap_selected(window->scene, &gap))
        add_gap(window, panel, &gap);
    else
        cke_paragraph_add(panel,
                          "Click a kernel to see its details and what it waited for, or a range to "
                          "see what it launched. Double-click an idle gap, or press G, to see why "
                          "it is there. Drag across the lanes to select time.",
                          "dim-label");
}

static void refresh_gap(CkeWindow *window)
{
    if (window->scene->selected.kind == CKE_ITEM_NONE)
        refresh(window);
}

void cke_selection_panel_init(CkeWindow *window)
{
    cke_window_watch(window, CKE_CHANGED_ITEM | CKE_CHANGED_FINDINGS, refresh);
    cke_window_watch(window, CKE_CHANGED_RANGE, refresh_gap);
}

#include "viewer/window/commands.h"

#include "viewer/timeline/layout.h"
#include "viewer/timeline/navigate.h"
#include "viewer/timeline/steps.h"
#include "viewer/window/export.h"
#include "viewer/window/files.h"
#include "viewer/window/fix.h"
#include "viewer/window/loading.h"
#include "viewer/window/moves.h"
#include "viewer/window/search.h"
#include "viewer/window/tables.h"

#include <math.h>

static const double zoom_step = 1.5;
static const double pan_share = 0.15;

static void zoom(CkeWindow *window, int direction)
{
    cke_scene_zoom(window->scene, pow(zoom_step, direction), cke_window_pointer(window).x);
}

static void zoom_lanes(CkeWindow *window, int direction)
{
    cke_scene_zoom_lanes(window->scene, pow(zoom_step, direction), cke_window_pointer(window).y);
}

static void pan(CkeWindow *window, int direction)
{
    CkeScene *scene = window->scene;
    cke_scene_pan(scene, direction * pan_share * (scene->plot.right - scene->plot.left));
}

static void scroll(CkeWindow *window, int direction)
{
    CkeScene *scene = window->scene;
    if (scene->selected.kind != CKE_ITEM_NONE) {
        cke_scene_change_lane(scene, direction);
        cke_window_refresh(window, CKE_CHANGED_ITEM);
        return;
    }
    cke_scene_scroll_to(scene, scene->scroll + direction * 2 * pan_share *
                                                   (scene->plot.bottom - scene->plot.top));
}

static void fit_selection(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeScene *scene = window->scene;
    CkeItem item = scene->selected.kind == CKE_ITEM_BLOCK ? cke_scene_lit(scene) : scene->selected;
    CkeStretch time = cke_scene_has_range(scene) ? scene->range : scene->work;
    /* Within a step, the item is what was selected last. A range goes with its work. */
    if (item.kind != CKE_ITEM_NONE && (!cke_scene_has_range(scene) || scene->step != CKE_NONE))
        time = cke_scene_item_time(scene, item);
    else if (item.kind == CKE_ITEM_RANGE)
        time = (CkeStretch){MIN(time.start_ns, cke_scene_item_time(scene, item).start_ns),
                            MAX(time.end_ns, cke_scene_item_time(scene, item).end_ns)};
    cke_scene_fit(scene, time);
}

static void fit_all(CkeWindow *window, int whole_program)
{
    cke_scene_fit(window->scene, whole_program ? window->scene->extent : window->scene->work);
    cke_scene_zoom_lanes(window->scene, 0, 0);
}

static void step(CkeWindow *window, int direction)
{
    cke_scene_step(window->scene, direction);
    cke_window_show_side(window, "selection");
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

static void clear(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    cke_window_complain(window, NULL);
    if (window->loading) {
        cke_loading_cancel(window);
    } else if (window->scene) {
        bool had_range = cke_scene_has_range(window->scene);
        cke_scene_select_time(window->scene, (CkeStretch){0});
        cke_scene_select(window->scene, (CkeItem){0});
        cke_fix_hide(window);
        gtk_entry_set_text(cke_window_get(window, "search"), "");
        gtk_widget_grab_focus(cke_window_get(window, "area"));
        cke_window_show_side(window, "findings");
        cke_window_refresh(window, CKE_CHANGED_ITEM | (had_range ? CKE_CHANGED_RANGE : 0));
    }
}

static void focus_search(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    gtk_widget_grab_focus(cke_window_get(window, "search"));
}

static void set_mode(CkeWindow *window, int mode)
{
    if (window->scene->mode != (CkeMode)mode)
        cke_scene_set_mode(window->scene, mode);
}

static void toggle_colouring(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    bool by_queue = window->scene->palette->colouring == CKE_COLOUR_BY_QUEUE;
    cke_scene_set_colouring(window->scene, by_queue ? CKE_COLOUR_BY_KERNEL : CKE_COLOUR_BY_QUEUE);
}

static void toggle_panel(CkeWindow *window, int panel)
{
    window->hidden[panel] = !window->hidden[panel];
    cke_window_refresh(window, CKE_CHANGED_RANGE);
}

static void export(CkeWindow *window, int format)
{
    cke_export_choose(window, (const char *[]){".png", ".svg", ".pdf", ".csv", ".json"}[format]);
}

static void show_shortcuts(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    GtkWidget *section =
        g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "visible", TRUE, "max-height", 13, NULL);
    GtkWidget *group = NULL;
    const char *group_title = NULL;
    for (const CkeCommand *command = cke_commands; command->run; command++) {
        if (!command->group)
            continue;
        if (g_strcmp0(command->group, group_title) != 0) {
            if (group)
                gtk_container_add(GTK_CONTAINER(section), group);
            group_title = command->group;
            group =
                g_object_new(GTK_TYPE_SHORTCUTS_GROUP, "visible", TRUE, "title", group_title, NULL);
        }
        gtk_container_add(GTK_CONTAINER(group),
                          g_object_new(GTK_TYPE_SHORTCUTS_SHORTCUT, "visible", TRUE, "title",
                                       command->title, "accelerator", command->keys, "subtitle",
                                       command->mouse, NULL));
    }
    gtk_container_add(GTK_CONTAINER(section), group);
    GtkWidget *shortcuts =
        g_object_new(GTK_TYPE_SHORTCUTS_WINDOW, "transient-for", window->top, "modal", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(shortcuts), section);
    gtk_widget_show(shortcuts);
}

static void quit(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    gtk_window_close(window->top);
}

const CkeCommand cke_commands[] = {
    {"Moving", "Zoom in at the pointer", "w", "or Ctrl + wheel", NULL, zoom, 1, false},
    {"Moving", "Zoom out", "s", NULL, NULL, zoom, -1, false},
    {"Moving", "Earlier", "a Left", "or Shift + drag, or scroll sideways", NULL, pan, -1, false},
    {"Moving", "Later", "d Right", NULL, NULL, pan, 1, false},
    {"Moving", "Taller lanes", "plus", "or Ctrl + Shift + wheel", "taller", zoom_lanes, 1, false},
    {NULL, NULL, "equal KP_Add", NULL, NULL, zoom_lanes, 1, false},
    {"Moving", "Thinner lanes", "minus", NULL, "thinner", zoom_lanes, -1, false},
    {"Moving", "Fit the selection", "f", "or double-click; dragging selects time", NULL,
     fit_selection, 0, false},
    {"Moving", "Fit all GPU work", "<Ctrl>0", NULL, "fit-all", fit_all, false, false},
    {"Moving", "Fit the whole program", "<Ctrl>9", NULL, NULL, fit_all, true, false},

    {"Steps", "Previous step", "bracketleft Page_Up", "or click the strip of steps", NULL,
     cke_move_to_step, CKE_TO_PREVIOUS_STEP, false},
    {"Steps", "Next step", "bracketright Page_Down", NULL, NULL, cke_move_to_step, CKE_TO_NEXT_STEP,
     false},
    {"Steps", "A typical step", "Home", NULL, "typical-step", cke_move_to_step, CKE_TO_TYPICAL_STEP,
     false},
    {"Steps", "The slowest step", "End", NULL, "slowest-step", cke_move_to_step,
     CKE_TO_SLOWEST_STEP, false},
    {"Steps", "Longest idle gap in view", "g", "again for the next longest", "gap", cke_move_to_gap,
     0, false},
    {"Steps", "Show the fix", "e", "again for the next finding's", "fix", cke_fix_show_next, 0,
     false},

    {"Selecting", "Previous in the lane", "comma", NULL, NULL, step, -1, false},
    {"Selecting", "Next in the lane", "period", NULL, NULL, step, 1, false},
    {"Selecting", "In the lane above, or scroll", "Up", NULL, NULL, scroll, -1, false},
    {"Selecting", "In the lane below, or scroll", "Down", NULL, NULL, scroll, 1, false},
    {"Selecting", "Select time up to it", "m", "or drag; with Ctrl it does not snap", NULL,
     cke_move_mark, 0, false},
    {"Selecting", "Search", "<Ctrl>f", NULL, NULL, focus_search, 0, false},
    {"Selecting", "Next match", "Return", NULL, NULL, cke_search_step, 1, false},
    {"Selecting", "Previous match", "<Shift>Return", NULL, NULL, cke_search_step, -1, false},
    {"Selecting", "Clear, or stop loading", "Escape", NULL, "clear", clear, 0, true},

    {"From the selection", "What it waited for", "b", NULL, "blocker", cke_move_to_item,
     CKE_TO_BLOCKER, false},
    {"From the selection", "Its launch", "l", NULL, "launch", cke_move_to_item, CKE_TO_LAUNCH,
     false},
    {"From the selection", "What it launched", "k", NULL, "launched", cke_move_to_item,
     CKE_TO_LAUNCHED, false},
    {"From the selection", "Its operator or range", "o", NULL, NULL, cke_move_to_item,
     CKE_TO_OPERATOR, false},
    {"From the selection", "All from its line of code", "n", NULL, NULL, cke_move_to_site, 0,
     false},
    {"From the selection", "What it depends on", "i", NULL, NULL, cke_move_to_item, CKE_TO_INPUT,
     false},
    {"From the selection", "What depends on it", "u", NULL, NULL, cke_move_to_item, CKE_TO_USER,
     false},
    {"From the selection", "Pin its lane", "p", "or click a lane's name", NULL, cke_move_pin, 0,
     false},
    {"From the selection", "Fold its section", "x", "or click a heading", NULL, cke_move_fold, 0,
     false},

    {"Showing", "Queue lanes", "1", NULL, "queues", set_mode, CKE_MODE_QUEUES, false},
    {"Showing", "SM lanes", "2", NULL, "sms", set_mode, CKE_MODE_SMS, false},
    {"Showing", "Colour by kernel or queue", "c", NULL, "by-queue", toggle_colouring, 0, false},
    {"Showing", "Side panel", "F9", NULL, "side", toggle_panel, CKE_PANEL_SIDE, false},
    {"Showing", "Tables", "F8", NULL, "tables", toggle_panel, CKE_PANEL_TABLES, false},
    {"Showing", "Next table", "t", NULL, NULL, cke_tables_show_next, 0, false},
    {"Showing", "Go to the panel, table or lanes", "F6", NULL, NULL, cke_move_focus, 0, false},
    {"Showing", "This list", "F1", NULL, "shortcuts", show_shortcuts, 0, true},

    {"Files", "Open", "<Ctrl>o", "or drop files on the window", "open", cke_files_choose, false,
     true},
    {"Files", "Compare with", "<Ctrl>d", NULL, "compare", cke_files_choose, true, false},
    {"Files", "Read again", "<Ctrl>r", NULL, "reload", cke_files_reload, 0, false},
    {"Files", "Export", "<Ctrl>e", NULL, "export-png", export, 0, false},
    {NULL, NULL, NULL, NULL, "export-svg", export, 1, false},
    {NULL, NULL, NULL, NULL, "export-pdf", export, 2, false},
    {NULL, NULL, NULL, NULL, "export-csv", export, 3, false},
    {NULL, NULL, NULL, NULL, "export-json", export, 4, false},
    {"Files", "Quit", "<Ctrl>q", NULL, NULL, quit, 0, true},
    {0},
};

bool cke_command_is_enabled(const CkeWindow *window, const CkeCommand *command)
{
    return command->works_without_trace || (window->scene && !window->loading);
}

void cke_command_run(CkeWindow *window, const CkeCommand *command)
{
    command->run(window, command->argument);
    cke_window_refresh(window, CKE_CHANGED_VIEW);
}

static void on_action(GSimpleAction *action, GVariant *parameter G_GNUC_UNUSED, void *window)
{
    cke_command_run(window, g_object_get_data(G_OBJECT(action), "command"));
}

/* Whether the command is a switch; `on` is then its position. */
static bool read_switch(const CkeWindow *window, const CkeCommand *command, bool *on)
{
    const CkeScene *scene = window->scene;
    if (command->run == set_mode)
        *on = (scene ? scene->mode : CKE_MODE_QUEUES) == (CkeMode)command->argument;
    else if (command->run == toggle_colouring)
        *on = scene && scene->palette->colouring == CKE_COLOUR_BY_QUEUE;
    else if (command->run == toggle_panel)
        *on = !window->hidden[command->argument];
    else
        return false;
    return true;
}

static void refresh(CkeWindow *window)
{
    for (const CkeCommand *command = cke_commands; command->run; command++) {
        if (!command->action)
            continue;
        GSimpleAction *action =
            G_SIMPLE_ACTION(g_action_map_lookup_action(window->actions, command->action));
        g_simple_action_set_enabled(action, cke_command_is_enabled(window, command));
        bool on = false;
        if (read_switch(window, command, &on))
            g_simple_action_set_state(action, g_variant_new_boolean(on));
    }
    gtk_widget_set_visible(cke_window_get(window, "modes"), window->scene && !window->loading);
    gtk_widget_set_visible(cke_window_get(window, "tools"), window->scene && !window->loading);
}

void cke_commands_init(CkeWindow *window)
{
    window->actions = G_ACTION_MAP(g_simple_action_group_new());
    for (const CkeCommand *command = cke_commands; command->run; command++) {
        if (!command->action)
            continue;
        bool on = false;
        g_autoptr(GSimpleAction) action =
            read_switch(window, command, &on)
                ? g_simple_action_new_stateful(command->action, NULL, g_variant_new_boolean(on))
                : g_simple_action_new(command->action, NULL);
        g_object_set_data(G_OBJECT(action), "command", (void *)command);
        g_signal_connect(action, "activate", G_CALLBACK(on_action), window);
        g_action_map_add_action(window->actions, G_ACTION(action));
    }
    gtk_widget_insert_action_group(GTK_WIDGET(window->top), "win", G_ACTION_GROUP(window->actions));
    cke_window_watch(window, CKE_CHANGED_ANYTHING, refresh);
}

/* Every control, in one table that drives the keys, the menus' actions and the shortcuts window. */
#include "viewer/timeline/navigate.h"
#include "viewer/window/window.h"

#include <math.h>

static const double zoom_step = 1.5;
static const double pan_share = 0.15;

static void zoom(CkeWindow *window, int direction)
{
    cke_scene_zoom(window->scene, pow(zoom_step, direction), cke_area_pointer(window).x);
}

static void zoom_lanes(CkeWindow *window, int direction)
{
    cke_scene_zoom_lanes(window->scene, pow(zoom_step, direction), cke_area_pointer(window).y);
}

static void pan(CkeWindow *window, int direction)
{
    CkeScene *scene = window->scene;
    cke_scene_pan(scene, direction * pan_share * (scene->plot.right - scene->plot.left));
}

static void scroll(CkeWindow *window, int direction)
{
    CkeScene *scene = window->scene;
    cke_scene_scroll_to(scene, scene->scroll + direction * 2 * pan_share *
                                                   (scene->plot.bottom - scene->plot.top));
}

static void fit_selection(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeScene *scene = window->scene;
    CkeItem item = scene->selected;
    if (item.kind == CKE_ITEM_BLOCK)
        item = (CkeItem){CKE_ITEM_OPERATION, item.document, scene->lit_operation};
    if (cke_scene_has_range(scene))
        cke_scene_fit(scene, scene->range);
    else
        cke_scene_fit(scene,
                      item.kind != CKE_ITEM_NONE ? cke_scene_item_time(scene, item) : scene->work);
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

static void go_to_blocker(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeScene *scene = window->scene;
    if (scene->lit_operation == CKE_NONE)
        return;
    CkeItem blocker = cke_scene_blocker(
        scene, (CkeItem){CKE_ITEM_OPERATION, scene->selected.document, scene->lit_operation});
    if (blocker.kind != CKE_ITEM_NONE)
        cke_scene_reveal(scene, blocker);
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

static void go_to_launch(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    CkeScene *scene = window->scene;
    if (scene->lit_operation == CKE_NONE)
        return;
    unsigned document = scene->selected.document;
    uint32_t call =
        cke_scene_document(scene, document)->trace->operations[scene->lit_operation].call;
    if (call != CKE_NONE)
        cke_scene_reveal(scene, (CkeItem){CKE_ITEM_CALL, document, call});
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

static void clear(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    cke_window_complain(window, NULL);
    if (window->loading) {
        cke_loading_cancel(window);
    } else if (window->scene) {
        bool had_range = cke_scene_has_range(window->scene);
        window->scene->range = (CkeStretch){0};
        cke_scene_select(window->scene, (CkeItem){0});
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

static void open_files(CkeWindow *window, int beside_open_ones)
{
    cke_files_choose(window, beside_open_ones);
}

static void reload(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    cke_files_reload(window);
}

static void export(CkeWindow *window, int format)
{
    cke_export_choose(window, (const char *[]){".png", ".svg", ".pdf", ".csv", ".json"}[format]);
}

static void quit(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    gtk_window_close(window->top);
}

static void show_shortcuts(CkeWindow *window, int unused);

typedef struct {
    const char *group; /* in the shortcuts window; NULL leaves it out */
    const char *title;
    const char *keys;   /* accelerators, separated by spaces; or NULL */
    const char *mouse;  /* how the pointer does it, in area.c; or NULL */
    const char *action; /* its name in window.ui, or NULL */
    void (*run)(CkeWindow *window, int argument);
    int argument;
    bool works_without_trace;
} Command;

static const Command commands[] = {
    {"Moving", "Zoom in at the pointer", "w", "or Ctrl + wheel", NULL, zoom, 1, false},
    {"Moving", "Zoom out", "s", NULL, NULL, zoom, -1, false},
    {"Moving", "Earlier", "a Left", "or Shift + drag, or scroll sideways", NULL, pan, -1, false},
    {"Moving", "Later", "d Right", NULL, NULL, pan, 1, false},
    {NULL, NULL, "Up", NULL, NULL, scroll, -1, false},
    {NULL, NULL, "Down", NULL, NULL, scroll, 1, false},
    {"Moving", "Taller lanes", "plus", "or Ctrl + Shift + wheel", "taller", zoom_lanes, 1, false},
    {NULL, NULL, "equal KP_Add", NULL, NULL, zoom_lanes, 1, false},
    {"Moving", "Thinner lanes", "minus", NULL, "thinner", zoom_lanes, -1, false},
    {"Moving", "Fit the selection", "f", "or double-click; dragging selects time", NULL,
     fit_selection, 0, false},
    {"Moving", "Fit all GPU work", "<Ctrl>0", NULL, "fit-all", fit_all, false, false},
    {"Moving", "Fit the whole program", "<Ctrl>9", NULL, NULL, fit_all, true, false},

    {"Selecting", "Previous in the lane", "comma", NULL, NULL, step, -1, false},
    {"Selecting", "Next in the lane", "period", NULL, NULL, step, 1, false},
    {"Selecting", "What it waited for", "b", NULL, "blocker", go_to_blocker, 0, false},
    {"Selecting", "Its launch", "l", NULL, "launch", go_to_launch, 0, false},
    {"Selecting", "Search", "<Ctrl>f", NULL, NULL, focus_search, 0, false},
    {"Selecting", "Next match", "Return", NULL, NULL, cke_search_step, 1, false},
    {"Selecting", "Previous match", "<Shift>Return", NULL, NULL, cke_search_step, -1, false},
    {"Selecting", "Clear, or stop loading", "Escape", NULL, "clear", clear, 0, true},

    {"Showing", "Queue lanes", "1", NULL, "queues", set_mode, CKE_MODE_QUEUES, false},
    {"Showing", "SM lanes", "2", NULL, "sms", set_mode, CKE_MODE_SMS, false},
    {"Showing", "Colour by kernel or queue", "c", NULL, "by-queue", toggle_colouring, 0, false},
    {"Showing", "Side panel", "F9", NULL, "side", toggle_panel, CKE_PANEL_SIDE, false},
    {"Showing", "Tables", "F8", NULL, "tables", toggle_panel, CKE_PANEL_TABLES, false},
    {"Showing", "This list", "F1", NULL, "shortcuts", show_shortcuts, 0, true},

    {"Files", "Open", "<Ctrl>o", "or drop files on the window", "open", open_files, false, true},
    {"Files", "Compare with", "<Ctrl>d", NULL, "compare", open_files, true, false},
    {"Files", "Read again", "<Ctrl>r", NULL, "reload", reload, 0, false},
    {"Files", "Export", "<Ctrl>e", NULL, "export-png", export, 0, false},
    {NULL, NULL, NULL, NULL, "export-svg", export, 1, false},
    {NULL, NULL, NULL, NULL, "export-pdf", export, 2, false},
    {NULL, NULL, NULL, NULL, "export-csv", export, 3, false},
    {NULL, NULL, NULL, NULL, "export-json", export, 4, false},
    {"Files", "Quit", "<Ctrl>q", NULL, NULL, quit, 0, true},
};

static void show_shortcuts(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    GtkWidget *section =
        g_object_new(GTK_TYPE_SHORTCUTS_SECTION, "visible", TRUE, "max-height", 13, NULL);
    GtkWidget *group = NULL;
    const char *group_title = NULL;
    for (const Command *command = commands; command < commands + G_N_ELEMENTS(commands);
         command++) {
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

static bool is_enabled(const CkeWindow *window, const Command *command)
{
    return command->works_without_trace || (window->scene && !window->loading);
}

static void run(CkeWindow *window, const Command *command)
{
    command->run(window, command->argument);
    cke_window_refresh(window, CKE_CHANGED_VIEW);
}

static bool has_key(const Command *command, const GdkEventKey *event)
{
    guint pressed =
        gdk_keyval_to_lower(event->keyval == GDK_KEY_KP_Enter ? GDK_KEY_Return : event->keyval);
    GdkModifierType held = event->state & gtk_accelerator_get_default_mod_mask();
    /* Some keyboards need Shift for a digit or a sign. */
    if (g_unichar_isgraph(gdk_keyval_to_unicode(pressed)))
        held &= ~GDK_SHIFT_MASK;
    g_auto(GStrv) accelerators = g_strsplit(command->keys ? command->keys : "", " ", -1);
    for (char **accelerator = accelerators; *accelerator; accelerator++) {
        guint key = 0;
        GdkModifierType modifiers = 0;
        gtk_accelerator_parse(*accelerator, &key, &modifiers);
        if (key == pressed && modifiers == held)
            return true;
    }
    return false;
}

/* Text belongs to the search box, Enter and the arrows to buttons and lists, and Esc to menus. */
static bool belongs_to_focus(const CkeWindow *window, const GdkEventKey *event)
{
    GtkWidget *focus = gtk_window_get_focus(window->top);
    if (!focus || focus == cke_window_get(window, "area") || event->state & GDK_CONTROL_MASK)
        return false;
    if (gtk_widget_get_ancestor(focus, GTK_TYPE_POPOVER))
        return true;
    bool is_text = g_unichar_isprint(gdk_keyval_to_unicode(event->keyval));
    bool is_arrow = event->keyval >= GDK_KEY_Left && event->keyval <= GDK_KEY_Down;
    bool is_enter = event->keyval == GDK_KEY_Return || event->keyval == GDK_KEY_KP_Enter;
    return is_arrow || (GTK_IS_EDITABLE(focus) ? is_text : is_enter);
}

static gboolean on_key(CkeWindow *window, const GdkEventKey *event)
{
    if (belongs_to_focus(window, event))
        return GDK_EVENT_PROPAGATE;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (is_enabled(window, &commands[i]) && has_key(&commands[i], event)) {
            run(window, &commands[i]);
            return GDK_EVENT_STOP;
        }
    }
    return GDK_EVENT_PROPAGATE;
}

static void on_action(GSimpleAction *action, GVariant *parameter G_GNUC_UNUSED, void *window)
{
    run(window, g_object_get_data(G_OBJECT(action), "command"));
}

/* Whether the command is a switch; `on` is then its position. */
static bool read_switch(const CkeWindow *window, const Command *command, bool *on)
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

void cke_commands_refresh(CkeWindow *window)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!commands[i].action)
            continue;
        GSimpleAction *action =
            G_SIMPLE_ACTION(g_action_map_lookup_action(window->actions, commands[i].action));
        g_simple_action_set_enabled(action, is_enabled(window, &commands[i]));
        bool on = false;
        if (read_switch(window, &commands[i], &on))
            g_simple_action_set_state(action, g_variant_new_boolean(on));
    }
    gtk_widget_set_visible(cke_window_get(window, "modes"), window->scene && !window->loading);
    gtk_widget_set_visible(cke_window_get(window, "tools"), window->scene && !window->loading);
}

void cke_commands_init(CkeWindow *window)
{
    window->actions = G_ACTION_MAP(g_simple_action_group_new());
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!commands[i].action)
            continue;
        bool on = false;
        g_autoptr(GSimpleAction) action =
            read_switch(window, &commands[i], &on)
                ? g_simple_action_new_stateful(commands[i].action, NULL, g_variant_new_boolean(on))
                : g_simple_action_new(commands[i].action, NULL);
        g_object_set_data(G_OBJECT(action), "command", (void *)&commands[i]);
        g_signal_connect(action, "activate", G_CALLBACK(on_action), window);
        g_action_map_add_action(window->actions, G_ACTION(action));
    }
    gtk_widget_insert_action_group(GTK_WIDGET(window->top), "win", G_ACTION_GROUP(window->actions));
    g_signal_connect_swapped(window->top, "key-press-event", G_CALLBACK(on_key), window);
}

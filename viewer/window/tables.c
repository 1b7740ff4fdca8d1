#include "viewer/window/tables.h"

#include "viewer/timeline/navigate.h"
#include "viewer/timeline/parts.h"
#include "viewer/window/excerpt.h"
#include "viewer/window/name_cell.h"
#include "viewer/window/search.h"

#include <string.h>

enum {
    MAX_ROWS = 1000,
    LONG_NAME = 16,
    NAME_COLUMNS = 120,
    WHOLE_NAME_COLUMNS = 2000,
};

static bool has_blocks(const CkeScene *scene)
{
    for (unsigned i = 0; i < scene->documents->len; i++)
        if (cke_scene_document(scene, i)->has_blocks)
            return true;
    return false;
}

static bool has_two(const CkeScene *scene)
{
    return scene->documents->len == 2;
}

static const struct {
    const char *title;
    const char *name;                       /* for cke_excerpt_new() */
    CkeQueryKind finds;                     /* what activating a row searches for, */
    const char *keys[2];                    /* from these columns */
    bool (*applies)(const CkeScene *scene); /* NULL for always */
} tabs[] = {
    {"Kernels", "kernel", CKE_QUERY_NAME, {"name"}},
    {"Pairs", "pair", CKE_QUERY_NAME, {"first", "second"}},
    {"Queues", "queue", CKE_QUERY_QUEUE, {"name"}},
    {"Ranges", "range", CKE_QUERY_NAME, {"name"}},
    {"Sites", "site", CKE_QUERY_SITE, {"site"}},
    {"SMs", "sm", .applies = has_blocks},
    {"Diff", "diff", CKE_QUERY_NAME, {"name"}, has_two},
};

struct CkeTables {
    GtkTreeView *view;
    GtkWidget *buttons[G_N_ELEMENTS(tabs)];
    unsigned tab;
    CkeTable *table;
    unsigned table_tab; /* of `table` and the view's columns */
    GArray *shown;      /* the table's row for each of the view's */
    char *scope;        /* what the table is about */
    char *why_empty;
    const char *sort_key; /* or NULL for the table's own order */
    bool descending;
    bool busy;
    bool outdated;
};

typedef struct {
    CkeExcerpt *excerpt;
    unsigned tab;
    char *scope;
    bool wants_verdict;
    CkeTable *table;
    char *verdict;
    bool is_idle; /* nothing ran in the time */
} Job;

static void job_free(void *data)
{
    Job *job = data;
    cke_excerpt_free(job->excerpt);
    g_clear_pointer(&job->table, cke_table_free);
    g_free(job->scope);
    g_free(job->verdict);
    g_free(job);
}

const char *cke_tables_shown(const CkeWindow *window)
{
    return tabs[window->tables->tab].name;
}

/* A column of text for each of the table's, and then one of markup for the row's tooltip. */
static void add_row(GtkListStore *store, const CkeTable *table, GHashTable *short_names, size_t row)
{
    GtkTreeIter place;
    gtk_list_store_append(store, &place);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t column = 0; column < table->column_count; column++) {
        CkeCell cell = cke_table_row(table, row)[column];
        g_autofree char *text = cell.known && table->columns[column].type == CKE_COLUMN_DURATION
                                    ? g_strdup(cke_text_duration_typeset(cell.integer).text)
                                    : cke_table_cell_text(table, row, column);
        const char *name = cell.known && table->columns[column].type == CKE_COLUMN_NAME
                               ? g_hash_table_lookup(short_names, cell.text)
                               : NULL;
        g_autofree char *fitted = cke_text_fit(name ? name : text, NAME_COLUMNS);
        gtk_list_store_set(store, &place, (int)column, fitted, -1);
        bool is_name = table->columns[column].type == CKE_COLUMN_NAME ||
                       g_str_equal(table->columns[column].key, "site");
        if (is_name && cell.known && strlen(cell.text) > LONG_NAME) {
            g_autofree char *whole = cke_text_fit(cell.text, WHOLE_NAME_COLUMNS);
            g_string_append_printf(names, "%s%s", names->len > 0 ? "\n\n" : "", whole);
        }
    }
    g_autofree char *tooltip = names->len > 0 ? g_markup_escape_text(names->str, -1) : NULL;
    gtk_list_store_set(store, &place, (int)table->column_count, tooltip, -1);
}

/* A table without names, such as that of SMs, is not filtered. */
static bool is_found(const CkeWindow *window, size_t row)
{
    const CkeTables *tables = window->tables;
    const char *const *keys = tabs[tables->table_tab].keys;
    for (size_t i = 0; window->query_filters && i < G_N_ELEMENTS(tabs->keys) && keys[i]; i++) {
        size_t column = cke_table_column(tables->table, keys[i]);
        CkeCell cell = cke_table_row(tables->table, row)[column];
        g_autofree char *shown = cke_table_cell_text(tables->table, row, column);
        if (cell.known &&
            (cke_query_finds(window->query, cell.text) || cke_query_finds(window->query, shown)))
            return true;
    }
    return !window->query_filters || !keys[0];
}

static void show_scope(CkeWindow *window, size_t found)
{
    const CkeTables *tables = window->tables;
    size_t rows = tables->table->row_count;
    g_autoptr(GString) scope = g_string_new(NULL);
    if (found < rows)
        g_string_printf(scope, "%zu of %zu rows match the search. ", found, rows);
    g_string_append(scope, tables->scope);
    if (found > MAX_ROWS)
        g_string_append_printf(scope, " The first %d of %zu rows; Export saves all.", MAX_ROWS,
                               found);
    g_object_set(cke_window_get(window, "scope"), "label", scope->str, "tooltip-text", scope->str,
                 NULL);
    gtk_label_set_text(cke_window_get(window, "no_rows"),
                       rows > 0 ? "No row matches the search." : tables->why_empty);
    gtk_stack_set_visible_child_name(cke_window_get(window, "table_pages"),
                                     found > 0 ? "rows" : "none");
}

static void fill_rows(CkeWindow *window)
{
    CkeTables *tables = window->tables;
    CkeTable *table = tables->table;
    if (!table)
        return;
    g_autoptr(GList) headers = gtk_tree_view_get_columns(tables->view);
    for (const GList *header = headers; header; header = header->next) {
        size_t column = GPOINTER_TO_SIZE(g_object_get_data(header->data, "column"));
        bool sorts = g_strcmp0(table->columns[column].key, tables->sort_key) == 0;
        if (sorts)
            cke_table_sort(table, column, tables->descending);
        g_object_set(header->data, "sort-indicator", sorts, "sort-order",
                     tables->descending ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING, NULL);
    }
    g_autofree GType *types = g_new(GType, table->column_count + 1);
    for (size_t i = 0; i <= table->column_count; i++)
        types[i] = G_TYPE_STRING;
    g_autoptr(GtkListStore) store = gtk_list_store_newv((int)table->column_count + 1, types);
    g_autoptr(GHashTable) short_names = cke_table_shorten_names(table);
    size_t found = 0;
    g_array_set_size(tables->shown, 0);
    for (size_t row = 0; row < table->row_count; row++) {
        if (!is_found(window, row) || found++ >= MAX_ROWS)
            continue;
        g_array_append_val(tables->shown, row);
        add_row(store, table, short_names, row);
    }
    show_scope(window, found);
    gtk_tree_view_set_model(tables->view, GTK_TREE_MODEL(store));
    gtk_tree_view_set_tooltip_column(tables->view, (int)table->column_count);
}

static void on_header_clicked(CkeWindow *window, GObject *header)
{
    CkeTables *tables = window->tables;
    const CkeColumn *column =
        &tables->table->columns[GPOINTER_TO_SIZE(g_object_get_data(header, "column"))];
    bool again = g_strcmp0(column->key, tables->sort_key) == 0;
    tables->descending = again ? !tables->descending : !cke_column_is_text(column);
    tables->sort_key = column->key;
    fill_rows(window);
}

static bool has_several_devices(const CkeScene *scene)
{
    for (unsigned i = 0; i < scene->documents->len; i++)
        if (cke_count_working_devices(cke_scene_document(scene, i)->trace) > 1)
            return true;
    return false;
}

/* Columns that are all unknown say nothing, and neither does the number of the only device. */
static bool is_worth_showing(const CkeScene *scene, const CkeTable *table, size_t column)
{
    bool is_only = g_str_equal(table->columns[column].key, "device") && !has_several_devices(scene);
    for (size_t row = 0; table->columns[column].title && row < table->row_count; row++) {
        CkeCell cell = cke_table_row(table, row)[column];
        if (is_only ? cell.integer != cke_table_row(table, 0)[column].integer : cell.known)
            return true;
    }
    return false;
}

static bool is_long(const CkeTable *table, size_t column)
{
    for (size_t row = 0; row < table->row_count; row++) {
        CkeCell cell = cke_table_row(table, row)[column];
        if (cell.known && strlen(cell.text) > LONG_NAME)
            return true;
    }
    return false;
}

static void make_columns(CkeWindow *window)
{
    CkeTables *tables = window->tables;
    gtk_tree_view_set_model(tables->view, NULL);
    while (gtk_tree_view_get_n_columns(tables->view) > 0)
        gtk_tree_view_remove_column(tables->view, gtk_tree_view_get_column(tables->view, 0));
    for (size_t i = 0; i < tables->table->column_count; i++) {
        const CkeColumn *column = &tables->table->columns[i];
        if (!is_worth_showing(window->scene, tables->table, i))
            continue;
        bool is_text = cke_column_is_text(column);
        g_autofree char *title = g_strdup(column->title);
        title[0] = g_ascii_toupper(title[0]);
        GtkCellRenderer *renderer = gtk_cell_renderer_text_new();
        g_object_set(renderer, "xalign", is_text ? 0.0F : 1.0F, "xpad", 8, "ypad", 1, NULL);
        GtkTreeViewColumn *header =
            gtk_tree_view_column_new_with_attributes(title, renderer, "text", (int)i, NULL);
        /* Long names give way, so that the figures stay in sight. */
        if (is_text && is_long(tables->table, i))
            cke_name_cell_attach(header, renderer, (int)i);
        g_object_set(header, "clickable", TRUE, "alignment", is_text ? 0.0F : 1.0F, "expand",
                     is_text || !tabs[tables->table_tab].keys[0], NULL);
        g_object_set_data(G_OBJECT(header), "column", GSIZE_TO_POINTER(i));
        g_signal_connect_swapped(header, "clicked", G_CALLBACK(on_header_clicked), window);
        gtk_tree_view_append_column(tables->view, header);
    }
}

static const char *why_empty(const Job *job)
{
    const CkeExcerpt *excerpt = job->excerpt;
    if (job->table->refusal)
        return job->table->refusal;
    if (job->is_idle && cke_selection_is_unrecorded(excerpt->selections))
        return cke_unrecorded_remark;
    if (!excerpt->table)
        return "No kernel's count or time changed.";
    const char *reason = cke_stats_why_empty(excerpt->table, excerpt->selections->trace);
    bool lacks = reason && excerpt->table->lacks;
    return lacks || (reason && !job->is_idle) ? reason : "The device ran nothing in this time.";
}

static void show_result(CkeWindow *window, Job *job)
{
    CkeTables *tables = window->tables;
    /* A comparison's columns change with the selection, so its order is not kept. */
    if (job->tab != tables->table_tab || !job->excerpt->table)
        tables->sort_key = NULL;
    tables->table_tab = job->tab;
    g_free(tables->why_empty);
    tables->why_empty = g_strdup(why_empty(job));
    tables->why_empty[0] = g_ascii_toupper(tables->why_empty[0]);
    g_free(tables->scope);
    tables->scope = g_strconcat(job->scope, job->verdict ? " " : NULL, job->verdict, NULL);
    g_clear_pointer(&tables->table, cke_table_free);
    tables->table = g_steal_pointer(&job->table);
    make_columns(window);
    fill_rows(window);
}

static void tabulate_in_thread(GTask *task, void *source G_GNUC_UNUSED, void *data,
                               GCancellable *cancellable G_GNUC_UNUSED)
{
    Job *job = data;
    g_autofree char *remark = NULL;
    job->table = cke_excerpt_tabulate(job->excerpt, &remark);
    job->is_idle = true;
    for (unsigned i = 0; i < job->excerpt->documents->len; i++)
        job->is_idle &= cke_selection_is_empty(&job->excerpt->selections[i]);
    if (remark) {
        g_free(job->scope);
        job->scope = g_strdup_printf("Second against first: %s.", remark);
    } else if (job->wants_verdict) {
        job->verdict = cke_selection_verdict(job->excerpt->selections);
    }
    g_task_return_boolean(task, true);
}

static char *word_scope(const CkeWindow *window)
{
    const CkeScene *scene = window->scene;
    if (scene->step != CKE_NONE)
        return g_strdup_printf("Step %u%s.", scene->step + 1,
                               cke_scene_document(scene, 0)->large ? " of the sample" : "");
    if (cke_scene_is_partial(scene))
        return g_strdup(cke_scene_has_range(scene)
                            ? "Only the sample's part of the selected time."
                            : "Only the sample. Drag across the lanes to select a time.");
    if (cke_scene_has_range(scene))
        return g_strdup_printf("%s selected.", cke_scene_range_length(scene).text);
    g_autofree char *filter = cke_window_filter_text(window);
    return g_strdup_printf("%s%s. Drag across the lanes to select a part.",
                           *filter ? "Only " : "All time", filter);
}

static void refresh(CkeWindow *window);

static void on_tabulated(GObject *source G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    CkeWindow *window = data;
    Job *job = g_task_get_task_data(G_TASK(result));
    window->tables->busy = false;
    gtk_spinner_stop(cke_window_get(window, "table_spinner"));
    if (job->excerpt->documents == window->scene->documents)
        show_result(window, job);
    if (window->tables->outdated)
        refresh(window);
}

static void refresh(CkeWindow *window)
{
    CkeTables *tables = window->tables;
    const CkeScene *scene = window->scene;
    tables->outdated = tables->busy;
    if (tables->busy || !gtk_widget_get_visible(cke_window_get(window, "tables")))
        return;
    bool has_range = cke_scene_has_range(scene);
    Job *job = g_new(Job, 1);
    *job = (Job){
        .excerpt = cke_excerpt_new(scene, cke_tables_shown(window)),
        .tab = tables->tab,
        .scope = word_scope(window),
        .wants_verdict = has_range && scene->documents->len == 1,
    };
    tables->busy = true;
    gtk_spinner_start(cke_window_get(window, "table_spinner"));
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_tabulated, window);
    g_task_set_task_data(task, job, job_free);
    g_task_run_in_thread(task, tabulate_in_thread);
}

static void on_tab_toggled(CkeWindow *window, GtkToggleButton *button)
{
    if (!gtk_toggle_button_get_active(button))
        return;
    window->tables->tab = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), "tab"));
    refresh(window);
}

void cke_tables_show_next(CkeWindow *window, int unused G_GNUC_UNUSED)
{
    unsigned tab = window->tables->tab;
    do
        tab = (tab + 1) % G_N_ELEMENTS(tabs);
    while (!gtk_widget_get_visible(window->tables->buttons[tab]));
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(window->tables->buttons[tab]), true);
}

static CkeCell cell_of(const CkeTable *table, size_t row, const char *key)
{
    for (size_t column = 0; key && column < table->column_count; column++)
        if (g_str_equal(table->columns[column].key, key))
            return cke_table_row(table, row)[column];
    return (CkeCell){0};
}

static void show_sm(CkeWindow *window, const CkeTable *table, size_t row)
{
    CkeCell file = cell_of(table, row, "file");
    unsigned document = 0;
    while (file.known && document + 1 < window->scene->documents->len &&
           !g_str_equal(file.text, cke_scene_document(window->scene, document)->name))
        document++;
    cke_scene_show_sm(window->scene, document, cell_of(table, row, "device").integer,
                      (uint32_t)cell_of(table, row, "sm").integer);
    cke_window_show_side(window, "selection");
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

/* Activating a row looks for what it stands for in the timeline. */
static void on_row_activated(CkeWindow *window, GtkTreePath *path)
{
    const CkeTables *tables = window->tables;
    size_t row = g_array_index(tables->shown, size_t, gtk_tree_path_get_indices(path)[0]);
    const char *const *keys = tabs[tables->table_tab].keys;
    if (!keys[0]) {
        show_sm(window, tables->table, row);
        return;
    }
    CkeCell kind = cell_of(tables->table, row, "kind");
    CkeCell first = cell_of(tables->table, row, keys[0]);
    CkeCell second = cell_of(tables->table, row, keys[1]);
    if (!first.known)
        return;
    cke_search_for(window,
                   kind.known && g_str_equal(kind.text, "queue") ? CKE_QUERY_QUEUE
                                                                 : tabs[tables->table_tab].finds,
                   first.text, second.known ? second.text : NULL);
    /* A row that stands for nothing in the lanes, such as "(no site)", must not dim them all. */
    if (window->match_count == 0)
        gtk_entry_set_text(cke_window_get(window, "search"), "");
    else
        cke_search_step(window, 1);
}

static void choose_tabs(CkeWindow *window)
{
    CkeTables *tables = window->tables;
    for (unsigned i = 0; i < G_N_ELEMENTS(tabs); i++)
        gtk_widget_set_visible(tables->buttons[i],
                               !tabs[i].applies || tabs[i].applies(window->scene));
    if (!gtk_widget_get_visible(tables->buttons[tables->tab]))
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(tables->buttons[0]), true);
}

static void refresh_comparison(CkeWindow *window)
{
    if (tabs[window->tables->tab].applies == has_two)
        refresh(window);
}

void cke_tables_init(CkeWindow *window)
{
    window->tables = g_new0(CkeTables, 1);
    window->tables->view = cke_window_get(window, "table");
    g_signal_connect_swapped(window->tables->view, "row-activated", G_CALLBACK(on_row_activated),
                             window);
    window->tables->shown = g_array_new(false, false, sizeof(size_t));
    GtkRadioButton *group = NULL;
    for (unsigned i = 0; i < G_N_ELEMENTS(tabs); i++) {
        GtkWidget *button = gtk_radio_button_new_with_label_from_widget(group, tabs[i].title);
        group = GTK_RADIO_BUTTON(button);
        window->tables->buttons[i] = button;
        g_object_set(button, "draw-indicator", FALSE, "focus-on-click", FALSE, "visible", TRUE,
                     NULL);
        g_object_set_data(G_OBJECT(button), "tab", GUINT_TO_POINTER(i));
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_tab_toggled), window);
        gtk_container_add(cke_window_get(window, "table_tabs"), button);
    }
    cke_window_watch(window, CKE_CHANGED_SCENE, choose_tabs);
    cke_window_watch(window, CKE_CHANGED_RANGE, refresh);
    cke_window_watch(window, CKE_CHANGED_FINDINGS, refresh_comparison);
    cke_window_watch(window, CKE_CHANGED_SEARCH, fill_rows);
}

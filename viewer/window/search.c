#include "viewer/window/search.h"

#include "viewer/timeline/navigate.h"

enum {
    SHOWN_COLUMNS = 120,
};

/* The time that was searched, or NULL for all. */
static const char *name_searched(const CkeWindow *window)
{
    const char *name = NULL;
    for (unsigned i = 0; i < window->scene->documents->len; i++) {
        const CkeDocument *document = cke_scene_document(window->scene, i);
        if (document->large)
            return " in the sample";
        if (cke_trace_is_part(document->trace))
            name = " in this time";
    }
    return name;
}

static void show_count(CkeWindow *window, uint64_t position)
{
    const char *where = name_searched(window);
    g_autofree char *text =
        position > 0 ? g_strdup_printf("%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT "%s", position,
                                       window->match_count, where ? where : "")
                     : g_strdup_printf("%" G_GUINT64_FORMAT "%s", window->match_count,
                                       where ? where : " found");
    GtkWidget *label = cke_window_get(window, "search_count");
    gtk_label_set_text(GTK_LABEL(label), text);
    gtk_widget_set_visible(label, window->scene->matches != NULL);
}

/* Takes the query, which may be NULL. */
static void search(CkeWindow *window, CkeQuery *query, bool filters)
{
    bool filtered = window->query_filters;
    g_clear_pointer(&window->query, cke_query_free);
    window->query = query;
    window->query_filters = filters;
    window->match_count = cke_scene_search(window->scene, query);
    show_count(window, 0);
    cke_window_refresh(window, filters || filtered ? CKE_CHANGED_SEARCH : CKE_CHANGED_VIEW);
}

static void on_typed(CkeWindow *window, GtkEntry *entry)
{
    const char *text = gtk_entry_get_text(entry);
    if (window->scene)
        search(window, *text ? cke_query_new(CKE_QUERY_TEXT, text, NULL) : NULL, *text);
}

void cke_search_for(CkeWindow *window, CkeQueryKind kind, const char *text, const char *other)
{
    CkeQuery *query = cke_query_new(kind, text, other);
    char *(*shorten)(const char *) =
        kind == CKE_QUERY_NAME ? cke_text_short_name : cke_text_printable;
    g_autofree char *first = shorten(text);
    g_autofree char *second = other ? shorten(other) : NULL;
    g_autofree char *both = g_strconcat(first, other ? "|" : NULL, second, NULL);
    g_autofree char *shown = cke_text_fit(both, SHOWN_COLUMNS);
    GtkEntry *entry = cke_window_get(window, "search");
    g_signal_handlers_block_by_func(entry, on_typed, window);
    gtk_entry_set_text(entry, shown);
    g_signal_handlers_unblock_by_func(entry, on_typed, window);
    search(window, query, false);
}

void cke_search_again(CkeWindow *window)
{
    window->match_count = cke_scene_search(window->scene, window->query);
    show_count(window, 0);
}

void cke_search_step(CkeWindow *window, int direction)
{
    uint64_t position = cke_scene_next_match(window->scene, direction);
    show_count(window, position);
    if (position == 0)
        return;
    /* The next keys are meant for the match, and Enter works there too. */
    gtk_widget_grab_focus(cke_window_get(window, "area"));
    cke_window_show_side(window, "selection");
    cke_window_refresh(window, CKE_CHANGED_ITEM);
}

void cke_search_init(CkeWindow *window)
{
    g_signal_connect_swapped(cke_window_get(window, "search"), "changed", G_CALLBACK(on_typed),
                             window);
}

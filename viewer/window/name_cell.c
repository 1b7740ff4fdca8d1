#include "viewer/window/name_cell.h"

#include "report/text.h"

#include <string.h>

enum {
    FEWEST_COLUMNS = 16,
    PADDING_COLUMNS = 3,
    /* The differences from more would not fit. */
    MOST_COMPARED = 16,
};

static size_t room_of(GtkTreeViewColumn *header)
{
    PangoContext *context =
        gtk_widget_get_pango_context(gtk_tree_view_column_get_tree_view(header));
    PangoFontMetrics *metrics = pango_context_get_metrics(context, NULL, NULL);
    int digit = MAX(PANGO_PIXELS(pango_font_metrics_get_approximate_digit_width(metrics)), 1);
    pango_font_metrics_unref(metrics);
    return MAX(gtk_tree_view_column_get_width(header) / digit - PADDING_COLUMNS, FEWEST_COLUMNS);
}

/* The model keeps them, so that each cell need not copy all others. */
static const GPtrArray *names_of(GtkTreeModel *model, int column)
{
    g_autofree char *key = g_strdup_printf("names %d", column);
    GPtrArray *names = g_object_get_data(G_OBJECT(model), key);
    if (names)
        return names;
    names = g_ptr_array_new_with_free_func(g_free);
    g_object_set_data_full(G_OBJECT(model), key, names, (GDestroyNotify)g_ptr_array_unref);
    GtkTreeIter row;
    for (bool has = gtk_tree_model_get_iter_first(model, &row); has;
         has = gtk_tree_model_iter_next(model, &row)) {
        char *name = NULL;
        gtk_tree_model_get(model, &row, column, &name, -1);
        g_ptr_array_add(names, name);
    }
    return names;
}

static void set_text(GtkTreeViewColumn *header, GtkCellRenderer *renderer, GtkTreeModel *model,
                     GtkTreeIter *row, void *column)
{
    g_autofree char *name = NULL;
    gtk_tree_model_get(model, row, GPOINTER_TO_INT(column), &name, -1);
    size_t room = room_of(header);
    const GPtrArray *names = names_of(model, GPOINTER_TO_INT(column));
    const char *alike[MOST_COMPARED];
    size_t count = 0;
    for (guint i = 0; i < names->len && count < MOST_COMPARED; i++)
        if (strncmp(name, names->pdata[i], room) == 0 && !g_str_equal(name, names->pdata[i]))
            alike[count++] = names->pdata[i];
    g_autofree char *fitted = count ? cke_text_fit_among(name, alike, count, room) : NULL;
    g_object_set(renderer, "text", fitted ? fitted : name, NULL);
}

void cke_name_cell_attach(GtkTreeViewColumn *header, GtkCellRenderer *renderer, int column)
{
    g_object_set(renderer, "ellipsize", PANGO_ELLIPSIZE_END, "width-chars", FEWEST_COLUMNS, NULL);
    gtk_tree_view_column_set_cell_data_func(header, renderer, set_text, GINT_TO_POINTER(column),
                                            NULL);
}

#include "viewer/window/widgets.h"

#include <math.h>

static CkeColour theme_colour(GtkWidget *widget, const char *name, CkeColour otherwise)
{
    GdkRGBA colour;
    if (!gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), name, &colour))
        return otherwise;
    return (CkeColour)(lround(colour.red * 255) << 16 | lround(colour.green * 255) << 8 |
                       lround(colour.blue * 255));
}

CkeTheme cke_widget_theme(GtkWidget *widget)
{
    CkeTheme plain = cke_theme_default(false);
    return cke_theme_derive(theme_colour(widget, "theme_base_color", plain.background),
                            theme_colour(widget, "theme_text_color", plain.text),
                            theme_colour(widget, "theme_selected_bg_color", plain.accent));
}

void cke_widget_add_class(void *widget, const char *style_class)
{
    gtk_style_context_add_class(gtk_widget_get_style_context(widget), style_class);
}

void cke_container_clear(void *container)
{
    g_autoptr(GList) children = gtk_container_get_children(container);
    for (const GList *child = children; child; child = child->next)
        gtk_widget_destroy(child->data);
}

static GtkWidget *add_label(void *container, const char *text, const char *style_class)
{
    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0F, "visible", TRUE, NULL);
    if (style_class)
        cke_widget_add_class(label, style_class);
    if (container)
        gtk_container_add(container, label);
    return label;
}

GtkWidget *cke_line_add(void *container, const char *text, const char *style_class)
{
    GtkWidget *label = add_label(container, text, style_class);
    gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_END);
    return label;
}

GtkWidget *cke_paragraph_add(void *container, const char *text, const char *style_class)
{
    GtkWidget *label = add_label(container, text, style_class);
    g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);
    /* A hyphen in a broken name would look like a part of it. */
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(false));
    gtk_label_set_attributes(GTK_LABEL(label), attributes);
    return label;
}

GtkWidget *cke_sentence_add(void *container, const char *lead, const char *sentence,
                            const char *style_class)
{
    static const char *const typesetting[][2] = {
        {"`([^`]*)`", "<b>\\1</b>"},
        {" -&gt; ", " → "},
        {"(\\d) us\\b", "\\1 µs"},
    };
    g_autofree char *markup = g_markup_printf_escaped("<b>%s</b>%s", lead, sentence);
    for (size_t i = 0; i < G_N_ELEMENTS(typesetting); i++) {
        g_autoptr(GRegex) regex = g_regex_new(typesetting[i][0], 0, 0, NULL);
        g_autofree char *before = markup;
        markup = g_regex_replace(regex, before, -1, 0, typesetting[i][1], 0, NULL);
    }
    GtkWidget *label = cke_paragraph_add(container, NULL, style_class);
    gtk_label_set_markup(GTK_LABEL(label), markup);
    return label;
}

/* Small pieces that the window's panels are built from. Text is never taken as markup. */
#pragma once

#include "viewer/timeline/theme.h"

#include <gtk/gtk.h>
#include <stdbool.h>

void cke_widget_add_class(void *widget, const char *style_class);
void cke_container_clear(void *container);

/* The timeline's colours under the widget's GTK theme. */
CkeTheme cke_widget_theme(GtkWidget *widget);

/* One line that is shortened to fit. `style_class` may be NULL. */
GtkWidget *cke_line_add(void *container, const char *text, const char *style_class);

/* Wrapped text. */
GtkWidget *cke_paragraph_add(void *container, const char *text, const char *style_class);

/* A paragraph from a sentence that was worded for the terminal: `names` turn bold, "->" becomes an
 * arrow and "us" becomes "µs". `lead` goes before it in bold, and may be "". */
GtkWidget *cke_sentence_add(void *container, const char *lead, const char *sentence,
                            const char *style_class);

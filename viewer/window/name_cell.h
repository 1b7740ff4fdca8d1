/* Long names in a column of a table. Where the column is too narrow to tell two apart, as with the
 * instances of a template, they give up their middle for the words in which they differ. */
#pragma once

#include <gtk/gtk.h>

/* `column` is the model's, and holds printable text. */
void cke_name_cell_attach(GtkTreeViewColumn *header, GtkCellRenderer *renderer, int column);

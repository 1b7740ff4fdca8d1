/* A table as aligned text, CSV and JSON. */
#include "report/table.h"

#include <math.h>

enum {
    DECIMALS = 4,
    GAP = 2,
    NARROWEST_TEXT = 12,
    COMFORTABLE_TEXT = 24,
    LONGEST_NAME = 72,
};

char *cke_table_cell_text(const CkeTable *table, size_t row, size_t column)
{
    CkeCell cell = cke_table_row(table, row)[column];
    if (!cell.known)
        return g_strdup("-");
    switch (table->columns[column].type) {
    case CKE_COLUMN_TEXT:
        return cke_text_printable(cell.text);
    case CKE_COLUMN_NAME:
        return cke_text_short_name(cell.text);
    case CKE_COLUMN_INTEGER:
        return g_strdup_printf("%" G_GINT64_FORMAT, cell.integer);
    case CKE_COLUMN_DURATION:
        return g_strdup(cke_text_duration(cell.integer).text);
    case CKE_COLUMN_PERCENT:
        return g_strdup(cke_text_percent(llround(MIN(cell.decimal, 1e6) * 1e12), 1e14).text);
    case CKE_COLUMN_DECIMAL:
        break;
    }
    return g_strdup(cke_text_decimal(cell.decimal, 2).text);
}

GHashTable *cke_table_shorten_names(const CkeTable *table)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < table->row_count * table->column_count; i++) {
        CkeCell cell = table->cells[i];
        if (table->columns[i % table->column_count].type != CKE_COLUMN_NAME || !cell.known ||
            g_hash_table_contains(names, cell.text))
            continue;
        char *function = cke_text_short_name(cell.text);
        char *owner = g_hash_table_lookup(owners, function);
        if (owner) {
            g_hash_table_insert(names, owner, cke_text_distinct_name(owner));
            g_hash_table_insert(names, (char *)cell.text, cke_text_distinct_name(cell.text));
        } else {
            g_hash_table_insert(names, (char *)cell.text, g_strdup(function));
        }
        g_hash_table_insert(owners, function, (char *)cell.text);
    }
    return names;
}

static char *shown_text(const CkeTable *table, GHashTable *names, size_t row, size_t column)
{
    CkeCell cell = cke_table_row(table, row)[column];
    if (table->columns[column].type == CKE_COLUMN_NAME && cell.known)
        return cke_text_fit_ends(g_hash_table_lookup(names, cell.text), LONGEST_NAME);
    return cke_table_cell_text(table, row, column);
}

/* A width of 0 leaves the column out. */
static void measure(const CkeTable *table, GHashTable *names, size_t *widths)
{
    for (size_t column = 0; column < table->column_count; column++) {
        const char *title = table->columns[column].title;
        for (size_t row = 0; title && row < table->row_count; row++) {
            if (!cke_table_row(table, row)[column].known)
                continue;
            g_autofree char *text = shown_text(table, names, row, column);
            size_t width = MAX(cke_text_width(text), cke_text_width(title));
            widths[column] = MAX(widths[column], width);
        }
    }
}

static size_t line_width(const CkeTable *table, const size_t *widths, size_t text_limit)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (widths[i] > 0)
            total += GAP + (cke_column_is_text(&table->columns[i]) ? MIN(widths[i], text_limit)
                                                                   : widths[i]);
    }
    return total > 0 ? total - GAP : 0;
}

/* Drops the sparest columns, all of them where they tie, and returns how many. */
static size_t drop_columns(const CkeTable *table, size_t *widths)
{
    int highest = 0;
    for (size_t i = 0; i < table->column_count; i++)
        highest = widths[i] > 0 ? MAX(highest, table->columns[i].spare) : highest;
    size_t dropped = 0;
    for (size_t i = 0; highest > 0 && i < table->column_count; i++) {
        if (widths[i] > 0 && table->columns[i].spare == highest) {
            widths[i] = 0;
            dropped++;
        }
    }
    return dropped;
}

/* Whether the first column is a number that all rows share, as that of the only device. */
static bool has_idle_first_column(const CkeTable *table)
{
    return table->section_columns > 0 && table->row_count > 0 &&
           table->columns[0].type == CKE_COLUMN_INTEGER &&
           cke_table_row(table, 0)->integer == cke_table_row(table, table->row_count - 1)->integer;
}

/* Returns how many columns had to go. */
static size_t fit(const CkeTable *table, size_t *widths, size_t columns)
{
    size_t dropped = 0;
    if (line_width(table, widths, columns) > columns && has_idle_first_column(table)) {
        widths[0] = 0;
        dropped++;
    }
    for (size_t more = 1; more > 0 && line_width(table, widths, COMFORTABLE_TEXT) > columns;) {
        more = drop_columns(table, widths);
        dropped += more;
    }
    size_t text_limit = columns;
    while (text_limit > NARROWEST_TEXT && line_width(table, widths, text_limit) > columns)
        text_limit--;
    for (size_t i = 0; i < table->column_count; i++) {
        if (cke_column_is_text(&table->columns[i]))
            widths[i] = MIN(widths[i], text_limit);
    }
    return dropped;
}

#define TITLE_ROW SIZE_MAX

static void append_line(const CkeTable *table, GHashTable *names, size_t row, const size_t *widths,
                        GString *out)
{
    size_t start = out->len;
    for (size_t i = 0; i < table->column_count; i++) {
        if (widths[i] == 0)
            continue;
        const CkeColumn *column = &table->columns[i];
        g_autofree char *text =
            row == TITLE_ROW ? g_strdup(column->title) : shown_text(table, names, row, i);
        if (cke_column_is_text(column)) {
            g_autofree char *fitted = cke_text_fit_ends(text, widths[i]);
            cke_text_append_padded(out, fitted, widths[i]);
        } else {
            g_string_append_printf(out, "%*s", (int)widths[i], text);
        }
        g_string_append_printf(out, "%*s", GAP, "");
    }
    while (out->len > start && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
}

void cke_table_append_text(const CkeTable *table, GString *out, CkeTerminal terminal)
{
    g_autofree size_t *widths = g_new0(size_t, table->column_count);
    g_autoptr(GHashTable) names = cke_table_shorten_names(table);
    measure(table, names, widths);
    size_t dropped = terminal.columns ? fit(table, widths, terminal.columns) : 0;

    g_string_append(out, terminal.colour ? "\033[1m" : "");
    append_line(table, names, TITLE_ROW, widths, out);
    g_string_append(out, terminal.colour ? "\033[0m\n" : "\n");
    for (size_t row = 0; row < table->row_count; row++) {
        if (row > 0 && cke_table_starts_section(table, row))
            g_string_append_c(out, '\n');
        append_line(table, names, row, widths, out);
        g_string_append_c(out, '\n');
    }
    if (dropped > 0)
        g_string_append_printf(out, "(%s more in a wider terminal)\n",
                               cke_text_count((int64_t)dropped, "column").text);
}

static bool is_integer(const CkeColumn *column)
{
    return column->type == CKE_COLUMN_INTEGER || column->type == CKE_COLUMN_DURATION;
}

static void append_csv_cell(GString *line, const CkeColumn *column, CkeCell cell)
{
    if (!cell.known)
        return;
    if (cke_column_is_text(column))
        cke_text_append_csv(line, cell.text);
    else if (is_integer(column))
        g_string_append_printf(line, "%" G_GINT64_FORMAT, cell.integer);
    else
        g_string_append(line, cke_text_decimal(cell.decimal, DECIMALS).text);
}

void cke_table_write_csv(const CkeTable *table, FILE *stream)
{
    for (size_t i = 0; i < table->column_count; i++)
        fprintf(stream, "%s%c", table->columns[i].key, i + 1 < table->column_count ? ',' : '\n');
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; row < table->row_count; row++) {
        g_string_truncate(line, 0);
        for (size_t i = 0; i < table->column_count; i++) {
            append_csv_cell(line, &table->columns[i], cke_table_row(table, row)[i]);
            g_string_append_c(line, i + 1 < table->column_count ? ',' : '\n');
        }
        fputs(line->str, stream);
    }
}

void cke_table_write_members(const CkeTable *table, size_t row, CkeJson *json)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const CkeColumn *column = &table->columns[i];
        CkeCell cell = cke_table_row(table, row)[i];
        if (!cell.known)
            cke_json_null(json, column->key);
        else if (cke_column_is_text(column))
            cke_json_string(json, column->key, cell.text);
        else if (is_integer(column))
            cke_json_integer(json, column->key, cell.integer);
        else
            cke_json_decimal(json, column->key, cell.decimal, DECIMALS);
    }
}

void cke_table_write_json(const CkeTable *table, CkeJson *json, const char *key)
{
    cke_json_begin_array(json, key);
    for (size_t row = 0; row < table->row_count; row++) {
        cke_json_begin_object(json, NULL);
        cke_table_write_members(table, row, json);
        cke_json_end_object(json);
    }
    cke_json_end_array(json);
}

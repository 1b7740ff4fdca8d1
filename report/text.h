/* Figures and names as text. Nothing here depends on the locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What the place that text goes to can show. */
typedef struct {
    size_t columns; /* 0 when the stream is no terminal */
    bool colour;    /* a terminal, and NO_COLOR is not set */
    bool unicode;   /* the same, and the locale is UTF-8 */
} CkeTerminal;

/* Returned by value, so that `cke_text_duration(ns).text` can be an argument of printf(). */
typedef struct {
    char text[64];
} CkeLabel;

/* Three significant digits: "8.04 ms", "12.5 us". */
CkeLabel cke_text_duration(int64_t ns);

/* The same with "µs", for pictures and the window. */
CkeLabel cke_text_duration_typeset(int64_t ns);

/* "12.3%". Only none and all of it print as "0%" and "100%"; so a whole of 0 gives "0%". */
CkeLabel cke_text_percent(int64_t part, int64_t whole);

/* "512 B", "1.50 MiB". */
CkeLabel cke_text_bytes(int64_t bytes);

/* "1 kernel", "8 kernels". */
CkeLabel cke_text_count(int64_t count, const char *noun);

/* A new string for a grid or block, such as "128x4" where `times` is "x". NULL when unknown. */
char *cke_text_sides(int64_t x, int64_t y, int64_t z, const char *times);

/* With a point and `decimals` digits (0 to 9) after it. */
CkeLabel cke_text_decimal(double value, int decimals);

/* Reads "1.5ms" exactly, and rounds down to nanoseconds. Units: ns, us, µs, ms, s, min. */
bool cke_text_parse_duration(const char *text, int64_t *ns);

/* The functions below take any bytes. Those that return a string return a new one. */

/* One line of valid UTF-8 without control codes, safe for a terminal. Markup still needs escaping.
 */
char *cke_text_printable(const char *text);

/* Printable, and only the function of a C++ signature: "void ns::gemm<8>(float*)" gives "gemm". */
char *cke_text_short_name(const char *name);

/* Longer, to tell overloads and instances apart: "gemm<8>(float*)", with no namespace anywhere. */
char *cke_text_distinct_name(const char *name);

/* The terminal columns that the printable form takes. */
size_t cke_text_width(const char *text);

/* Printable, and cut to `columns` with "..." in place of the rest. */
char *cke_text_fit(const char *text, size_t columns);

/* The same with "..." in the middle, because paths and generated names often differ only at their
 * ends. Text with brackets keeps its start alone. */
char *cke_text_fit_ends(const char *text, size_t columns);

/* A printable name, cut to about `columns` with "…" so that it still differs from each of the other
 * printable `names`: it keeps its start, and each word in which it first differs from one. */
char *cke_text_fit_among(const char *name, const char *const *names, size_t count, size_t columns);

/* Fits the text and pads it with spaces on the right. */
void cke_text_append_padded(GString *out, const char *text, size_t columns);

/* A printable paragraph and a newline. `lead` starts the first line, and the others are indented as
 * far. Lines break at spaces to stay within `columns`; 0 never breaks them. */
void cke_text_append_wrapped(GString *out, const char *lead, const char *text, size_t columns);

/* The same with a format. */
G_GNUC_PRINTF(4, 5)
void cke_text_append_paragraph(GString *out, CkeTerminal terminal, const char *lead,
                               const char *format, ...);

/* "(3 rows more with --top 0)" on a line of its own, unless `count` is 0. */
void cke_text_append_more(GString *out, size_t count, const char *noun, const char *where);

/* A quoted CSV cell. Control codes other than tabs and line breaks are dropped, and what a
 * spreadsheet would run as a formula gets an apostrophe in front. */
void cke_text_append_csv(GString *out, const char *text);

#include "cli/console.h"

#include "cli/command.h"

#include <sys/ioctl.h>
#include <unistd.h>

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = cke_text_printable(message);
    fprintf(stderr, "ckeprof: %s\n", printable);
}

void cke_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int cke_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return CKE_EXIT_BAD_INPUT;
}

CkeTerminal cke_terminal_of(FILE *stream)
{
    if (!isatty(fileno(stream)))
        return (CkeTerminal){0};
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    const char *no_colour = g_getenv("NO_COLOR");
    bool plain = (no_colour && *no_colour) || g_strcmp0(g_getenv("TERM"), "dumb") == 0;
    return (CkeTerminal){.columns = size.ws_col ? size.ws_col : 80,
                         .colour = !plain,
                         .unicode = !plain && g_get_charset(NULL)};
}

size_t cke_help_columns(FILE *stream)
{
    enum {
        WIDEST = 100
    };
    size_t columns = cke_terminal_of(stream).columns;
    return columns > 0 ? MIN(columns, WIDEST) : WIDEST;
}

void cke_print_wrapped(FILE *stream, const char *lead, const char *text, size_t columns)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    cke_text_append_wrapped(lines, lead, text, columns);
    fputs(lines->str, stream);
}

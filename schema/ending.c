#include "schema/ending.h"

#include <signal.h>

static bool read_number(const CkeTrace *trace, const char *key, int *number)
{
    const char *text = cke_trace_meta(trace, key);
    gint64 value = 0;
    bool is_valid = text && g_ascii_string_to_signed(text, 10, 0, 255, &value, NULL);
    *number = (int)value;
    return is_valid;
}

CkeEnding cke_trace_ending(const CkeTrace *trace)
{
    CkeEnding ending = {0};
    ending.is_known = read_number(trace, "exit_status", &ending.status);
    /* In a merged trace, the signal may be another rank's than the status. */
    if (read_number(trace, "exit_signal", &ending.signal) && ending.status != 128 + ending.signal)
        ending.signal = 0;
    const char *when = cke_trace_meta(trace, "exit_when");
    ending.was_killed = g_strcmp0(when, CKE_EXIT_AFTER_KILL) == 0;
    bool was_over = g_strcmp0(when, CKE_EXIT_AFTER_DURATION) == 0 ||
                    g_strcmp0(when, CKE_EXIT_AFTER_CAPTURE) == 0;
    /* By the status, because a script around the program passes on only that. */
    int asked = ending.status - 128;
    ending.was_stopped = was_over && (asked == SIGTERM || asked == SIGINT || asked == SIGHUP);
    ending.has_failed = ending.status != 0 && !ending.was_killed && !ending.was_stopped;
    ending.failed_early = ending.has_failed && !was_over;
    return ending;
}

bool cke_trace_is_complete(const CkeTrace *trace)
{
    CkeEnding ending = cke_trace_ending(trace);
    return trace->ended_cleanly && trace->lost == 0 && !(ending.signal && ending.failed_early);
}

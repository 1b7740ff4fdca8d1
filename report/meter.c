#include "report/meter.h"

#include <stdio.h>
#include <unistd.h>

enum {
    QUIET_MICROSECONDS = 500000,
    REDRAW_MICROSECONDS = 100000,
};

#define WIDEST "ckeprof: reading, 100%"

static bool draw(double fraction, void *data)
{
    CkeMeter *meter = data;
    gint64 now_us = g_get_monotonic_time();
    if (now_us < meter->next_us)
        return true;
    *meter = (CkeMeter){now_us + REDRAW_MICROSECONDS, true};
    fprintf(stderr, "\rckeprof: reading, %3d%%", (int)(100 * fraction));
    return true;
}

CkeProgress cke_meter_begin(CkeMeter *meter)
{
    *meter = (CkeMeter){g_get_monotonic_time() + QUIET_MICROSECONDS, false};
    return (CkeProgress){.report = isatty(STDERR_FILENO) ? draw : NULL, .data = meter};
}

void cke_meter_end(CkeMeter *meter)
{
    if (meter->is_shown)
        fprintf(stderr, "\r%*s\r", (int)sizeof WIDEST - 1, "");
    meter->is_shown = false;
}

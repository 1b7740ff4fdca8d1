/* Shows on a terminal how far the reading of a slow file has come. */
#pragma once

#include "schema/progress.h"

#include <glib.h>

typedef struct {
    gint64 next_us; /* when to draw again */
    bool is_shown;
} CkeMeter;

/* The result reports to nobody unless stderr is a terminal. A quick read shows nothing. */
CkeProgress cke_meter_begin(CkeMeter *meter);

/* Erases it. Call this before printing anything. */
void cke_meter_end(CkeMeter *meter);

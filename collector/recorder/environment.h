/* The environment that puts the collector into a program and tells it what to do. */
#pragma once

#include "collector/recorder/listener.h"
#include "collector/recorder/recorder.h"
#include "schema/trace.h"

/* `window` is on the host clock. Free the result with g_strfreev(). */
char **cke_environment_new(const CkeRecordOptions *options, const CkeListener *listener,
                           CkeInterval window);

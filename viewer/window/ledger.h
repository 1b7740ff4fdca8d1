/* The ledger of the scope as a bar under the banner, with the device's main figures beside it. */
#pragma once

#include "report/json.h"
#include "viewer/window/window.h"

void cke_ledger_bars_init(CkeWindow *window);

/* For the log of frames: the member "ledgers", with each bar's nanoseconds by line. */
void cke_ledger_bars_write(const CkeWindow *window, CkeJson *json);

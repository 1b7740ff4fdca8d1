/* The side panel's details of the selected item, or of the selected gap. */
#pragma once

#include "viewer/window/window.h"

void cke_selection_panel_init(CkeWindow *window);

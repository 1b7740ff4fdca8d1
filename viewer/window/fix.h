/* Shows a finding's predicted step under the measured one. While it shows, it follows the scope. */
#pragma once

#include "viewer/window/window.h"

typedef struct {
    unsigned document;
    uint32_t device;
    CkeCause cause; /* CKE_CAUSE_NONE for no fix */
} CkeFixChoice;

void cke_fix_init(CkeWindow *window);

/* Shows it or, where it shows already, hides it. */
void cke_fix_toggle(CkeWindow *window, CkeFixChoice choice);
void cke_fix_hide(CkeWindow *window);

/* Goes through the findings that predict a gain, and after the last shows none. */
void cke_fix_show_next(CkeWindow *window, int unused);

bool cke_fix_is_pending(void);

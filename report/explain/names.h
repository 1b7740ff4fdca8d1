/* How the user's names stand in a sentence. */
#pragma once

#include <glib.h>

#define CKE_WORDING_NAME_COLUMNS 60

/* The short form of a kernel's or a call's name, in backquotes. */
void cke_wording_append_name(GString *out, const char *name);

/* ckeprof's own messages, and what the terminal can show. */
#pragma once

#include "analysis/text.h"

#include <stdio.h>

/* Prints "ckeprof: MESSAGE" on stderr, as one line without control codes. */
void cke_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, and returns CKE_EXIT_BAD_INPUT. */
int cke_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

CkeTerminal cke_terminal_of(FILE *stream);

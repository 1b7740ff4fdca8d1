/* The programs that draw. They stand beside ckeprof, so that it needs no GTK or Cairo itself. */
#pragma once

/* Replaces this process with `program`, which gets the arguments after argv[0]. Returns an exit
 * status only when that failed; `missing` is the advice for a build without the program. */
int cke_companion_execute(const char *program, char **argv, const char *missing);

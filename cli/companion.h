/* The files that stand beside ckeprof. The programs that draw are among them, so that it needs no
 * GTK or Cairo itself. */
#pragma once

/* A new absolute path for one that is relative to the folder of the running ckeprof, such as
 * "ckeprof-view" or "../lib/ckeprof/NAME". The file need not exist. */
char *cke_path_beside_program(const char *relative);

/* Replaces this process with `program`, which gets the arguments after argv[0]. Returns an exit
 * status only when that failed; `missing` is the advice for a build without the program. */
int cke_companion_execute(const char *program, char **argv, const char *missing);

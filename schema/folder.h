/* A folder stands for the traces in it, wherever several traces are taken. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A new list, for g_strfreev(), with each folder among `paths` replaced by its traces, and `rank-2`
 * before `rank-10`. Logs, settings, hidden files and subfolders are passed over. Fails for a folder
 * that cannot be read or holds no trace. */
char **cke_folders_expand(char *const *paths, GError **error);

/* The same, with the files of `ckeprof ranks --summary` too. */
char **cke_folders_expand_with_summaries(char *const *paths, GError **error);

/* Whether it is such a file, plain or gzipped. A pipe never is. */
bool cke_path_is_summary(const char *path);

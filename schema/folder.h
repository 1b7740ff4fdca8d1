/* A folder stands for the traces in it, wherever several traces are taken. */
#pragma once

#include <glib.h>

/* A new list, for g_strfreev(), with each folder among `paths` replaced by its traces, and `rank-2`
 * before `rank-10`. Logs, settings, hidden files and subfolders are passed over. Fails for a folder
 * that cannot be read or holds no trace. */
char **cke_folders_expand(char *const *paths, GError **error);

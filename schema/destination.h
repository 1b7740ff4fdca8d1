/* Whether a file that the user named may be written, and the words for when it cannot. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Makes a limit on file size fail a write, as a full disk does, and not end the process. Programs
 * that it executes are not affected. */
void cke_destination_survive_size_limit(void);

/* Whether `path` is a regular file that one of `others` names too, by whatever link. */
bool cke_destination_is_among(const char *path, char *const *others);

/* Refuses what is no regular file, one of `inputs`, and an existing file unless `replace`.
 * `inputs` may be NULL. */
bool cke_destination_check(const char *path, char *const *inputs, bool replace, GError **error);

/* Replaces the file whole or not at all. A G_FILE_ERROR has the bare cause for its message. */
bool cke_destination_replace(const char *path, const void *bytes, size_t size, GError **error);

/* These return false. */
bool cke_destination_exists(const char *path, GError **error);
bool cke_destination_fail(const char *path, const char *cause, GError **error);

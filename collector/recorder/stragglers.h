/* Descendants that outlive the program without having used a device, and so may still do so.
 *
 * They are looked up in /proc, by the token in their environment. Adopting them as a subreaper
 * would hang those that wait for their parent to become process 1. */
#pragma once

#include <stdbool.h>

typedef struct {
    int pid;     /* of one of them, or 0 */
    bool unsure; /* one may be hidden, as happens during fork and exec */
} CkeStragglers;

/* Leaves out daemons: those that have a session of their own. */
CkeStragglers cke_stragglers_find(const char *token);

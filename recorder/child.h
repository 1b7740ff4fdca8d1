/* The traced program as a child process: starting it, and passing signals on to it. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

typedef struct {
    pid_t pid;
    bool has_ended;
    int wait_status;
    bool interrupted;     /* after its end, a signal asked the recorder to stop waiting */
    unsigned unreachable; /* at least so many descendants could not reach the socket */
    bool keeps_usr1;      /* set this to have SIGUSR1 counted, and not forwarded, */
    unsigned usr1_count;  /* here */
    int signals;          /* a descriptor that is readable when cke_child_update() has work */
    sigset_t caller_mask;
    struct sigaction caller_child_action;
} CkeChild;

/* Whether the program exists and may be executed, as far as that can be told without trying. */
bool cke_child_check(const char *program, GError **error);

/* Blocks the signals that are meant for the program, even if it fails. Nothing unblocks them. */
bool cke_child_start(CkeChild *child, char **command, char **environment, GError **error);

/* Forwards signals and notices the program's end. Never blocks. */
void cke_child_update(CkeChild *child);

void cke_child_clear(CkeChild *child);

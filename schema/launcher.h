/* Which rank of which job a process is, by the variables that its launcher set. */
#pragma once

#include "schema/trace.h"

/* Whether "NAME=..." is one of those variables. */
bool cke_launcher_sets(const char *assignment);

/* Reads NAME=VALUE lines, and removes the launchers' own: a job's name may hold a host's. */
CkeMembership cke_launcher_take(char *environment);

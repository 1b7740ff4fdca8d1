/* Finds threads that have queues and buffers of their own, and yet launch only when another's wait
 * ends. That is how a lock looks which is held while waiting. */
#pragma once

#include "analysis/explain/facts/facts.h"

/* After cke_host_follow(), which blames such launches on the wait itself. */
void cke_turns_find(CkeFacts *facts);

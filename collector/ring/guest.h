/* How a collector, as a guest in the traced process, sends records to the recorder.
 *
 * Every function is safe from any thread, keeps errno, and does nothing harmful when there is no
 * recorder. The first record makes the ring, so a process that sends none costs nothing. A record
 * is safe once sent: the recorder reads it even if the process is killed straight away.
 *
 * A forked child gets a ring of its own, in which no string, stack, device or queue is defined. */
#pragma once

#include "collector/ring/ring.h"
#include "collector/ring/settings.h"
#include "collector/ring/wire.h"

#include <pthread.h>
#include <stddef.h>

#define CKE_EXPORT __attribute__((visibility("default")))

/* The kernel's id of the calling thread, without a system call. */
uint32_t cke_guest_tid(void);

/* Makes the ring if need be, which takes a few milliseconds: call it before timing anything. False
 * when the recorder cannot be reached or is known to be gone, and in a signal handler that has
 * interrupted a send. */
bool cke_guest_connect(void);

/* The ring, which is made if need be, or NULL. Takes no lock once it exists. */
CkeRing *cke_guest_ring(void);

/* Sends a CkeWire* struct whose header has its type, api, clock and flags. A full ring blocks the
 * caller for a second at most; after that records are dropped, and counted, until there is
 * space. */
void cke_guest_send(const void *record, size_t size);
void cke_guest_send_with_text(const void *record, size_t size, const char *text);

/* False if the record was dropped. */
bool cke_guest_send_with_tail(const void *record, size_t size, const void *tail, size_t tail_size);

/* More than half of the ring is in use. A thread of ours with much to send waits while this is
 * true, so that the program's own threads never find the ring full. */
bool cke_guest_is_crowded(void);

/* The id of a text, or 0 for NULL and "". Texts are remembered for the life of the process, and
 * each call hashes its text, so keep the id where it is needed for every launch. */
uint32_t cke_guest_string(const char *text);

/* As CkeWireState and CkeWireQueueName. */
void cke_guest_buffering(CkeApi api, CkeClockKind clock, bool buffering);
void cke_guest_name_queue(CkeApi api, uint64_t queue, const char *name);

/* Time that the calling thread spent on the host's clock. `call` may be 0. */
void cke_guest_overhead(CkeApi api, CkeOverheadKind kind, uint64_t call, int64_t start_ns,
                        int64_t end_ns);

/* Counts what could not be recorded. `awaited` is as CKE_WIRE_AWAITED. */
void cke_guest_loss(CkeApi api, const char *reason, uint32_t count, bool awaited);

/* Stored once, however often it is sent, and shown when the run ends. `subject` may be NULL. */
__attribute__((format(printf, 3, 4))) void cke_guest_notice(const char *topic, const char *subject,
                                                            const char *format, ...);

/* For a forked child, where other threads may have left `state` half changed: zeroes it, and keeps
 * what it pointed to reachable, so that the program's leak checker finds nothing of ours. */
void cke_guest_abandon(void *state, size_t size);

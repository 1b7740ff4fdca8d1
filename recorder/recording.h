/* What all processes of a recording share. */
#pragma once

#include "recorder/captures.h"
#include "recorder/clock.h"
#include "recorder/stacks/stacks.h"
#include "schema/writer.h"

typedef struct {
    CkeWriter *writer;
    CkeStacks *stacks;
    const char *host;           /* NULL in an anonymous trace */
    int64_t origin_ns;          /* the trace's zero on the host clock, */
    int64_t origin_realtime_ns; /* and on CLOCK_REALTIME */
    CkeInterval system_offset;  /* CLOCK_REALTIME less CLOCK_MONOTONIC lay within this then */
    bool uses_system_clock;     /* some record was timed by CLOCK_REALTIME */
    CkeInterval window;         /* in trace time; what starts outside it is left out */
    CkeCaptures captures;
    GHashTable *devices; /* CkeSharedDevice by API and identity */
    uint32_t source_count;
    bool has_processes;       /* some process has handed in a ring */
    int64_t waiting_since_ns; /* when records began to wait for a clock, or 0 */
    uint32_t waiting_operations;
} CkeRecording;

typedef struct {
    uint32_t id;
    CkeClock *clock;
} CkeSharedDevice;

/* Its zero is now, and its window is all time. The writer and the host stay the caller's. */
CkeRecording *cke_recording_new(CkeWriter *writer, const char *host);
void cke_recording_free(CkeRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeRecording, cke_recording_free)

/* In the trace's time, by the clock that its records use. The host's clock and the system's drift
 * apart by as much as seconds in a day. */
int64_t cke_recording_now(const CkeRecording *recording);

void cke_recording_fit_clocks(CkeRecording *recording);

/* Adds a notice if the system clock was stepped under records that depend on it. */
void cke_recording_check_system_clock(const CkeRecording *recording);

void cke_recording_notice(const CkeRecording *recording, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

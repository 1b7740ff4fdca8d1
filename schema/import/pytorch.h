/* The events of a PyTorch profile, from CUDA, ROCm or Intel's XPU.
 *
 * The file may give its clock's origin and its devices after the events, and device events do not
 * name their process. So the events that we use are gathered first, and written at the end. */
#pragma once

#include "schema/import/events.h"
#include "schema/import/pairing.h"
#include "schema/import/slices.h"

typedef struct {
    CkeSyncEvent sync;
    int64_t awaited_stream;
} CkeProfileWait;

typedef struct {
    CkeHostEvent event;
    CkeOverheadKind kind;
} CkeProfileOverhead;

/* A launch's grid and block. ROCm's launch calls have them, and its kernels only in newer
 * profiles. */
typedef struct {
    int64_t correlation;
    uint32_t grid[3];
    uint32_t block[3];
} CkeProfileSides;

typedef struct {
    CkeImport *import;
    CkeProvenance provenance;
    CkeRows calls;      /* CkeHostEvent */
    CkeRows operations; /* CkeDeviceEvent */
    CkeRows waits;
    CkeRows overheads;
    CkeRows sides;
    CkeRows requests;    /* CkeCollectiveEvent, of operators */
    CkeRows collectives; /* the same, of kernels */
    CkeSlices slices;

    CkePairing *pairing;
    bool is_pytorch;
    bool is_our_export;
    const char *unreadable; /* the key that made the last event unusable */
    CkeDevice first_device;
    bool devices_differ;
} CkeProfile;

bool cke_profile_write(CkeProfile *profile, GError **error);

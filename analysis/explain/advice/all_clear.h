/* A device with nothing to fix still gets an answer: what does set its pace. */
#pragma once

#include "analysis/explain/advice/study.h"

typedef enum {
    CKE_CLEAR_NOT,        /* there is something to fix */
    CKE_CLEAR_BY_FINDING, /* the first finding says why nothing can be gained */
    CKE_CLEAR_HOST_WORK,
    CKE_CLEAR_TRACING,
    CKE_CLEAR_OVERLAPS_WELL,
    CKE_CLEAR_DEVICE_FILLED,
    CKE_CLEAR_TRANSFERS,
    CKE_CLEAR_ROOM_LEFT, /* which only other steps could use */
    CKE_CLEAR_NO_GAIN,
} CkeAllClear;

/* `best` is the first finding, or NULL. */
CkeAllClear cke_all_clear_find(const CkeStudy *study, const CkeFinding *best);

typedef struct {
    uint32_t name; /* a string */
    double ns;
} CkeNamedTime;

/* A new array of CkeNamedTime: how long the steady steps' operations of each name ran. */
GArray *cke_all_clear_running_times(const CkeStudy *study);

/* What the recorder tells the collectors, through the environment, so that it reaches every child
 * process whatever that does with its file descriptors. */
#pragma once

#include "collector/ring/wire.h"

#include <stdbool.h>

#define CKE_ENV_PREFIX "CKEPROF_"
#define CKE_ENV_SOCKET "CKEPROF_SOCKET"       /* the recorder's name in the abstract namespace */
#define CKE_ENV_TOKEN "CKEPROF_TOKEN"         /* proves that a process descends from the recorder */
#define CKE_ENV_COLLECTOR "CKEPROF_COLLECTOR" /* the path of the library */
#define CKE_ENV_RECORDER "CKEPROF_RECORDER"   /* its pid, a colon, and its PID namespace's inode */
#define CKE_ENV_API "CKEPROF_API"
#define CKE_ENV_LIGHT "CKEPROF_LIGHT"
#define CKE_ENV_NO_STACKS "CKEPROF_NO_STACKS"
#define CKE_ENV_SM "CKEPROF_SM"
#define CKE_ENV_SM_LIMIT "CKEPROF_SM_LIMIT"
#define CKE_ENV_CUPTI "CKEPROF_CUPTI"
#define CKE_ENV_FROM "CKEPROF_FROM_NS"
#define CKE_ENV_UNTIL "CKEPROF_UNTIL_NS"
#define CKE_ENV_CAPTURE_RANGE "CKEPROF_CAPTURE_RANGE"

#define CKE_TOKEN_BYTES 36
#define CKE_DEFAULT_SM_LIMIT 10000000

/* What starts and stops a capture. */
typedef enum {
    CKE_TRIGGER_NONE, /* the whole run is recorded */
    CKE_TRIGGER_SIGNAL,
    CKE_TRIGGER_CUDA_PROFILER,
    CKE_TRIGGER_NVTX,
} CkeTrigger;

/* From the value of --capture-range, which may be NULL. */
CkeTrigger cke_trigger_of(const char *capture_range);

typedef struct {
    const char *socket; /* NULL when no recorder started this process */
    const char *token;
    const char *recorder;
    /* As it was at the start: a program that sets its title may write its arguments over it. */
    char program[256];
    bool records[CKE_API_COUNT]; /* false without a recorder, or when --api names the other */
    bool light;                  /* device work only, no host calls */
    bool stacks;                 /* false under --no-stacks and --light */
    bool buffers;                /* false under --light */
    const char *sm;              /* NULL without --sm; else its regular expression, or "" */
    uint64_t sm_limit;           /* the most blocks that a process keeps */
    const char *cupti;           /* --cupti, or NULL */
    /* --delay and --duration on the host clock, or 0 and INT64_MAX. The recorder drops what starts
     * outside, so collectors use these only to save work. */
    int64_t from_ns;
    int64_t until_ns;
    CkeTrigger trigger;
    const char *capture_range; /* the name of the ranges, with CKE_TRIGGER_NVTX */
} CkeSettings;

/* Read once, when the library is loaded or first asked. Does not contact the recorder. */
const CkeSettings *cke_settings(void);

/* Adds `blocks` to `kept`, unless that would take it past --sm-limit. */
bool cke_settings_take_blocks(_Atomic uint64_t *kept, uint64_t blocks);

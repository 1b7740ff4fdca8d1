/* Records the program's calls, and the dependencies that they set up. */
#pragma once

#include "collector/opencl/driver.h"
#include "collector/ring/capture.h"
#include "collector/ring/guest.h"

typedef struct {
    const char *name;
    uint64_t id;      /* 0 outside a capture, and outside --delay and --duration */
    int64_t start_ns; /* 0 outside a capture, as is the end: the clock is not even read */
    int64_t end_ns;
    uint32_t flags; /* CKE_CALL_* */
    uint32_t stack;
    bool awaited; /* it launched an operation */
} CkeHostCall;

/* `name` must be a literal. The call starts once its stack has been taken. */
CkeHostCall cke_call_begin(const char *name);

/* Records the call as ending now, and returns `status`. */
cl_int cke_call_end(CkeHostCall *call, cl_int status);

/* In place of those two, for a call that succeeded and has just ended. */
CkeHostCall cke_call_record_since(const char *name, int64_t start_ns);

/* When this thread's latest call ended, or 0. */
int64_t cke_call_last_end_ns(void);

/* The id by which other records may refer to the call, or 0 when it is not stored. */
uint64_t cke_call_reference(const CkeHostCall *call);

void cke_call_add_sync(const CkeHostCall *call, CkeSyncKind kind, uint64_t queue, uint64_t target);

/* Records the time since the call ended as our own overhead, where it is long enough to matter. */
void cke_call_add_overhead(const CkeHostCall *call);

void cke_call_forget_parent(void);

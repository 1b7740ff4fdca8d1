/* The records that collectors send to the recorder.
 *
 * Each process has one ring, and each API in it is a *source* with its own numbering of devices,
 * queues, calls and events. Those numbers are the collector's choice, and 0 means none. A device
 * must be sent before its queues, and a queue before its operations; all other records may come in
 * any order. A field marked "string" holds a result of cke_guest_string().
 *
 * Both ends are built together, so the layout is free to change. The recorder trusts none of it. */
#pragma once

#include "schema/codes.h"

#include <stdint.h>
#include <time.h>

typedef enum {
    CKE_API_OPENCL,
    CKE_API_CUDA,
    CKE_API_COUNT,
} CkeApi;

typedef enum {
    CKE_CLOCK_HOST,     /* cke_host_now() */
    CKE_CLOCK_REALTIME, /* CLOCK_REALTIME, which CUPTI uses */
    CKE_CLOCK_DEVICE,   /* operations only; mapped from their bounds and from CkeWireClock */
    CKE_CLOCK_COUNT,
} CkeClockKind;

static inline int64_t cke_clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t cke_host_now(void)
{
    return cke_clock_read(CLOCK_MONOTONIC_RAW);
}

typedef enum {
    CKE_WIRE_PROCESS = 1,
    CKE_WIRE_STRING,
    CKE_WIRE_STATE,
    CKE_WIRE_DEVICE,
    CKE_WIRE_QUEUE,
    CKE_WIRE_QUEUE_NAME,
    CKE_WIRE_LOSS,
    CKE_WIRE_NOTICE,
    CKE_WIRE_STACK,
    CKE_WIRE_CAPTURE,
    /* Later records depend on the types above, so the last of the ring is kept free for them. */
    CKE_WIRE_CLOCK,
    CKE_WIRE_ACCESSES,
    CKE_WIRE_CALL,
    CKE_WIRE_OPERATION,
    CKE_WIRE_BLOCKS,
    CKE_WIRE_SYNC,
    CKE_WIRE_RANGE,
    CKE_WIRE_OVERHEAD,
    CKE_WIRE_HOST_FUNCTION,
    CKE_WIRE_MIGRATION,
    CKE_WIRE_TYPE_COUNT,
} CkeWireType;

typedef struct {
    uint8_t type;  /* CkeWireType */
    uint8_t api;   /* CkeApi */
    uint8_t clock; /* CkeClockKind, of the record's start_ns and end_ns */
    uint8_t flags; /* CkeWireFlags */
    uint32_t size; /* with header and tail, a multiple of 8; set when it is sent */
} CkeWireHeader;

typedef enum {
    /* On a call: it launched one operation, which the recorder now expects. On an operation or a
     * loss: it answers such calls. Those left unanswered are counted as lost, however the process
     * dies. */
    CKE_WIRE_AWAITED = 1 << 0,
    /* On an operation: the driver chose its blocks, so it has a global size in their place. */
    CKE_WIRE_GLOBAL_SIZE = 1 << 1,
} CkeWireFlags;

#define CKE_WIRE_MOST_BYTES 65536
/* Longer texts are cut, and end in "...". */
#define CKE_WIRE_MOST_TEXT_BYTES 32768

/* The tail is the NAME=VALUE lines of CkeProcess.environment. Sent by the ring itself. */
typedef struct {
    CkeWireHeader header;
    char name[64];
} CkeWireProcess;

/* The tail is the text. Sent by cke_guest_string(). */
typedef struct {
    CkeWireHeader header;
    uint64_t id;
} CkeWireString;

/* A collector that keeps records in the process's own memory says `buffering` = 1 when it starts,
 * and 0 after its last flush. If it dies in between, the trace is incomplete and says why. The
 * header names the clock of those records. */
typedef struct {
    CkeWireHeader header;
    uint64_t buffering;
} CkeWireState;

typedef enum {
    CKE_CAPTURE_BEGINS, /* a mark of the program's */
    CKE_CAPTURE_ENDS,
    CKE_CAPTURE_PAUSES, /* another profiler takes over */
    CKE_CAPTURE_RESUMES,
} CkeCaptureEvent;

/* Sent by capture.c. */
typedef struct {
    CkeWireHeader header;
    uint64_t event; /* CkeCaptureEvent */
    int64_t time_ns;
} CkeWireCapture;

/* The fields are those of CkeDevice. */
typedef struct {
    CkeWireHeader header;
    uint32_t id;
    uint32_t identity; /* string, equal in all processes for one physical device: a UUID, say */
    uint32_t name;     /* string */
    uint32_t vendor;   /* string */
    uint32_t flags;    /* CkeDeviceFlags */
    uint32_t sm_count;
    uint32_t compute_major;
    uint32_t compute_minor;
    uint32_t warp_size;
    uint32_t threads_per_sm;
    uint32_t blocks_per_sm;
    uint32_t registers_per_sm;
    uint32_t shared_bytes_per_sm;
    uint32_t copy_engines;
} CkeWireDevice;

/* The fields are those of CkeQueue. Sending a known id again updates it. A queue gets a row in the
 * trace only when something refers to it. */
typedef struct {
    CkeWireHeader header;
    uint64_t id;
    uint32_t device;
    uint32_t context;
    uint32_t name;  /* string: "stream 13", "default", "queue 2" */
    uint32_t flags; /* CkeQueueFlags */
    int32_t priority;
    uint32_t partition; /* string */
    uint32_t partition_sms;
    uint32_t unused;
} CkeWireQueue;

/* The program's own name for a queue, which beats CkeWireQueue.name. The tail is the text. */
typedef struct {
    CkeWireHeader header;
    uint64_t queue;
} CkeWireQueueName;

typedef struct {
    CkeWireHeader header;
    uint32_t reason; /* string, worded to follow a number: "operations without timestamps" */
    uint32_t count;
} CkeWireLoss;

/* The fields are strings, as in CkeNotice. The subject is demangled. */
typedef struct {
    CkeWireHeader header;
    uint32_t topic;
    uint32_t subject;
    uint32_t message;
    uint32_t unused;
} CkeWireNotice;

typedef struct {
    uint32_t language; /* CKE_LANGUAGE_NATIVE or CKE_LANGUAGE_PYTHON */
    /* A string. Native: the absolute path of the executable or library. Python: `co_filename`, made
     * absolute unless it is no path, as "<string>" is not. */
    uint32_t path;
    uint32_t
        name; /* a string. Native: the module's build id in hexadecimal. Python: the function */
    uint32_t line;    /* Python only */
    uint64_t address; /* native only: within the call instruction, less the module's load bias */
} CkeWireFrame;

/* Sent once for each distinct stack. Its id is shared by all APIs of the process. The tail is up to
 * CKE_WIRE_MOST_FRAMES of CkeWireFrame, the innermost first, without the collector's own. */
typedef struct {
    CkeWireHeader header;
    uint32_t id;
    uint32_t is_cut; /* it had more frames, further out */
} CkeWireStack;

#define CKE_WIRE_MOST_FRAMES 256

/* The fields are those of CkeBuffer and CkeAccess. It has no padding. */
typedef struct {
    uint64_t allocation; /* shared by all APIs of the process, and never used again; not 0 */
    uint64_t allocation_bytes;
    uint64_t offset;
    uint64_t bytes;
    uint32_t flags; /* CkeBufferFlags */
    uint32_t mode;  /* CkeAccessMode */
} CkeWireAccess;

/* Sent once for each distinct set. Its id is shared by all APIs of the process, and is at most
 * CKE_WIRE_MOST_ACCESS_SETS. The tail is up to CKE_WIRE_MOST_ACCESSES of CkeWireAccess. */
typedef struct {
    CkeWireHeader header;
    uint32_t id;
    uint32_t flags; /* CkeAccessSetFlags */
} CkeWireAccesses;

#define CKE_WIRE_MOST_ACCESSES 160
#define CKE_WIRE_MOST_ACCESS_SETS (1 << 18)

/* The device's clock showed device_ns at some moment between two host times; either may be 0. */
typedef struct {
    CkeWireHeader header;
    uint64_t device;
    int64_t device_ns;
    int64_t earliest_ns;
    int64_t latest_ns;
} CkeWireClock;

typedef struct {
    CkeWireHeader header;
    uint64_t id; /* below 2^40, rising in the order of issue */
    int64_t start_ns;
    int64_t end_ns;
    uint32_t name; /* string; a call without one is counted if it is awaited, but not stored */
    uint32_t tid;
    uint32_t flags; /* CkeCallFlags */
    uint32_t stack; /* the id of a CkeWireStack that was sent before, or 0 */
} CkeWireCall;

/* The fields are those of CkeOperation and CkeShape. Zero or reversed times are counted as lost. */
typedef struct {
    CkeWireHeader header;
    uint64_t queue;
    uint64_t call;
    int64_t start_ns;
    int64_t end_ns;
    /* With CKE_CLOCK_DEVICE: host times before it started and after it ended, or 0. The mapping to
     * host time stays within them, so give the launch call's start and the end of the wait that saw
     * it done. */
    int64_t earliest_ns;
    int64_t latest_ns;
    int64_t bytes;
    uint64_t blocks_key;  /* names it in CkeWireBlocks; unique within the source */
    uint32_t block_count; /* how many blocks will follow in all */
    uint32_t name;        /* string, mangled or not; 0 gives a transfer its usual label */
    union {
        struct {
            uint32_t grid[3];
            uint32_t block[3];
        };
        uint64_t global[3]; /* with CKE_WIRE_GLOBAL_SIZE */
    };
    uint32_t registers;
    uint32_t shared_bytes;
    uint32_t shared_carveout_bytes;
    uint32_t cluster_blocks;
    uint32_t channel_plus_one;
    uint8_t kind;          /* CkeKind */
    uint8_t source_memory; /* CkeMemory */
    uint8_t target_memory;
    uint8_t in_graph;
    uint32_t accesses; /* the id of a CkeWireAccesses that was sent before, or 0 */
    uint32_t stack;    /* the same of the CkeWireStack that captured a graph's node */
} CkeWireOperation;

/* On its operation's clock. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t block;
    uint32_t sm;
} CkeWireBlock;

/* Sent after their operation. The tail is up to CKE_WIRE_MOST_BLOCKS of CkeWireBlock. */
typedef struct {
    CkeWireHeader header;
    uint64_t blocks_key;
} CkeWireBlocks;

#define CKE_WIRE_MOST_BLOCKS 2048

/* The fields are those of CkeSyncRow. */
typedef struct {
    CkeWireHeader header;
    uint64_t kind; /* CkeSyncKind */
    uint64_t call;
    uint64_t queue;
    uint64_t target;
    uint64_t event;    /* below 2^40 */
    uint64_t is_timed; /* gives CKE_CALL_TIMED_EVENT to the call, which must be sent later */
} CkeWireSync;

/* The tail is the name. A range may come in two halves with one id, in either order: one with
 * start_ns, tid and the name, the other with end_ns. */
typedef struct {
    CkeWireHeader header;
    uint64_t id;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t tid;
    uint64_t nccl_payload; /* the first word of what NCCL attached to its start, or 0 */
} CkeWireRange;

typedef struct {
    CkeWireHeader header;
    uint64_t call;
    int64_t start_ns;
    int64_t end_ns;
    uint32_t kind; /* CkeOverheadKind */
    uint32_t tid;
} CkeWireOverhead;

/* The fields are those of CkeHostFunction. */
typedef struct {
    CkeWireHeader header;
    uint64_t call;
    uint64_t queue;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t tid;
} CkeWireHostFunction;

/* Sent after its device. The recorder joins neighbours into one CkeMigration. */
typedef struct {
    CkeWireHeader header;
    int64_t start_ns;
    int64_t end_ns;
    int64_t bytes;
    uint32_t device;
    uint32_t flags; /* CkeMigrationFlags */
} CkeWireMigration;

_Static_assert(sizeof(CkeWireHeader) == 8, "records are 8-byte aligned");
_Static_assert(sizeof(CkeWireCall) == 48, "a launch's cost is mostly these two records");
_Static_assert(sizeof(CkeWireOperation) == 136, "a launch's cost is mostly these two records");
_Static_assert(sizeof(CkeWireBlocks) + CKE_WIRE_MOST_BLOCKS * sizeof(CkeWireBlock) <=
                   CKE_WIRE_MOST_BYTES,
               "a full record of blocks must fit");

/* The kinds and flags that a collector sends, the file stores and the model keeps, all under the
 * same numbers. Those numbers are part of the file format: only ever add to the end.
 *
 * This header includes nothing, so that code inside the traced program can use it. */
#pragma once

typedef enum {
    CKE_DEVICE_NO_TRANSFERS = 1 << 0, /* the recording mode cannot see transfers */
    CKE_DEVICE_BLOCK_TIMED = 1 << 1,  /* kernel times come from patched blocks (CUDA under --sm) */
    CKE_DEVICE_CPU = 1 << 2,          /* its SMs are processor cores */
} CkeDeviceFlags;

typedef enum {
    CKE_QUEUE_OUT_OF_ORDER = 1 << 0,
    CKE_QUEUE_DEFAULT = 1 << 1,      /* CUDA's legacy default stream */
    CKE_QUEUE_BLOCKING = 1 << 2,     /* known to synchronise with the default stream */
    CKE_QUEUE_NON_BLOCKING = 1 << 3, /* known not to */
    CKE_QUEUE_HAS_PRIORITY = 1 << 4,
} CkeQueueFlags;

typedef enum {
    CKE_KIND_KERNEL,
    CKE_KIND_H2D,
    CKE_KIND_D2H,
    CKE_KIND_D2D,
    CKE_KIND_P2P,
    CKE_KIND_H2H,
    CKE_KIND_FILL,
    CKE_KIND_COUNT,
} CkeKind;

typedef enum {
    CKE_MEMORY_UNKNOWN,
    CKE_MEMORY_PAGEABLE,
    CKE_MEMORY_PINNED,
    CKE_MEMORY_DEVICE,
    CKE_MEMORY_MANAGED,
    CKE_MEMORY_COUNT,
} CkeMemory;

typedef enum {
    CKE_CALL_FAILED = 1 << 0,
    CKE_CALL_BLOCKING = 1 << 1,    /* an OpenCL read, write or map that was asked to block */
    CKE_CALL_TIMED_EVENT = 1 << 2, /* it recorded a CUDA event that has timing enabled */
} CkeCallFlags;

/* What a CkeSync says. `target` is the call that enqueued what is waited for: an operation, a
 * marker, a barrier, a user event, or a graph with a node that records the event. The context of a
 * queue is its green context, or else its ordinary one with all the green ones. */
typedef enum {
    /* An event record or marker on `queue`. It completes with the queue's earlier work or, on an
     * out-of-order queue and where the call has WAIT_LIST rows, with those. */
    CKE_SYNC_MARKER,
    CKE_SYNC_BARRIER,        /* a marker that later work on `queue` waits for */
    CKE_SYNC_QUEUE_WAIT,     /* later work on `queue` waits for `target` */
    CKE_SYNC_WAIT_LIST,      /* the command that `call` put on `queue` waits for `target` */
    CKE_SYNC_HOST_QUEUE,     /* the host waited for `queue` */
    CKE_SYNC_HOST_EVENT,     /* the host waited for `target` */
    CKE_SYNC_HOST_DEVICE,    /* the host waited for the context of `queue`, or for its process's */
    CKE_SYNC_USER_EVENT,     /* `call` completed the user event that `target` created */
    CKE_SYNC_CONTEXT_MARKER, /* an event that completes with the work in the context of `queue` */
    CKE_SYNC_CONTEXT_WAIT,   /* later work in that context waits for `target` */
    CKE_SYNC_COUNT,
} CkeSyncKind;

typedef enum {
    CKE_OVERHEAD_LAZY_LOAD, /* a module or function was loaded for `call` */
    CKE_OVERHEAD_COMPILE,   /* the driver compiled code for `call` */
    CKE_OVERHEAD_TRACER,    /* the profiler delayed `thread`, or else what `call` launched */
    CKE_OVERHEAD_COUNT,
} CkeOverheadKind;

typedef enum {
    CKE_MIGRATION_TO_HOST = 1 << 0,    /* otherwise to the device */
    CKE_MIGRATION_PREFETCHED = 1 << 1, /* the program asked for it; otherwise a page fault did */
} CkeMigrationFlags;

typedef enum {
    CKE_LANGUAGE_NATIVE,
    CKE_LANGUAGE_PYTHON,
    CKE_LANGUAGE_OPERATOR,   /* a framework's operator in an imported profile: "aten::item" */
    CKE_LANGUAGE_ANNOTATION, /* a range that the program marked, in the same */
    CKE_LANGUAGE_COUNT,
} CkeLanguage;

typedef enum {
    /* It is the user's own code: not the driver, the toolkit, a system library or a package. */
    CKE_FRAME_OWN = 1 << 0,
} CkeFrameFlags;

/* What an operation may do with a buffer. Of two modes for one buffer, the larger holds. */
typedef enum {
    CKE_ACCESS_READ,
    CKE_ACCESS_UNKNOWN, /* nothing says which, as for a pointer in a struct */
    CKE_ACCESS_WRITE,   /* it may write, and may read too */
    CKE_ACCESS_COUNT,
} CkeAccessMode;

typedef enum {
    CKE_BUFFER_HOST = 1 << 0,    /* the host's memory, pinned or not */
    CKE_BUFFER_MANAGED = 1 << 1, /* CUDA's managed memory, or OpenCL's SVM */
} CkeBufferFlags;

typedef enum {
    /* It was cut at a limit, or an argument could not be seen: the operation may touch anything. */
    CKE_ACCESSES_PARTIAL = 1 << 0,
} CkeAccessSetFlags;

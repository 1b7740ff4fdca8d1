/* The shared memory between one traced process and the recorder.
 *
 * The process makes a sealed memory file and hands it over a Unix socket, then closes both: it
 * keeps no descriptor that the program could close or reuse, nothing is left in any file system,
 * and nobody else can open the ring. The recorder's mapping outlives the process, so a crash loses
 * nothing that was sent. The process locks the file first. A lock lasts as long as the mapping, so
 * its release tells the recorder of an exit and of an exec alike.
 *
 * Records are a stream of bytes that wraps around. `head` and `tail` count bytes and never wrap.
 * Each side keeps its own position privately and only publishes it here, because the program may
 * scribble over any of this. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CKE_RING_BYTES (UINT64_C(8) << 20)
#define CKE_RING_MAGIC UINT64_C(0x31474e4952454b43) /* "CKERING1" */

/* A process that cannot reach the socket, as from another network namespace, sends the recorder
 * this signal. It is ignored by default, in case the recorder's pid has passed to another
 * process. */
#define CKE_UNREACHABLE_SIGNAL SIGURG
#define CKE_PID_NAMESPACE "/proc/self/ns/pid"

/* Why a process's message has no ring. It follows the token and a NUL. */
typedef enum {
    CKE_UNRECORDED_NO_MEMORY,
    CKE_UNRECORDED_PRIVILEGED,
    CKE_UNRECORDED_NESTED,
    CKE_UNRECORDED_COUNT,
} CkeUnrecorded;

typedef struct {
    _Alignas(64) _Atomic uint64_t head; /* the process's cache line */
    _Atomic uint64_t magic;
    _Atomic uint64_t dropped_operations;
    _Atomic uint64_t dropped_others;
    _Atomic int64_t dropped_awaited; /* awaited calls, less their answers; see CKE_WIRE_AWAITED */
    _Atomic uint32_t marks_begun;    /* of captures; see capture.h */
    _Atomic uint32_t marks_open;
    _Alignas(64) _Atomic uint64_t tail; /* the recorder's */
    _Atomic uint64_t capture;           /* from cke_ring_capture_word(); 0 until it is told */
    _Alignas(4096) unsigned char data[CKE_RING_BYTES];
} CkeRing;

#define CKE_RING_CAPTURING 1

/* The recorder's decision, and how many of the process's marks it had seen begin by then. */
static inline uint64_t cke_ring_capture_word(uint32_t marks_heard, bool is_on)
{
    return (uint64_t)marks_heard << 2 | 2 | (is_on ? CKE_RING_CAPTURING : 0);
}

static inline void cke_ring_write(CkeRing *ring, uint64_t position, const void *bytes, size_t size)
{
    size_t offset = position % CKE_RING_BYTES;
    size_t first = size < CKE_RING_BYTES - offset ? size : CKE_RING_BYTES - offset;
    memcpy(ring->data + offset, bytes, first);
    if (first < size)
        memcpy(ring->data, (const char *)bytes + first, size - first);
}

/* Returns the length of the address. */
static inline socklen_t cke_ring_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* The control part of the message that carries the ring. Its body is the token. */
typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} CkeRingRights;

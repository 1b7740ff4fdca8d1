/* Which operations must stay in order because they use the same memory.
 *
 * Two accesses conflict when they overlap and one may write. Only direct dependencies are listed:
 * on the last writer, and of a writer on the readers since. The others follow through those.
 * Operations count in the order in which they started. The time is linear in their accesses.
 *
 * Only arguments are seen. Pointers kept in device memory, globals and textures are not, so the
 * absence of a dependency means "no shared buffer in their arguments", and no more. */
#pragma once

#include "analysis/footprints.h"

/* Of several reasons for one dependency, the first of these is given. */
typedef enum {
    CKE_READ_AFTER_WRITE,
    CKE_WRITE_AFTER_WRITE, /* the later one may also read */
    CKE_WRITE_AFTER_READ,
    CKE_SHARED_BUFFER,  /* nothing says whether one of the two writes it */
    CKE_UNSEEN_BUFFERS, /* one of the two does not show its buffers, so it may use any */
} CkeHazard;

typedef struct {
    uint32_t earlier; /* indices of operations */
    uint32_t later;
    uint32_t buffer; /* as the later one names it; CKE_NONE for CKE_UNSEEN_BUFFERS */
    CkeHazard hazard;
} CkeDataDependency;

/* Each of these returns a new array of CkeDataDependency, with each pair once. Those of one `later`
 * stand together, and in the order of the starts. */

/* Of the whole trace. An operation that does not show its buffers comes after all earlier work of
 * its process, and before all later work. */
GArray *cke_dependencies_of_all(const CkeFootprints *footprints);

/* Those in which one operation is `earlier` or `later`. For work that does not show its buffers,
 * they have the nearest such operation on each side. It passes once over the trace's operations. */
GArray *cke_dependencies_of(const CkeFootprints *footprints, uint32_t operation);

typedef struct {
    int64_t start_ns;
    uint32_t operation;
    /* A bit for each of its first accesses that is to a new buffer at an old address. It does not
     * wait for the old one's users, unless it would overwrite a result that nothing has used. */
    uint32_t renewed;
} CkeBufferUser;

/* Among some operations, which it sorts, and only by the buffers that they show. */
GArray *cke_dependencies_among(const CkeFootprints *footprints, CkeBufferUser *users,
                               uint32_t count);

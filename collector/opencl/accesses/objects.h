/* The program's memory objects: buffers, sub-buffers, images and pipes.
 *
 * Only handles that the driver was seen to hand out are known, so any value can be looked up. */
#pragma once

#include "collector/accesses/accesses.h"

#include <CL/cl.h>

typedef struct {
    CkeWireAccess place; /* but for its mode; unused where there is a `host` */
    uint64_t host;       /* the program's own memory behind it, which others may name too; or 0 */
    uint64_t bytes;
    cl_mem_flags flags;
    bool is_pipe;
} CkeClObject;

/* For a handle that was just created, or NULL. Returns it. */
cl_mem cke_objects_add(cl_mem handle);
void cke_objects_retain(cl_mem handle);
void cke_objects_release(cl_mem handle);

bool cke_objects_find(cl_mem handle, CkeClObject *found);

/* Adds the part of the object that starts at `offset` and has at most `bytes`. */
void cke_object_touch(CkeAccesses *accesses, const CkeClObject *object, size_t offset, size_t bytes,
                      CkeAccessMode mode);

/* An extension's function may make memory objects that are not seen. */
void cke_objects_note_lookup(const char *function);
bool cke_objects_may_be_unseen(void);

#include "collector/opencl/accesses/objects.h"

#include "collector/accesses/allocations.h"
#include "collector/opencl/driver.h"
#include "collector/support/map.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    CkeClObject object;
    cl_uint references; /* the program's; the driver adds its own */
} Entry;

static CKE_RESET_ON_FORK CkeMap entries;
static _Atomic bool may_be_unseen;

/* A sub-buffer is a part of its parent. An image over a buffer counts as all of that. */
static void place_in_parent(CkeClObject *object, cl_mem handle, cl_mem_object_type type,
                            const CkeClObject *parent)
{
    size_t offset = 0;
    if (type != CL_MEM_OBJECT_BUFFER ||
        !CKE_QUERY(clGetMemObjectInfo, handle, CL_MEM_OFFSET, offset))
        object->bytes = parent->bytes;
    object->place = parent->place;
    object->place.offset += offset;
    object->host = parent->host ? parent->host + offset : 0;
}

static bool describe(cl_mem handle, CkeClObject *object)
{
    size_t bytes = 0;
    cl_mem_object_type type = 0;
    cl_mem parent_handle = NULL;
    if (!CKE_QUERY(clGetMemObjectInfo, handle, CL_MEM_SIZE, bytes) ||
        !CKE_QUERY(clGetMemObjectInfo, handle, CL_MEM_TYPE, type) ||
        !CKE_QUERY(clGetMemObjectInfo, handle, CL_MEM_FLAGS, object->flags) ||
        !CKE_QUERY(clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT, parent_handle))
        return false;
    object->bytes = bytes;
    object->is_pipe = type == CL_MEM_OBJECT_PIPE;
    if (parent_handle) {
        CkeClObject parent;
        if (!cke_objects_find(parent_handle, &parent))
            return false;
        place_in_parent(object, handle, type, &parent);
        return true;
    }
    void *host = NULL;
    if ((object->flags & CL_MEM_USE_HOST_PTR) &&
        CKE_QUERY(clGetMemObjectInfo, handle, CL_MEM_HOST_PTR, host))
        object->host = (uintptr_t)host;
    object->place =
        (CkeWireAccess){.allocation = cke_allocations_new_number(),
                        .allocation_bytes = bytes,
                        .flags = object->flags & CL_MEM_ALLOC_HOST_PTR ? CKE_BUFFER_HOST : 0};
    return true;
}

cl_mem cke_objects_add(cl_mem handle)
{
    if (!handle)
        return NULL;
    Entry described = {.references = 1};
    bool is_described = describe(handle, &described.object);
    cke_opencl_lock();
    free(cke_map_remove(&entries, handle));
    Entry *entry = is_described ? cke_map_get_or_add(&entries, handle, sizeof *entry) : NULL;
    if (entry)
        *entry = described;
    else
        may_be_unseen = true;
    cke_opencl_unlock();
    return handle;
}

void cke_objects_retain(cl_mem handle)
{
    cke_opencl_lock();
    Entry *entry = cke_map_get(&entries, handle);
    if (entry)
        entry->references++;
    else
        may_be_unseen = true;
    cke_opencl_unlock();
}

void cke_objects_release(cl_mem handle)
{
    cke_opencl_lock();
    Entry *entry = cke_map_get(&entries, handle);
    if (entry && --entry->references == 0)
        free(cke_map_remove(&entries, handle));
    cke_opencl_unlock();
}

bool cke_objects_find(cl_mem handle, CkeClObject *found)
{
    cke_opencl_lock();
    const Entry *entry = cke_map_get(&entries, handle);
    if (entry)
        *found = entry->object;
    cke_opencl_unlock();
    return entry != NULL;
}

void cke_object_touch(CkeAccesses *accesses, const CkeClObject *object, size_t offset, size_t bytes,
                      CkeAccessMode mode)
{
    offset = offset < object->bytes ? offset : 0;
    bytes = bytes < object->bytes - offset ? bytes : object->bytes - offset;
    if (object->host) {
        cke_accesses_add_range(accesses, object->host + offset, bytes, mode);
        return;
    }
    CkeWireAccess access = object->place;
    access.offset += offset;
    access.bytes = bytes;
    access.mode = mode;
    cke_accesses_add(accesses, &access);
}

void cke_objects_note_lookup(const char *function)
{
    static const char *const makers[] = {"clCreateBuffer", "clCreateImage", "clCreateFrom",
                                         "clImport"};
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
        if (strncmp(function, makers[i], strlen(makers[i])) == 0)
            may_be_unseen = true;
    }
}

bool cke_objects_may_be_unseen(void)
{
    return may_be_unseen;
}

#include "collector/opencl/accesses/ends.h"

#include "collector/accesses/allocations.h"
#include "collector/opencl/accesses/objects.h"
#include "collector/opencl/driver.h"
#include "collector/ring/settings.h"

CkeEnd cke_end_around(const void *address)
{
    CkeAllocation whole = {0};
    cke_allocations_find((uintptr_t)address, &whole);
    return (CkeEnd){NULL, whole.address, whole.bytes};
}

CkeEnd cke_end_rectangle(CkeEnd base, const size_t *origin, const size_t *region, size_t row_bytes,
                         size_t slice_bytes)
{
    row_bytes = row_bytes ? row_bytes : region[0];
    slice_bytes = slice_bytes ? slice_bytes : region[1] * row_bytes;
    base.start += origin[2] * slice_bytes + origin[1] * row_bytes + origin[0];
    base.bytes = (region[2] - 1) * slice_bytes + (region[1] - 1) * row_bytes + region[0];
    return base;
}

CkeEnd cke_end_pixels(const void *address, cl_mem image, const size_t *region, size_t row_bytes,
                      size_t slice_bytes)
{
    size_t pixel_bytes = 1;
    cl_mem_object_type type = 0;
    if (!CKE_QUERY(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, pixel_bytes))
        return cke_end_at(address, 1);
    /* Each row of an array of one dimension is a slice. */
    if (slice_bytes && CKE_QUERY(clGetMemObjectInfo, image, CL_MEM_TYPE, type) &&
        type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        row_bytes = slice_bytes;
    return cke_end_rectangle(cke_end_at(address, 0), (size_t[3]){0},
                             (size_t[]){region[0] * pixel_bytes, region[1], region[2]}, row_bytes,
                             slice_bytes);
}

void cke_end_touch(CkeAccesses *accesses, CkeEnd end, CkeAccessMode mode)
{
    CkeClObject object;
    if (!cke_settings()->buffers)
        return;
    if (!end.object)
        cke_accesses_add_range(accesses, end.start, end.bytes, mode);
    else if (cke_objects_find(end.object, &object))
        cke_object_touch(accesses, &object, end.start, end.bytes, mode);
    else
        accesses->is_partial = true;
}

uint32_t cke_ends_accesses(CkeEnd other, CkeAccessMode mode, CkeEnd written)
{
    CkeAccesses accesses;
    cke_accesses_begin(&accesses);
    cke_end_touch(&accesses, other, mode);
    cke_end_touch(&accesses, written, CKE_ACCESS_WRITE);
    return cke_accesses_id(&accesses);
}

/* Reads, writes, copies and fills of buffers and images. */
#include "collector/opencl/transfers.h"

#include "collector/opencl/accesses/ends.h"
#include "collector/opencl/regions.h"

/* To a processor all memory is alike, and pinning it would gain nothing. */
static CkeMemory host_memory(const CkeCommand *command, const void *host)
{
    return host == NULL || command->queue->on_cpu ? CKE_MEMORY_UNKNOWN : cke_regions_memory(host);
}

void cke_transfer_describe(CkeCommand *command, CkeKind kind, size_t bytes, const void *host)
{
    CkeWireOperation *operation = &command->operation;
    operation->kind = kind;
    operation->bytes = (int64_t)bytes;
    if (kind == CKE_KIND_H2D || kind == CKE_KIND_H2H)
        operation->source_memory = host_memory(command, host);
    else if (kind != CKE_KIND_FILL)
        operation->source_memory = CKE_MEMORY_DEVICE;
    if (kind == CKE_KIND_D2H)
        operation->target_memory = host_memory(command, host);
    else if (kind != CKE_KIND_H2H)
        operation->target_memory = CKE_MEMORY_DEVICE;
}

static size_t volume(const size_t *region)
{
    return region[0] * region[1] * region[2];
}

size_t cke_transfer_image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel_bytes = 0;
    return CKE_QUERY(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, pixel_bytes)
               ? pixel_bytes * volume(region)
               : 0;
}

static CkeKind direction(const void *target, const void *source)
{
    bool to_device = cke_regions_memory(target) == CKE_MEMORY_MANAGED;
    if (cke_regions_memory(source) == CKE_MEMORY_MANAGED)
        return to_device ? CKE_KIND_D2D : CKE_KIND_D2H;
    return to_device ? CKE_KIND_H2D : CKE_KIND_H2H;
}

/* clang-format off */
#define RECTANGLE const size_t *origin, const size_t *other_origin, const size_t *region, \
    size_t row, size_t slice, size_t other_row, size_t other_slice
#define RECTANGLE_ARGUMENTS origin, other_origin, region, row, slice, other_row, other_slice

#define NOWHERE cke_end_at(NULL, 0)
#define FIRST_RECTANGLE(base) cke_end_rectangle(base, origin, region, row, slice)
#define OTHER_RECTANGLE(base) cke_end_rectangle(base, other_origin, region, other_row, other_slice)
#define IMAGE_BYTES cke_transfer_image_bytes(image, region)

/* X(name, parameters between the queue and the wait list, the same as arguments,
 *   whether it blocks, kind, bytes, host address,
 *   what it reads, what it writes) */
#define TRANSFERS(X) \
    X(clEnqueueReadBuffer, (cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *host), \
      (buffer, blocks, offset, size, host), blocks, CKE_KIND_D2H, size, host, \
      cke_end_in(buffer, offset, size), cke_end_at(host, size)) \
    X(clEnqueueWriteBuffer, \
      (cl_mem buffer, cl_bool blocks, size_t offset, size_t size, const void *host), \
      (buffer, blocks, offset, size, host), blocks, CKE_KIND_H2D, size, host, \
      cke_end_at(host, size), cke_end_in(buffer, offset, size)) \
    X(clEnqueueCopyBuffer, (cl_mem source, cl_mem target, size_t from, size_t to, size_t size), \
      (source, target, from, to, size), false, CKE_KIND_D2D, size, NULL, \
      cke_end_in(source, from, size), cke_end_in(target, to, size)) \
    X(clEnqueueFillBuffer, \
      (cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size), \
      (buffer, pattern, pattern_size, offset, size), false, CKE_KIND_FILL, size, NULL, \
      NOWHERE, cke_end_in(buffer, offset, size)) \
    X(clEnqueueReadBufferRect, (cl_mem buffer, cl_bool blocks, RECTANGLE, void *host), \
      (buffer, blocks, RECTANGLE_ARGUMENTS, host), blocks, CKE_KIND_D2H, volume(region), host, \
      FIRST_RECTANGLE(cke_end_whole(buffer)), OTHER_RECTANGLE(cke_end_at(host, 0))) \
    X(clEnqueueWriteBufferRect, (cl_mem buffer, cl_bool blocks, RECTANGLE, const void *host), \
      (buffer, blocks, RECTANGLE_ARGUMENTS, host), blocks, CKE_KIND_H2D, volume(region), host, \
      OTHER_RECTANGLE(cke_end_at(host, 0)), FIRST_RECTANGLE(cke_end_whole(buffer))) \
    X(clEnqueueCopyBufferRect, (cl_mem source, cl_mem target, RECTANGLE), \
      (source, target, RECTANGLE_ARGUMENTS), false, CKE_KIND_D2D, volume(region), NULL, \
      FIRST_RECTANGLE(cke_end_whole(source)), OTHER_RECTANGLE(cke_end_whole(target))) \
    X(clEnqueueReadImage, (cl_mem image, cl_bool blocks, const size_t *origin, \
                           const size_t *region, size_t row, size_t slice, void *host), \
      (image, blocks, origin, region, row, slice, host), blocks, CKE_KIND_D2H, IMAGE_BYTES, host, \
      cke_end_whole(image), cke_end_pixels(host, image, region, row, slice)) \
    X(clEnqueueWriteImage, (cl_mem image, cl_bool blocks, const size_t *origin, \
                            const size_t *region, size_t row, size_t slice, const void *host), \
      (image, blocks, origin, region, row, slice, host), blocks, CKE_KIND_H2D, IMAGE_BYTES, host, \
      cke_end_pixels(host, image, region, row, slice), cke_end_whole(image)) \
    X(clEnqueueCopyImage, \
      (cl_mem image, cl_mem target, const size_t *from, const size_t *to, const size_t *region), \
      (image, target, from, to, region), false, CKE_KIND_D2D, IMAGE_BYTES, NULL, \
      cke_end_whole(image), cke_end_whole(target)) \
    X(clEnqueueCopyImageToBuffer, \
      (cl_mem image, cl_mem buffer, const size_t *from, const size_t *region, size_t to), \
      (image, buffer, from, region, to), false, CKE_KIND_D2D, IMAGE_BYTES, NULL, \
      cke_end_whole(image), cke_end_in(buffer, to, IMAGE_BYTES)) \
    X(clEnqueueCopyBufferToImage, \
      (cl_mem buffer, cl_mem image, size_t from, const size_t *to, const size_t *region), \
      (buffer, image, from, to, region), false, CKE_KIND_D2D, IMAGE_BYTES, NULL, \
      cke_end_in(buffer, from, IMAGE_BYTES), cke_end_whole(image)) \
    X(clEnqueueFillImage, \
      (cl_mem image, const void *color, const size_t *origin, const size_t *region), \
      (image, color, origin, region), false, CKE_KIND_FILL, IMAGE_BYTES, NULL, \
      NOWHERE, cke_end_whole(image)) \
    X(clEnqueueSVMMemcpy, (cl_bool blocks, void *target, const void *source, size_t size), \
      (blocks, target, source, size), blocks, direction(target, source), size, \
      direction(target, source) == CKE_KIND_D2H ? target : source, \
      cke_end_at(source, size), cke_end_at(target, size)) \
    X(clEnqueueSVMMemFill, (void *target, const void *pattern, size_t pattern_size, size_t size), \
      (target, pattern, pattern_size, size), false, CKE_KIND_FILL, size, NULL, \
      NOWHERE, cke_end_at(target, size))
/* clang-format on */

static void describe(CkeCommand *command, CkeKind kind, size_t bytes, const void *host,
                     CkeEnd source, CkeEnd target)
{
    cke_transfer_describe(command, kind, bytes, host);
    command->operation.accesses = cke_ends_accesses(source, CKE_ACCESS_READ, target);
}

#define DEFINE(name, parameters, arguments, is_blocking, ...)                                      \
    CKE_COMMAND_HOOK(name, parameters, arguments, is_blocking, describe(&command, __VA_ARGS__))

TRANSFERS(DEFINE)

void cke_opencl_install_transfers(cl_icd_dispatch *hooks)
{
#define INSTALL(name, ...) hooks->name = record_##name;
    TRANSFERS(INSTALL)
}

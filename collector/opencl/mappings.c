#include "collector/opencl/mappings.h"

#include "collector/accesses/allocations.h"
#include "collector/opencl/accesses/ends.h"
#include "collector/opencl/functions.h"
#include "collector/opencl/regions.h"
#include "collector/opencl/transfers.h"

static void describe(CkeCommand *command, const char *name, CkeKind kind, size_t bytes)
{
    cke_transfer_describe(command, kind, bytes, NULL);
    command->operation.name = cke_guest_string(name);
}

/* A map for writing stands for the host's writes that follow it. `host` is the host's copy. */
static void describe_map(CkeCommand *command, cl_map_flags flags, size_t bytes, CkeEnd mapped,
                         CkeEnd host)
{
    command->operation.accesses =
        cke_ends_accesses(mapped, flags == CL_MAP_READ ? CKE_ACCESS_READ : CKE_ACCESS_WRITE, host);
    describe(command, "map", CKE_KIND_D2H, flags & CL_MAP_WRITE_INVALIDATE_REGION ? 0 : bytes);
}

static void describe_unmap(CkeCommand *command, CkeRegionSize size, CkeEnd mapped, CkeEnd host)
{
    bool was_read_only = size.bytes > 0 && size.written_bytes == 0;
    command->operation.accesses =
        cke_ends_accesses(mapped, was_read_only ? CKE_ACCESS_READ : CKE_ACCESS_WRITE, host);
    describe(command, "unmap", CKE_KIND_H2D, size.written_bytes);
}

/* Drivers for GPUs pin the memory that they allocate on the host. */
static void add_mapping(cl_mem memory, void *host, cl_map_flags flags, size_t bytes)
{
    cl_mem_flags creation = 0;
    bool pinned = CKE_QUERY(clGetMemObjectInfo, memory, CL_MEM_FLAGS, creation) &&
                  (creation & CL_MEM_ALLOC_HOST_PTR);
    cke_regions_add(host, bytes, pinned ? CKE_MEMORY_PINNED : CKE_MEMORY_UNKNOWN,
                    flags == CL_MAP_READ ? 0 : bytes);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                    cl_map_flags flags, size_t offset, size_t bytes,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event,
                                    cl_int *status_out)
{
    cl_int own_status = CL_SUCCESS;
    cl_int *status = status_out != NULL ? status_out : &own_status;
    CkeCommand command;
    cke_command_begin(&command, "clEnqueueMapBuffer", queue, wait_count, waits, event);
    command.blocking = blocks;
    void *host = cke_opencl_driver.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, bytes,
                                                      wait_count, waits, command.event, status);
    if (cke_command_end(&command, *status))
        describe_map(&command, flags, bytes, cke_end_in(buffer, offset, bytes),
                     cke_end_at(host, bytes));
    if (host != NULL)
        add_mapping(buffer, host, flags, bytes);
    cke_command_finish(&command);
    return host;
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocks,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row, size_t *slice, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event, cl_int *status_out)
{
    cl_int own_status = CL_SUCCESS;
    cl_int *status = status_out != NULL ? status_out : &own_status;
    CkeCommand command;
    cke_command_begin(&command, "clEnqueueMapImage", queue, wait_count, waits, event);
    command.blocking = blocks;
    void *host =
        cke_opencl_driver.clEnqueueMapImage(queue, image, blocks, flags, origin, region, row, slice,
                                            wait_count, waits, command.event, status);
    bool is_recorded = cke_command_end(&command, *status);
    size_t bytes = host != NULL ? cke_transfer_image_bytes(image, region) : 0;
    if (is_recorded)
        describe_map(&command, flags, bytes, cke_end_whole(image),
                     cke_end_pixels(host, image, region, row ? *row : 0, slice ? *slice : 0));
    if (host != NULL)
        add_mapping(image, host, flags, bytes);
    cke_command_finish(&command);
    return host;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *host,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    bool is_svm = cke_regions_memory(host) == CKE_MEMORY_MANAGED;
    CkeRegionSize size = is_svm ? (CkeRegionSize){0} : cke_regions_remove(host);
    CkeCommand command;
    cke_command_begin(&command, "clEnqueueUnmapMemObject", queue, wait_count, waits, event);
    cl_int status = cke_opencl_driver.clEnqueueUnmapMemObject(queue, memory, host, wait_count,
                                                              waits, command.event);
    if (cke_command_end(&command, status))
        describe_unmap(&command, size, cke_end_whole(memory), cke_end_at(host, size.bytes));
    return cke_command_finish(&command);
}

/* It moves either `objects`, or shared virtual memory at `starts` of these `sizes`, which are
 * optional. */
static void describe_migration(CkeCommand *command, cl_mem_migration_flags flags, cl_uint count,
                               const cl_mem *objects, const void **starts, const size_t *sizes)
{
    CkeAccesses accesses;
    cke_accesses_begin(&accesses);
    for (cl_uint i = 0; i < count; i++)
        cke_end_touch(&accesses,
                      objects != NULL ? cke_end_whole(objects[i]) : cke_end_around(starts[i]),
                      CKE_ACCESS_WRITE);
    command->operation.accesses = cke_accesses_id(&accesses);
    size_t bytes = 0;
    for (cl_uint i = 0; i < count && !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED); i++) {
        size_t size = sizes != NULL ? sizes[i] : 0;
        if (objects == NULL || CKE_QUERY(clGetMemObjectInfo, objects[i], CL_MEM_SIZE, size))
            bytes += size;
    }
    describe(command, "migrate", flags & CL_MIGRATE_MEM_OBJECT_HOST ? CKE_KIND_D2H : CKE_KIND_H2D,
             bytes);
}

CKE_COMMAND_HOOK(clEnqueueMigrateMemObjects,
                 (cl_uint count, const cl_mem *objects, cl_mem_migration_flags flags),
                 (count, objects, flags), false,
                 describe_migration(&command, flags, count, objects, NULL, NULL))

CKE_COMMAND_HOOK(clEnqueueSVMMigrateMem,
                 (cl_uint count, const void **starts, const size_t *sizes,
                  cl_mem_migration_flags flags),
                 (count, starts, sizes, flags), false,
                 describe_migration(&command, flags, count, NULL, starts, sizes))

CKE_COMMAND_HOOK(clEnqueueSVMMap, (cl_bool blocks, cl_map_flags flags, void *start, size_t bytes),
                 (blocks, flags, start, bytes), blocks,
                 describe_map(&command, flags, bytes, cke_end_at(start, bytes), (CkeEnd){0}))

CKE_COMMAND_HOOK(clEnqueueSVMUnmap, (void *start), (start), false,
                 describe_unmap(&command, (CkeRegionSize){0}, cke_end_around(start), (CkeEnd){0}))

static void *CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                                      cl_uint alignment)
{
    CkeHostCall call = cke_call_begin("clSVMAlloc");
    void *start = cke_opencl_driver.clSVMAlloc(context, flags, bytes, alignment);
    cke_call_end(&call, start != NULL ? CL_SUCCESS : CL_INVALID_VALUE);
    if (start != NULL)
        cke_regions_add(start, bytes, CKE_MEMORY_MANAGED, 0);
    cke_allocations_add((uintptr_t)start, bytes, CKE_BUFFER_MANAGED);
    return start;
}

static void forget_svm(const void *start)
{
    cke_regions_remove(start);
    cke_allocations_remove((uintptr_t)start);
}

static void CL_API_CALL free_svm(cl_context context, void *start)
{
    forget_svm(start);
    CkeHostCall call = cke_call_begin("clSVMFree");
    cke_opencl_driver.clSVMFree(context, start);
    cke_call_end(&call, CL_SUCCESS);
}

static cl_int CL_API_CALL free_svm_later(cl_command_queue queue, cl_uint count, void **starts,
                                         CkeSvmFreeCallback callback, void *data,
                                         cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    for (cl_uint i = 0; starts != NULL && i < count; i++)
        forget_svm(starts[i]);
    CkeCommand command;
    cke_command_begin(&command, "clEnqueueSVMFree", queue, wait_count, waits, event);
    cl_int status = cke_opencl_driver.clEnqueueSVMFree(queue, count, starts, callback, data,
                                                       wait_count, waits, event);
    return cke_command_finish_as(&command, CKE_SYNC_MARKER, status);
}

void cke_opencl_install_mappings(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueMapBuffer = map_buffer;
    hooks->clEnqueueMapImage = map_image;
    hooks->clEnqueueUnmapMemObject = unmap;
    hooks->clEnqueueMigrateMemObjects = record_clEnqueueMigrateMemObjects;
    hooks->clEnqueueSVMMigrateMem = record_clEnqueueSVMMigrateMem;
    hooks->clEnqueueSVMMap = record_clEnqueueSVMMap;
    hooks->clEnqueueSVMUnmap = record_clEnqueueSVMUnmap;
    hooks->clSVMAlloc = allocate_svm;
    hooks->clSVMFree = free_svm;
    hooks->clEnqueueSVMFree = free_svm_later;
}

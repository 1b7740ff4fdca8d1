#include "collector/opencl/accesses/arguments.h"

#include "collector/accesses/allocations.h"
#include "collector/opencl/accesses/objects.h"
#include "collector/opencl/accesses/signatures.h"
#include "collector/support/map.h"

#include <stdlib.h>
#include <string.h>

/* A kernel with more has no accesses. */
#define MOST_ARGUMENTS 1024

typedef enum {
    UNSEEN,    /* not set yet, or through an extension's function */
    NO_MEMORY, /* a value, a null pointer or local memory */
    STRANGER,  /* as large as a handle, but not one that is known */
    OBJECT,
    POINTER, /* to shared virtual memory */
} Kind;

typedef struct {
    Kind kind;
    CkeAccessMode mode; /* by the signature */
    union {
        CkeClObject object;
        uint64_t pointer;
    };
} Argument;

typedef struct {
    cl_uint references; /* the program's; the driver adds its own */
    bool has_modes;
    bool reaches_all_memory; /* fine-grained system SVM */
    /* The shared virtual memory that it reaches through pointers in memory. */
    uint64_t *indirect;
    size_t indirect_count;
    cl_uint count;
    Argument arguments[];
} Kernel;

static CKE_RESET_ON_FORK CkeMap kernels;

static void forget(cl_kernel handle)
{
    Kernel *kernel = cke_map_remove(&kernels, handle);
    if (kernel)
        free(kernel->indirect);
    free(kernel);
}

static void set_indirect(Kernel *kernel, const void *pointers, size_t count)
{
    free(kernel->indirect);
    kernel->indirect = count > 0 ? malloc(count * sizeof *kernel->indirect) : NULL;
    kernel->indirect_count = kernel->indirect ? count : 0;
    kernel->reaches_all_memory |= kernel->indirect_count != count;
    if (kernel->indirect)
        memcpy(kernel->indirect, pointers, count * sizeof *kernel->indirect);
}

void cke_arguments_create(cl_kernel handle, cl_kernel source)
{
    cl_uint count = 0;
    bool is_followed = CKE_QUERY(clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS, count) && count > 0 &&
                       count <= MOST_ARGUMENTS;
    size_t size = sizeof(Kernel) + count * sizeof(Argument);
    cke_opencl_lock();
    forget(handle);
    Kernel *kernel = is_followed ? cke_map_get_or_add(&kernels, handle, size) : NULL;
    const Kernel *original = cke_map_get(&kernels, source);
    if (kernel && original && original->count == count) {
        memcpy(kernel, original, size);
        kernel->indirect = NULL;
        set_indirect(kernel, original->indirect, original->indirect_count);
    }
    if (kernel) {
        kernel->references = 1;
        kernel->count = count;
    }
    cke_opencl_unlock();
}

void cke_arguments_retain(cl_kernel handle)
{
    cke_opencl_lock();
    Kernel *kernel = cke_map_get(&kernels, handle);
    if (kernel)
        kernel->references++;
    cke_opencl_unlock();
}

void cke_arguments_release(cl_kernel handle)
{
    cke_opencl_lock();
    Kernel *kernel = cke_map_get(&kernels, handle);
    if (kernel && --kernel->references == 0)
        forget(handle);
    cke_opencl_unlock();
}

static void store(cl_kernel handle, cl_uint index, Argument *argument)
{
    cke_opencl_lock();
    Kernel *kernel = cke_map_get(&kernels, handle);
    if (kernel && index < kernel->count) {
        argument->mode = kernel->arguments[index].mode;
        kernel->arguments[index] = *argument;
    }
    cke_opencl_unlock();
}

void cke_arguments_set(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    Argument argument = {NO_MEMORY};
    cl_mem object = NULL;
    if (value && size == sizeof(cl_mem))
        memcpy(&object, value, size);
    if (object)
        argument.kind = cke_objects_find(object, &argument.object) ? OBJECT : STRANGER;
    store(handle, index, &argument);
}

void cke_arguments_set_pointer(cl_kernel handle, cl_uint index, const void *pointer)
{
    store(handle, index, &(Argument){pointer ? POINTER : NO_MEMORY, .pointer = (uintptr_t)pointer});
}

void cke_arguments_set_information(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                   const void *value)
{
    cl_bool is_on = CL_TRUE;
    if (value && size == sizeof is_on)
        memcpy(&is_on, value, size);
    cke_opencl_lock();
    Kernel *kernel = cke_map_get(&kernels, handle);
    if (kernel && name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        set_indirect(kernel, value, value ? size / sizeof *kernel->indirect : 0);
    else if (kernel) /* system SVM, and the vendors' settings for indirect access */
        kernel->reaches_all_memory |= is_on != CL_FALSE;
    cke_opencl_unlock();
}

static CkeAccessMode mode_of_object(const Argument *argument)
{
    const CkeClObject *object = &argument->object;
    if (object->is_pipe) /* reading takes packets out */
        return CKE_ACCESS_WRITE;
    if (object->flags & CL_MEM_READ_ONLY)
        return CKE_ACCESS_READ;
    bool is_output = argument->mode == CKE_ACCESS_UNKNOWN && (object->flags & CL_MEM_WRITE_ONLY);
    return is_output ? CKE_ACCESS_WRITE : argument->mode;
}

/* False if it may name memory that is not known. */
static bool add_argument(CkeAccesses *accesses, const Argument *argument)
{
    switch (argument->kind) {
    case OBJECT:
        cke_object_touch(accesses, &argument->object, 0, SIZE_MAX, mode_of_object(argument));
        return true;
    case POINTER:
        return cke_accesses_add_pointer(accesses, argument->pointer, argument->mode);
    case STRANGER:
        return argument->mode == CKE_ACCESS_UNKNOWN && !cke_objects_may_be_unseen();
    default:
        return argument->kind == NO_MEMORY;
    }
}

static void gather(CkeAccesses *accesses, const Kernel *kernel)
{
    accesses->is_partial = kernel->reaches_all_memory;
    for (cl_uint i = 0; i < kernel->count; i++) {
        if (!add_argument(accesses, &kernel->arguments[i]))
            accesses->is_partial = true;
    }
    for (size_t i = 0; i < kernel->indirect_count && !accesses->is_partial; i++) {
        CkeAllocation whole;
        if (cke_allocations_find(kernel->indirect[i], &whole))
            cke_accesses_add_range(accesses, whole.address, whole.bytes, CKE_ACCESS_UNKNOWN);
        else
            accesses->is_partial = true;
    }
}

/* Gives up the lock while it asks the driver. Returns the kernel, if that is still there. */
static Kernel *learn_modes(cl_kernel handle, cl_uint count, const CkeHostCall *launch)
{
    uint8_t modes[MOST_ARGUMENTS];
    cke_opencl_unlock();
    cke_signatures_find(handle, modes, count);
    cke_call_add_overhead(launch);
    cke_opencl_lock();
    Kernel *kernel = cke_map_get(&kernels, handle);
    if (!kernel || kernel->count != count)
        return NULL;
    for (cl_uint i = 0; i < count; i++)
        kernel->arguments[i].mode = modes[i];
    kernel->has_modes = true;
    return kernel;
}

uint32_t cke_arguments_accesses(cl_kernel handle, const CkeHostCall *launch)
{
    CkeAccesses accesses;
    cke_accesses_begin(&accesses);
    cke_opencl_lock();
    const Kernel *kernel = cke_map_get(&kernels, handle);
    if (kernel && !kernel->has_modes)
        kernel = learn_modes(handle, kernel->count, launch);
    if (kernel)
        gather(&accesses, kernel);
    cke_opencl_unlock();
    return cke_accesses_id(&accesses);
}

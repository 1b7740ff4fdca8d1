#include "collector/opencl/sm/arena.h"

#include "collector/ring/guest.h"

#include <stdlib.h>

enum {
    LEAST_SLOTS = 1 << 16,
    MOST_SLOTS = 1 << 22, /* 96 MiB */
    MOST_WORKERS = 4096,
};

_Static_assert(sizeof(CkeSlot) == 24, "a slot is three words");

struct CkeArena {
    CkeArena *next;
    unsigned references;
    cl_context context;
    cl_device_id device;
    cl_uint sm_count;
    cl_mem buffer; /* NULL on PoCL */
    cl_command_queue queue;
    uint32_t capacity;
    /* The slices in use, by address, in a ring that starts with this empty one. */
    CkeSlice origin;
    CkeSlice *cursor;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CkeArena *arenas;

/* PoCL's workers in the order of their first stamp. They outlive contexts, and so arenas. */
static struct {
    cl_device_id device;
    uint32_t place;
} workers[MOST_WORKERS];
static size_t worker_count;

static void destroy(CkeArena *arena)
{
    if (arena->queue)
        cke_sm_driver.clReleaseCommandQueue(arena->queue);
    if (arena->buffer)
        cke_sm_driver.clReleaseMemObject(arena->buffer);
    free(arena);
}

static bool allocate_on_device(CkeArena *arena)
{
    size_t bytes = arena->capacity * sizeof(CkeSlot);
    const uint64_t zero = 0;
    arena->queue = cke_sm_driver.clCreateCommandQueue(arena->context, arena->device, 0, NULL);
    arena->buffer =
        cke_sm_driver.clCreateBuffer(arena->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    return arena->queue && arena->buffer &&
           cke_sm_driver.clEnqueueFillBuffer(arena->queue, arena->buffer, &zero, sizeof zero, 0,
                                             bytes, 0, NULL, NULL) == CL_SUCCESS &&
           cke_sm_driver.clFinish(arena->queue) == CL_SUCCESS;
}

static CkeArena *create(cl_context context, cl_device_id device, CkeProbeKind probe)
{
    CkeArena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return NULL;
    uint64_t limit = cke_settings()->sm_limit;
    *arena = (CkeArena){
        .references = 1,
        .context = context,
        .device = device,
        .sm_count = 1,
        .capacity = limit < MOST_SLOTS / 2 ? LEAST_SLOTS + 2 * limit : MOST_SLOTS,
        .origin = {.previous = &arena->origin, .next = &arena->origin},
        .cursor = &arena->origin,
    };
    cke_sm_driver.clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof arena->sm_count,
                                  &arena->sm_count, NULL);
    if (probe == CKE_PROBE_NVIDIA && !allocate_on_device(arena)) {
        destroy(arena);
        return NULL;
    }
    return arena;
}

CkeArena *cke_arena_acquire(cl_context context, cl_device_id device, CkeProbeKind probe)
{
    pthread_mutex_lock(&lock);
    CkeArena *arena = arenas;
    while (arena && (arena->context != context || arena->device != device))
        arena = arena->next;
    if (arena)
        arena->references++;
    pthread_mutex_unlock(&lock);
    if (arena)
        return arena;

    /* Outside the lock, so that launches go on. Threads that race here get one arena each. */
    arena = create(context, device, probe);
    if (arena) {
        pthread_mutex_lock(&lock);
        arena->next = arenas;
        arenas = arena;
        pthread_mutex_unlock(&lock);
    }
    return arena;
}

void cke_arena_release(CkeArena *arena)
{
    pthread_mutex_lock(&lock);
    bool is_last = --arena->references == 0;
    if (is_last) {
        CkeArena **link = &arenas;
        while (*link != arena)
            link = &(*link)->next;
        *link = arena->next;
    }
    pthread_mutex_unlock(&lock);
    if (is_last)
        destroy(arena);
}

/* Takes the first gap after the newest slice. */
static bool place_slice(CkeArena *arena, CkeSlice *slice)
{
    CkeSlice *before = arena->cursor;
    do {
        uint32_t start = before->first + before->count;
        uint32_t end = before->next == &arena->origin ? arena->capacity : before->next->first;
        if (end - start >= slice->count) {
            slice->first = start;
            slice->previous = before;
            slice->next = before->next;
            before->next->previous = slice;
            before->next = slice;
            arena->cursor = slice;
            arena->references++;
            return true;
        }
        before = before->next;
    } while (before != arena->cursor);
    return false;
}

bool cke_slice_take(CkeSlice *slice, CkeArena *arena, uint64_t count)
{
    if (count > arena->capacity)
        return false;
    *slice = (CkeSlice){.buffer = arena->buffer, .count = count, .arena = arena};
    pthread_mutex_lock(&lock);
    bool placed = place_slice(arena, slice);
    pthread_mutex_unlock(&lock);
    if (!placed || arena->buffer)
        return placed;

    slice->host = calloc(count, sizeof(CkeSlot));
    if (slice->host)
        slice->buffer = cke_sm_driver.clCreateBuffer(arena->context, CL_MEM_USE_HOST_PTR,
                                                     count * sizeof(CkeSlot), slice->host, NULL);
    if (slice->buffer)
        return true;
    cke_slice_give_back(slice);
    return false;
}

void cke_slice_give_back(CkeSlice *slice)
{
    CkeArena *arena = slice->arena;
    if (slice->buffer != arena->buffer)
        cke_sm_driver.clReleaseMemObject(slice->buffer);
    free(slice->host);

    pthread_mutex_lock(&lock);
    slice->previous->next = slice->next;
    slice->next->previous = slice->previous;
    if (arena->cursor == slice)
        arena->cursor = slice->previous;
    pthread_mutex_unlock(&lock);
    cke_arena_release(arena);
}

uint32_t cke_slice_offset(const CkeSlice *slice)
{
    return slice->arena->buffer ? slice->first : 0;
}

const CkeSlot *cke_slice_read(CkeSlice *slice)
{
    const CkeArena *arena = slice->arena;
    if (!arena->buffer)
        return slice->host;
    size_t bytes = slice->count * sizeof(CkeSlot);
    slice->host = malloc(bytes);
    if (!slice->host || cke_sm_driver.clEnqueueReadBuffer(arena->queue, arena->buffer, CL_TRUE,
                                                          slice->first * sizeof(CkeSlot), bytes,
                                                          slice->host, 0, NULL, NULL) != CL_SUCCESS)
        return NULL;
    return slice->host;
}

uint32_t cke_slice_sm(const CkeSlice *slice, uint32_t place)
{
    const CkeArena *arena = slice->arena;
    if (arena->buffer)
        return place;

    pthread_mutex_lock(&lock);
    uint32_t rank = 0;
    size_t index = 0;
    for (; index < worker_count; index++) {
        if (workers[index].device != arena->device)
            continue;
        if (workers[index].place == place)
            break;
        rank++;
    }
    if (index == worker_count && index < MOST_WORKERS) {
        workers[index].device = arena->device;
        workers[index].place = place;
        worker_count++;
    }
    pthread_mutex_unlock(&lock);
    /* PoCL's single-threaded device works on whichever thread calls it. */
    return rank % arena->sm_count;
}

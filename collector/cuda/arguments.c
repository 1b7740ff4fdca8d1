#include "collector/cuda/arguments.h"

#include "collector/cuda/signature.h"
#include "collector/ring/guest.h"
#include "collector/support/libraries.h"
#include "collector/support/map.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PARAMETERS 512

/* A first look at a kernel that takes this long must not pass for the program's own time. */
#define NOTICEABLE_NS 20000

/* For a CUfunction and for a CUkernel. Drivers before CUDA 12.4 lack them. */
static struct {
    CUresult (*get_parameter)(void *kernel, size_t index, size_t *offset, size_t *bytes);
    CUresult (*get_name)(const char **name, void *kernel);
} handles[2];

typedef struct {
    uint32_t offset;
    uint32_t bytes;
} Place;

typedef struct {
    bool is_known;
    uint32_t count;
    const char *name;
    const uint8_t *kinds; /* CkeParameterKind */
    Place places[];
} Kernel;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static CkeMap kernels; /* by handle */

static void find_driver(void)
{
    void *driver = cke_library_open_loaded(CKE_CUDA_DRIVER);
    if (driver) {
        handles[0].get_parameter = dlsym(driver, "cuFuncGetParamInfo");
        handles[0].get_name = dlsym(driver, "cuFuncGetName");
        handles[1].get_parameter = dlsym(driver, "cuKernelGetParamInfo");
        handles[1].get_name = dlsym(driver, "cuKernelGetName");
    }
}

/* The driver tells their number only by refusing the one after the last. -1 if it does not know the
 * handle. */
static int read_places(size_t type, void *handle, Place places[MOST_PARAMETERS], const char **name)
{
    if (!handles[type].get_parameter || !handles[type].get_name ||
        handles[type].get_name(name, handle) != CUDA_SUCCESS || !*name)
        return -1;
    for (int count = 0; count < MOST_PARAMETERS; count++) {
        size_t offset = 0;
        size_t bytes = 0;
        CUresult result = handles[type].get_parameter(handle, count, &offset, &bytes);
        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_INVALID_VALUE ? count : -1;
        places[count] = (Place){(uint32_t)offset, (uint32_t)bytes};
    }
    return -1;
}

/* One block from malloc(), or NULL. */
static Kernel *describe(const CkeCudaArguments *arguments)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    Place places[MOST_PARAMETERS];
    const char *mangled = NULL;
    int found = -1;
    for (size_t type = 0; type < CKE_COUNT(handles) && found < 0; type++)
        found = read_places(type, arguments->kernel, places, &mangled);

    size_t count = found > 0 ? found : 0;
    const char *name = arguments->name ? arguments->name : "";
    Kernel *kernel = malloc(sizeof *kernel + count * (sizeof *places + 1) + strlen(name) + 1);
    if (!kernel)
        return NULL;
    uint8_t *kinds = (uint8_t *)(kernel->places + count);
    *kernel = (Kernel){found >= 0, count, memcpy(kinds + count, name, strlen(name) + 1), kinds};
    memcpy(kernel->places, places, count * sizeof *places);
    if (count > 0)
        cke_cuda_signature_read(mangled, kinds, count);
    return kernel;
}

static void read_parameter(const uint8_t *value, size_t bytes, CkeParameterKind kind,
                           CkeAccesses *accesses)
{
    CkeAccessMode mode = kind == CKE_PARAMETER_CONST     ? CKE_ACCESS_READ
                         : kind == CKE_PARAMETER_POINTER ? CKE_ACCESS_WRITE
                                                         : CKE_ACCESS_UNKNOWN;
    for (size_t at = 0; at + sizeof(uint64_t) <= bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, value + at, sizeof word);
        if (!word)
            continue;
        /* A pointer that leads into no allocation may be that of a `__device__` variable. */
        bool is_seen = cke_accesses_add_pointer(accesses, word, mode);
        if (kind == CKE_PARAMETER_INDIRECT || (kind != CKE_PARAMETER_UNKNOWN && !is_seen))
            accesses->is_partial = true;
    }
}

/* In place of a pointer to each argument, a launch may give all of them packed in one block. */
static const uint8_t *find_packed(void **extra, size_t *bytes)
{
    const uint8_t *packed = NULL;
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            *bytes = *(const size_t *)extra[1];
    }
    return packed;
}

static void read_all(const Kernel *kernel, const CkeCudaArguments *arguments, CkeAccesses *accesses)
{
    size_t packed_bytes = 0;
    const uint8_t *packed = arguments->each ? NULL : find_packed(arguments->extra, &packed_bytes);
    accesses->is_partial |= !kernel->is_known;
    for (uint32_t i = 0; i < kernel->count; i++) {
        Place place = kernel->places[i];
        bool is_packed = packed && (size_t)place.offset + place.bytes <= packed_bytes;
        const uint8_t *value = arguments->each ? arguments->each[i]
                               : is_packed     ? packed + place.offset
                                               : NULL;
        if (value)
            read_parameter(value, place.bytes, kernel->kinds[i], accesses);
        else
            accesses->is_partial = true;
    }
    /* Its results go somewhere: to a surface, a variable, or through a stored pointer. */
    bool may_write = false;
    for (uint32_t i = 0; i < accesses->count; i++)
        may_write |= accesses->items[i].mode != CKE_ACCESS_READ;
    accesses->is_partial |= !may_write;
}

/* Reading arguments by another kernel's sizes could crash the program, so the name is compared too,
 * in case the handle was reused unnoticed. */
static bool read_as_before(const CkeCudaArguments *arguments, CkeAccesses *accesses)
{
    pthread_rwlock_rdlock(&lock);
    const Kernel *kernel = cke_map_get(&kernels, arguments->kernel);
    bool is_same = kernel && strcmp(kernel->name, arguments->name) == 0;
    if (is_same)
        read_all(kernel, arguments, accesses);
    pthread_rwlock_unlock(&lock);
    return is_same;
}

void cke_cuda_arguments_read(const CkeCudaArguments *arguments, CkeAccesses *accesses)
{
    if (arguments->name && read_as_before(arguments, accesses))
        return;
    int64_t start_ns = cke_host_now();
    Kernel *kernel = describe(arguments);
    int64_t end_ns = cke_host_now();
    if (end_ns - start_ns >= NOTICEABLE_NS && start_ns >= cke_settings()->from_ns)
        cke_guest_overhead(CKE_API_CUDA, CKE_OVERHEAD_TRACER, 0, start_ns, end_ns);
    if (!kernel)
        return;
    read_all(kernel, arguments, accesses);
    pthread_rwlock_wrlock(&lock);
    free(cke_map_remove(&kernels, arguments->kernel));
    if (!arguments->name || !cke_map_put(&kernels, arguments->kernel, kernel))
        free(kernel);
    pthread_rwlock_unlock(&lock);
}

void cke_cuda_arguments_forget_kernels(void)
{
    pthread_rwlock_wrlock(&lock);
    cke_map_clear(&kernels);
    pthread_rwlock_unlock(&lock);
}

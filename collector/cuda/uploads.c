#include "collector/cuda/uploads.h"

#include "collector/accesses/allocations.h"
#include "collector/ring/wire.h"
#include "collector/support/map.h"

#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

/* An array of structs shows its pointers in the first of them. */
#define MOST_WORDS 256

#define REMEMBERED 1024

/* A look takes about as long as a small copy's call, so a loop must not pay for it each time. */
static bool is_repeated(uint64_t allocation, uint64_t target, uint64_t bytes)
{
    static _Atomic uint64_t seen[REMEMBERED];
    uint64_t key = cke_mix(cke_mix(cke_mix(0, allocation), target), bytes);
    return atomic_exchange(&seen[key % REMEMBERED], key) == key;
}

void cke_cuda_upload_inspect(uint64_t target, uint64_t source, uint64_t bytes)
{
    CkeAllocation found;
    if (bytes < sizeof(uint64_t) ||
        (cke_allocations_find(source, &found) && found.flags != CKE_BUFFER_HOST))
        return;
    bool is_allocated = cke_allocations_find(target, &found);
    if (is_repeated(is_allocated ? found.number : 0, target, bytes))
        return;
    /* A source in no allocation may be a device's variable, and reading that would crash. */
    uint64_t words[MOST_WORDS];
    struct iovec own = {words, bytes < sizeof words ? bytes : sizeof words};
    struct iovec theirs = {(void *)(uintptr_t)source, own.iov_len};
    ssize_t read = process_vm_readv(getpid(), &own, 1, &theirs, 1, 0);
    for (ssize_t i = 0; i < read / (ssize_t)sizeof *words; i++) {
        if (cke_allocations_find(words[i], &found))
            cke_allocations_alias(is_allocated ? target : words[i]);
    }
}

/* The CUDA driver calls this from cuInit, because CUDA_INJECTION64_PATH names the library. */
#include "collector/cuda/cupti/rivals.h"
#include "collector/cuda/cupti/session.h"
#include "collector/cuda/signature.h"
#include "collector/cuda/sm/sm.h"
#include "collector/ring/guest.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static void start_cupti(void)
{
    cke_cuda_session_start(!cke_settings()->light && cke_cuda_rivals_are_noticed());
}

static void start_blocks(void)
{
#ifdef CKE_HAVE_SANITIZER
    cke_cuda_sm_start();
#else
    cke_guest_notice("sm", NULL,
                     "--sm cannot measure CUDA blocks, because ckeprof was built without the "
                     "Sanitizer API; run cmake/install-sanitizer-api and build again");
    start_cupti();
#endif
}

static void start(void)
{
    const CkeSettings *settings = cke_settings();
    if (!settings->records[CKE_API_CUDA] || !cke_guest_connect())
        return;
    if (settings->buffers)
        cke_cuda_signature_warm_up();
    if (settings->sm)
        start_blocks();
    else
        start_cupti();
}

/* NVIDIA's OpenCL driver makes the same call, but CUPTI sees nothing of its work. */
static bool is_opencl_driver(const void *address)
{
    Dl_info object;
    return dladdr(address, &object) && strstr(basename(object.dli_fname), "libnvidia-opencl");
}

/* Always reports success: whatever happens here, the program is to run. */
CKE_EXPORT int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    if (!is_opencl_driver(__builtin_return_address(0)))
        pthread_once(&once, start);
    errno = saved_errno;
    return 1;
}

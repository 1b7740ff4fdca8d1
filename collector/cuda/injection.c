/* The CUDA driver calls this from cuInit, because CUDA_INJECTION64_PATH names the library. */
#include "collector/cuda/session.h"
#include "collector/cuda/sm/sm.h"
#include "collector/ring/guest.h"

#include <errno.h>

static void start_blocks(void)
{
#ifdef CKE_HAVE_SANITIZER
    cke_cuda_sm_start();
#else
    cke_guest_notice("sm", NULL,
                     "--sm cannot measure CUDA blocks, because ckeprof was built without the "
                     "Sanitizer API; run cmake/install-sanitizer-api and build again");
    cke_cuda_session_start();
#endif
}

static void start(void)
{
    const CkeSettings *settings = cke_settings();
    if (!settings->records[CKE_API_CUDA] || !cke_guest_connect())
        return;
    if (settings->sm)
        start_blocks();
    else
        cke_cuda_session_start();
}

/* Always reports success: whatever happens here, the program is to run. */
CKE_EXPORT int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, start);
    errno = saved_errno;
    return 1;
}

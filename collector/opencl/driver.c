#include "collector/opencl/driver.h"

#include "collector/opencl/call.h"
#include "collector/opencl/functions.h"
#include "collector/opencl/regions.h"
#include "collector/opencl/sm/sm.h"
#include "collector/opencl/sweeper.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

cl_icd_dispatch cke_opencl_driver;

static pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;

static void (*const installers[])(cl_icd_dispatch *) = {
    cke_opencl_install_devices,    cke_opencl_install_events,    cke_opencl_install_extensions,
    cke_opencl_install_host_calls, cke_opencl_install_kernels,   cke_opencl_install_mappings,
    cke_opencl_install_queues,     cke_opencl_install_transfers, cke_opencl_install_waits,
};

void cke_opencl_lock(void)
{
    pthread_mutex_lock(&tables);
}

void cke_opencl_unlock(void)
{
    pthread_mutex_unlock(&tables);
}

/* Other threads may have been in the middle of anything, so the child abandons what it inherits
 * rather than freeing it. The parent's commands are the parent's to report. */
static void forget_parent(void)
{
    pthread_mutex_init(&tables, NULL);
    cke_call_forget_parent();
    cke_regions_forget_parent();
    cke_sweeper_reset();
}

static void install(cl_icd_dispatch *hooks)
{
    cke_opencl_sm_wrap(&cke_opencl_driver);
    *hooks = cke_opencl_driver;
    for (size_t i = 0; i < sizeof installers / sizeof *installers; i++)
        installers[i](hooks);
#define DROP_IF_ABSENT(result, name, ...)                                                          \
    hooks->name = cke_opencl_driver.name != NULL ? hooks->name : NULL;
    CKE_OPENCL_FUNCTIONS(DROP_IF_ABSENT)
    CKE_OPENCL_PROCEDURES(DROP_IF_ABSENT)
    cke_sweeper_reset();
    pthread_atfork(NULL, NULL, forget_parent);
}

const cl_icd_dispatch *cke_opencl_hooks(const cl_icd_dispatch *driver, size_t function_count)
{
    static cl_icd_dispatch hooks;
    static bool installed;
    cke_opencl_lock();
    if (!installed) {
        size_t size = function_count * sizeof(void *);
        memcpy(&cke_opencl_driver, driver, size < sizeof hooks ? size : sizeof hooks);
        install(&hooks);
        installed = true;
    }
    cke_opencl_unlock();
    return &hooks;
}

#include "collector/opencl/hooks.h"

#include "collector/opencl/accesses/watch.h"
#include "collector/opencl/call.h"
#include "collector/opencl/collect.h"
#include "collector/opencl/devices.h"
#include "collector/opencl/events.h"
#include "collector/opencl/extensions.h"
#include "collector/opencl/host-calls.h"
#include "collector/opencl/kernels.h"
#include "collector/opencl/mappings.h"
#include "collector/opencl/polls.h"
#include "collector/opencl/queues.h"
#include "collector/opencl/sm/sm.h"
#include "collector/opencl/sweeper.h"
#include "collector/opencl/transfers.h"
#include "collector/opencl/waits.h"

#include <pthread.h>
#include <string.h>

static void (*const installers[])(cl_icd_dispatch *) = {
    cke_opencl_install_devices,    cke_opencl_install_events,  cke_opencl_install_extensions,
    cke_opencl_install_host_calls, cke_opencl_install_kernels, cke_opencl_install_mappings,
    cke_opencl_install_polls,      cke_opencl_install_queues,  cke_opencl_install_transfers,
    cke_opencl_install_waits,
};

/* The linker's names for the bounds of the CKE_RESET_ON_FORK variables. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((visibility("hidden"))) extern char __start_cke_reset[], __stop_cke_reset[];

/* Other threads may have been in the middle of anything, so the child abandons what it inherits
 * rather than freeing it. The parent's commands are the parent's to report. */
static void forget_parent(void)
{
    cke_guest_abandon(__start_cke_reset,
                      (uintptr_t)__stop_cke_reset - (uintptr_t)__start_cke_reset);
    cke_call_forget_parent();
    cke_sweeper_reset(cke_collect_all);
}

static void install(cl_icd_dispatch *hooks)
{
    cke_opencl_sm_wrap(&cke_opencl_driver);
    cke_opencl_watch_memory(&cke_opencl_driver);
    for (size_t i = 0; i < sizeof installers / sizeof *installers; i++)
        installers[i](hooks);
    cke_sweeper_reset(cke_collect_all);
    pthread_atfork(NULL, NULL, forget_parent);
}

static void fill_gap(cl_icd_dispatch *table, size_t index, void *function)
{
    if (cke_opencl_function(table, index) == NULL)
        memcpy((void **)table + index, &function, sizeof function);
}

const cl_icd_dispatch *cke_opencl_hooks(const cl_icd_dispatch *driver, size_t function_count)
{
    static cl_icd_dispatch all_hooks;
    static cl_icd_dispatch usable;
    size_t count = function_count < CKE_FUNCTION_COUNT ? function_count : CKE_FUNCTION_COUNT;
    cke_opencl_lock();
    for (size_t i = 0; i < count; i++)
        fill_gap(&cke_opencl_driver, i, cke_opencl_function(driver, i));
    if (all_hooks.clFinish == NULL)
        install(&all_hooks);
    for (size_t i = 0; i < count; i++) {
        if (cke_opencl_function(driver, i) == NULL)
            continue;
        fill_gap(&usable, i, cke_opencl_function(&all_hooks, i));
        fill_gap(&usable, i, cke_opencl_function(&cke_opencl_driver, i));
    }
    cke_opencl_unlock();
    return &usable;
}

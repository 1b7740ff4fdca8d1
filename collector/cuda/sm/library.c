#include "collector/cuda/sm/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CkeSanitizer cke_sanitizer;

static const struct {
    const char *name;
    void *field;
} functions[] = {
    {"sanitizerSubscribe", &cke_sanitizer.subscribe},
    {"sanitizerEnableDomain", &cke_sanitizer.enable_domain},
    {"sanitizerGetResultString", &cke_sanitizer.get_result_string},
    {"sanitizerAddPatches", &cke_sanitizer.add_patches},
    {"sanitizerPatchInstructions", &cke_sanitizer.patch_instructions},
    {"sanitizerPatchModule", &cke_sanitizer.patch_module},
    {"sanitizerSetLaunchCallbackData", &cke_sanitizer.set_launch_data},
    {"sanitizerAlloc", &cke_sanitizer.allocate},
    {"sanitizerAllocHost", &cke_sanitizer.allocate_host},
    {"sanitizerFree", &cke_sanitizer.free},
    {"sanitizerMemset", &cke_sanitizer.fill},
    {"sanitizerMemcpyHostToDeviceAsync", &cke_sanitizer.copy_to_device},
    {"sanitizerGetStreamHandle", &cke_sanitizer.get_stream_handle},
    {"sanitizerStreamSynchronize", &cke_sanitizer.synchronize},
    {"cuDeviceGetCount", &cke_sanitizer.get_device_count},
    {"cuFuncGetAttribute", &cke_sanitizer.get_function_attribute},
    {"cuStreamGetId", &cke_sanitizer.get_stream_id},
    {"cuStreamGetFlags", &cke_sanitizer.get_stream_flags},
    {"cuStreamGetPriority", &cke_sanitizer.get_stream_priority},
};

void *cke_sanitizer_open(void)
{
    const char *named = getenv(CKE_ENV_SANITIZER);
    if (named)
        return dlopen(named, RTLD_LAZY);

    const char *const places[][2] = {
        {CKE_SANITIZER_LIBRARY_DIR, "."},           {getenv("CUDA_HOME"), "compute-sanitizer"},
        {getenv("CUDA_PATH"), "compute-sanitizer"}, {getenv("CONDA_PREFIX"), "compute-sanitizer"},
        {"/usr/local/cuda", "compute-sanitizer"},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!places[i][0] || places[i][0][0] != '/')
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/" CKE_SANITIZER_FILE, places[i][0], places[i][1]);
        void *library = dlopen(path, RTLD_LAZY);
        if (library)
            return library;
    }
    return dlopen(CKE_SANITIZER_FILE, RTLD_LAZY);
}

bool cke_sanitizer_load(void)
{
    void *sanitizer = cke_sanitizer_open();
    void *driver = sanitizer ? dlopen("libcuda.so.1", RTLD_LAZY) : NULL;
    if (!driver)
        return false;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const char *name = functions[i].name;
        void *address = dlsym(strncmp(name, "cu", 2) == 0 ? driver : sanitizer, name);
        if (!address)
            return false;
        memcpy(functions[i].field, &address, sizeof address);
    }
    return true;
}

const char *cke_sanitizer_result_name(SanitizerResult result)
{
    const char *name = NULL;
    cke_sanitizer.get_result_string(result, &name);
    return name ? name : "an unknown error";
}

/* The Sanitizer API and the few driver functions that --sm needs, found at run time. */
#pragma once

#include <sanitizer.h>
#include <stdbool.h>

#define CKE_SANITIZER_FILE "libsanitizer-public.so"
#define CKE_ENV_SANITIZER "CKEPROF_SANITIZER_API"

/* The topic of every notice about --sm. */
#define CKE_SM_TOPIC "sm"

typedef struct {
    __typeof__(sanitizerSubscribe) *subscribe;
    __typeof__(sanitizerEnableDomain) *enable_domain;
    __typeof__(sanitizerGetResultString) *get_result_string;
    __typeof__(sanitizerAddPatches) *add_patches;
    __typeof__(sanitizerPatchInstructions) *patch_instructions;
    __typeof__(sanitizerPatchModule) *patch_module;
    __typeof__(sanitizerSetLaunchCallbackData) *set_launch_data;
    __typeof__(sanitizerAlloc) *allocate;
    __typeof__(sanitizerAllocHost) *allocate_host;
    __typeof__(sanitizerFree) *free;
    __typeof__(sanitizerMemset) *fill;
    __typeof__(sanitizerMemcpyHostToDeviceAsync) *copy_to_device;
    __typeof__(sanitizerGetStreamHandle) *get_stream_handle;
    __typeof__(sanitizerStreamSynchronize) *synchronize;
    /* The driver's. They take its locks, so call them only as one of its calls returns. */
    __typeof__(cuDeviceGetCount) *get_device_count;
    __typeof__(cuFuncGetAttribute) *get_function_attribute;
    __typeof__(cuStreamGetId) *get_stream_id;
    __typeof__(cuStreamGetFlags) *get_stream_flags;
    __typeof__(cuStreamGetPriority) *get_stream_priority;
} CkeSanitizer;

extern CkeSanitizer cke_sanitizer;

/* As dlopen(), from wherever it is installed. */
void *cke_sanitizer_open(void);

/* Fills cke_sanitizer, or leaves the reason in dlerror(). */
bool cke_sanitizer_load(void);

const char *cke_sanitizer_result_name(SanitizerResult result);

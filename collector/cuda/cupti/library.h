/* Finds CUPTI at run time, so that one build serves CUDA 12 and 13 and needs neither. */
#pragma once

#include "collector/support/libraries.h"

#include <cupti.h>

/* cuptiGetVersion() of the releases that changed something that we use. */
enum {
    CKE_CUPTI_12_0 = 18,
    CKE_CUPTI_12_4 = 22, /* overhead records name their call, and green contexts are known */
    CKE_CUPTI_12_8 = 26, /* each recording of an event has its own number */
    CKE_CUPTI_12_9 = 27, /* events have a switch of their own, and no longer come with waits */
    CKE_CUPTI_13_0 = 130000,
    CKE_CUPTI_14_0 = 140000,
};

/* CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, which early headers lack. */
#define CKE_CUPTI_PER_THREAD_BUFFERS 9

#define CKE_CUPTI_FUNCTIONS(X)                                                                     \
    X(get_version, cuptiGetVersion)                                                                \
    X(get_result_string, cuptiGetResultString)                                                     \
    X(get_callback_name, cuptiGetCallbackName)                                                     \
    X(get_stream_id, cuptiGetStreamIdEx)                                                           \
    X(set_thread_id_type, cuptiSetThreadIdType)                                                    \
    X(register_callbacks, cuptiActivityRegisterCallbacks)                                          \
    X(register_clock, cuptiActivityRegisterTimestampCallback)                                      \
    X(enable, cuptiActivityEnable)                                                                 \
    X(disable, cuptiActivityDisable)                                                               \
    X(flush_all, cuptiActivityFlushAll)                                                            \
    X(set_attribute, cuptiActivitySetAttribute)                                                    \
    X(get_next_record, cuptiActivityGetNextRecord)                                                 \
    X(get_dropped_records, cuptiActivityGetNumDroppedRecords)                                      \
    X(subscribe, cuptiSubscribe)                                                                   \
    X(unsubscribe, cuptiUnsubscribe)                                                               \
    X(enable_callback, cuptiEnableCallback)                                                        \
    X(configure_migrations, cuptiActivityConfigureUnifiedMemoryCounter)

typedef CUptiResult CkeCuptiSwitchCall(CUpti_CallbackId call, uint8_t enable);

typedef struct {
    uint32_t version;
    CKE_CUPTI_FUNCTIONS(CKE_LIBRARY_FIELD)
    /* NULL in early releases of CUPTI 12. */
    CkeCuptiSwitchCall *enable_runtime_call;
    CkeCuptiSwitchCall *enable_driver_call;
    CUptiResult (*get_node_id)(CUgraphNode node, uint64_t *id);
    CUptiResult (*get_graph_id)(CUgraphExec graph, uint32_t *id);
} CkeCupti;

/* Takes a copy that is already in the process, then `path` (a file or a folder; NULL or "" for
 * none), then the toolkit's, then the loader's. On failure `problem` says why, and what to do. */
bool cke_cupti_load(CkeCupti *cupti, const char *path, char *problem, size_t problem_bytes);

/* A function of the copy that is in the process, or NULL. */
void *cke_cupti_find_loaded(const char *function);

const char *cke_cupti_result_name(const CkeCupti *cupti, CUptiResult result);

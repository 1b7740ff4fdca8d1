/* What a recording is asked to do, and how it can fail to start. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CKE_RECORD_ERROR g_quark_from_static_string("cke-record-error")

/* The codes are the exit statuses that `env` uses. Any other error counts as FAILED. */
typedef enum {
    CKE_RECORD_ERROR_FAILED = 125,
    CKE_RECORD_ERROR_NOT_EXECUTABLE = 126,
    CKE_RECORD_ERROR_NOT_FOUND = 127,
} CkeRecordError;

typedef struct {
    char **command;
    const char *collector; /* the path of libckeprof-collector.so */
    const char *output;    /* may hold %h, %p and %q{VAR}; NULL names it after the program */
    bool replace;
    bool anonymous;
    bool keep_arguments;
    bool light;
    bool no_stacks;
    const char *api;           /* "cuda" or "opencl"; NULL for both */
    const char *cupti;         /* or NULL */
    const char *sm;            /* NULL without --sm, "" for all kernels */
    uint64_t sm_limit;         /* 0 for the default */
    const char *capture_range; /* or NULL */
    int64_t delay_ns;
    int64_t duration_ns; /* of the recording, or of each capture; 0 for no limit */
    int kill_signal;     /* sent to all processes after the duration or a capture, unless 0 */
    /* Tells the user what cannot wait until the end. May be NULL. */
    void (*say)(const char *message);
    /* Starts a child process that prints the verdict on these captures, and returns it or 0. May be
     * NULL. */
    GPid (*judge)(const char *path, uint32_t first, uint32_t last);
} CkeRecordOptions;

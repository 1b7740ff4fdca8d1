/* What marks a file as a trace, and the ways in which reading or writing one fails. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CKE_TRACE_APPLICATION_ID 0x434b4550 /* "CKEP" */
#define CKE_TRACE_FORMAT 4

/* The first key of our own Perfetto export, by which the importer tells it from a PyTorch
 * profile. */
#define CKE_EXPORT_FIRST_KEY "ckeprof_format"

/* What a file of `ckeprof ranks --summary` starts with. */
#define CKE_SUMMARY_MAGIC "ckeprof summary\n"

#define CKE_TRACE_ERROR g_quark_from_static_string("cke-trace-error")

typedef enum {
    CKE_TRACE_ERROR_IO,
    CKE_TRACE_ERROR_EXISTS,
    CKE_TRACE_ERROR_FOREIGN, /* not a format that we read */
    CKE_TRACE_ERROR_TOO_NEW,
    CKE_TRACE_ERROR_DAMAGED,
    CKE_TRACE_ERROR_CANCELLED,
    CKE_TRACE_ERROR_TOO_BIG, /* beyond schema/limits.h */
} CkeTraceError;

/* Sets `error` from a CkeTraceError and a format, as an expression whose value is false. */
#define cke_trace_fail(error, ...) (g_set_error(error, CKE_TRACE_ERROR, __VA_ARGS__), false)

/* Beyond these, a file is refused. docs/import-export.md states them for users. */
#pragma once

#include <stdint.h>

#define CKE_TEXT_LIMIT_BYTES (1 << 20) /* a name, or any other text that is kept */
#define CKE_ROW_LIMIT (1U << 31)       /* rows of one table, so that indices fit 32 bits */
#define CKE_SM_LIMIT (1U << 16)        /* SMs of a device, and their numbers */
#define CKE_STACK_LIMIT                                                                            \
    (1U << 24) /* rows of the table of stacks, so that one fits into a CkeCall */
#define CKE_ACCESS_SET_LIMIT (1U << 24) /* so that one fits into a CkeOperation */
#define CKE_RANK_LIMIT (1U << 24)       /* ranks of a job, and their numbers */
#define CKE_IMPORTED_DEVICE_LIMIT 1024

#define CKE_UNPACKED_DATABASE_LIMIT_BYTES (1U << 30) /* from gzip or a pipe, and so in memory */

#define CKE_JSON_DEPTH_LIMIT 64
#define CKE_JSON_VALUE_LIMIT_BYTES (16 << 20) /* a string or number, even one that is skipped */
#define CKE_JSON_SIZE_LIMIT_BYTES (INT64_C(32) << 30)

/* Profiles shrink 10 to 20 times. A file that has unpacked to more than CKE_GZIP_GRACE_BYTES, and
 * to more than this many times its size, is taken for a decompression bomb. */
#define CKE_GZIP_RATIO_LIMIT 200
#define CKE_GZIP_GRACE_BYTES (64 << 20)

/* Beyond these, a file is refused. docs/import-export.md states them for users. */
#pragma once

#define CKE_TEXT_LIMIT_BYTES (1 << 20) /* a name, or any other single text */
#define CKE_ROW_LIMIT (1U << 31)       /* rows of one table, so that indices fit 32 bits */
#define CKE_SM_LIMIT (1U << 16)        /* SMs of a device, and their numbers */
#define CKE_JSON_DEPTH_LIMIT 64

/* Why a kernel runs without stamps, and what its author can do about it. */
#pragma once

typedef enum {
    CKE_REFUSAL_NONE,
    CKE_REFUSAL_NO_SOURCE,
    CKE_REFUSAL_NOT_BUILT,
    CKE_REFUSAL_VENDOR,
    CKE_REFUSAL_MACRO,
    CKE_REFUSAL_CALLED,
    CKE_REFUSAL_FRAGILE,
    CKE_REFUSAL_STATE,
    CKE_REFUSAL_UNSAFE_MATH,
    CKE_REFUSAL_SYNTAX,
    CKE_REFUSAL_BUILD,
    CKE_REFUSAL_GROUP_SIZE,
    CKE_REFUSAL_OTHER_DEVICE,
    CKE_REFUSAL_DRIVER,
    CKE_REFUSAL_NO_STAMPS,
    CKE_REFUSAL_MEMORY,
    CKE_REFUSAL_COUNT,
} CkeRefusal;

/* Lists the kernel among the trace's notices. */
void cke_refusal_report(CkeRefusal refusal, const char *kernel);

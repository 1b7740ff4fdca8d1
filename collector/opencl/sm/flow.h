/* Watches a kernel's tokens for a return, then a barrier, then another return.
 *
 * PoCL compiles some kernels of that shape wrongly, and small changes such as stamps decide which.
 * Macros and functions of the same source count as the returns and barriers in them. */
#pragma once

#include "collector/opencl/lexer.h"

typedef struct {
    CkeToken name;
    bool returns; /* from the function that uses it, so only a macro can */
    bool waits;
} CkeFlowWord;

/* Starts zeroed. */
typedef struct {
    CkeFlowWord words[256];
    size_t count;
} CkeFlowWords;

typedef enum {
    CKE_FLOW_PLAIN,
    CKE_FLOW_RETURNED,
    CKE_FLOW_WAITED,
    CKE_FLOW_FRAGILE,
} CkeFlow;

/* Notes that the macro or function `owner` contains `token`. */
void cke_flow_learn(CkeFlowWords *words, CkeToken owner, bool is_macro, CkeToken token);

CkeFlow cke_flow_advance(const CkeFlowWords *words, CkeFlow flow, CkeToken token);

/* What a kernel's C++ name says about its parameters. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CKE_PARAMETER_UNKNOWN,  /* a number, a struct, or any parameter of an `extern "C"` kernel */
    CKE_PARAMETER_CONST,    /* a pointer to const */
    CKE_PARAMETER_POINTER,  /* any other pointer to data */
    CKE_PARAMETER_INDIRECT, /* a pointer to pointers, which lead to buffers that are not seen */
} CkeParameterKind;

/* Fills in `count` of CkeParameterKind. All are unknown unless the name has just so many. */
void cke_cuda_signature_read(const char *mangled, uint8_t *kinds, size_t count);

/* Does what makes a thread's first reading slow, so that no launch has to wait for it. */
void cke_cuda_signature_warm_up(void);

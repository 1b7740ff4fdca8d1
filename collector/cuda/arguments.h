/* Finds the buffers in a kernel's arguments: every aligned word that points into an allocation.
 * Safe from any thread. */
#pragma once

#include "collector/accesses/accesses.h"

/* As the driver was given them. */
typedef struct {
    void *kernel;     /* a CUfunction or a CUkernel */
    const char *name; /* mangled; NULL where the callback does not give it */
    void **each;      /* kernelParams */
    void **extra;
} CkeCudaArguments;

/* Follows the pointers, so only after the driver has accepted them. */
void cke_cuda_arguments_read(const CkeCudaArguments *arguments, CkeAccesses *accesses);

/* Before code is unloaded, because other kernels may then get its handles. */
void cke_cuda_arguments_forget_kernels(void);

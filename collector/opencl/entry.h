/* The symbols through which programs and loaders enter the OpenCL collector. */
#pragma once

#include "collector/opencl/driver.h"

typedef struct {
    const char *name;
    void *address;
    size_t index; /* in a cl_icd_dispatch */
} CkeEntry;

/* The collector's own function of that name, or NULL. */
const CkeEntry *cke_opencl_entry(const char *name);

/* What the steps of cuda_feed share. */
#pragma once

#include <cupti.h>

enum {
    CONTEXT = 1,
    DEFAULT_STREAM = 7,
    BLOCKING = 13,
    URGENT = 14,
    INTERNAL = 15,
    GREEN_DEFAULT = 21,
    GREEN = 22,
    TID = 4242
};

typedef struct {
    const char *name;
    void (*run)(void);
} Step;

#define STEP(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

/* Each ends with a step that has no name. */
extern const Step record_steps[];
extern const Step driver_call_steps[];
extern const Step stream_work_steps[];
extern const Step launch_steps[];
extern const Step client_steps[];
extern const Step range_steps[];
extern const Step capture_steps[];

/* A function of the fake CUPTI. */
void *fake(const char *function);

/* The times of records are microseconds after the last call of this. */
void set_origin(void);

void add_launch(uint32_t correlation, uint32_t stream, uint64_t from, uint64_t to);
void add_node(uint32_t correlation, uint64_t node);
void add_wait_calls(void);

/* `first` and `second` are the call's first two parameters, which are handles. */
void call_driver(uint32_t correlation, const char *name, uintptr_t first, uintptr_t second,
                 CUresult result);

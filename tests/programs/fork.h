#pragma once

#include <unistd.h>

/* A child of AddressSanitizer hangs if another thread was in its allocator, as a new thread is. */
static inline pid_t fork_safely(void)
{
#ifdef __SANITIZE_ADDRESS__
    usleep(1000000);
#endif
    return fork();
}

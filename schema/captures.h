/* Captures, and the breaks between them: time in which nothing was recorded, and so nothing is
 * known. A pause for another profiler is a break too.
 *
 * An operation belongs to the capture in which it was launched, however much later it ran. So each
 * device has breaks of its own, from the end of one capture's last operation to the start of the
 * next one's first. Its span is then the sum of the captures' spans. */
#pragma once

#include "schema/trace.h"

/* In order, and apart. */
typedef struct {
    const CkeInterval *items;
    uint32_t count;
} CkeBreaks;

/* `device` is an index, or CKE_NONE for the host. No operation runs in a break of its device. */
static inline CkeBreaks cke_breaks_of(const CkeTrace *trace, uint32_t device)
{
    if (!trace->breaks)
        return (CkeBreaks){0};
    uint32_t list = device == CKE_NONE ? trace->device_count : device;
    return (CkeBreaks){trace->breaks + trace->first_breaks[list],
                       trace->first_breaks[list + 1] - trace->first_breaks[list]};
}

/* How many are over at that time. */
uint32_t cke_breaks_before(CkeBreaks breaks, int64_t time_ns);

/* The end of the last of those, or `otherwise_ns`. */
int64_t cke_breaks_resumed_ns(CkeBreaks breaks, int64_t time_ns, int64_t otherwise_ns);

/* Whether one ends within the interval, its end included. */
bool cke_breaks_divide(CkeBreaks breaks, CkeInterval time);

/* The interval's length, less the breaks in it. */
int64_t cke_breaks_recorded_ns(CkeBreaks breaks, CkeInterval time);

/* The index of its capture. Without its call, an operation goes by its start. 0 without captures.
 */
uint32_t cke_capture_of(const CkeTrace *trace, const CkeOperation *operation);

/* The time that counts as those captures', from the middle of the gap before the first to that of
 * the gap after the last. They are indices. */
CkeInterval cke_captures_time(const CkeTrace *trace, uint32_t first, uint32_t last);

/* Whether the process may have made calls that were not recorded, between two calls that start at
 * these times. */
bool cke_captures_interrupt(const CkeTrace *trace, uint32_t process, CkeInterval time);

/* For the loader, once operations and calls are in place. */
void cke_captures_find_breaks(CkeTrace *trace);

#include "analysis/selection.h"

#include "analysis/ranges.h"
#include "schema/captures.h"

#include <string.h>

static bool *chosen_of(CkeSelection *selection)
{
    size_t count = selection->trace->operation_count;
    if (!selection->chosen)
        selection->chosen = memset(g_new(bool, count), true, count);
    return selection->chosen;
}

bool cke_selection_keep_devices(CkeSelection *selection, const int64_t *ids, size_t count)
{
    const CkeTrace *trace = selection->trace;
    bool *chosen = chosen_of(selection);
    for (uint32_t i = 0; i < trace->device_count; i++) {
        const CkeDevice *device = &trace->devices[i];
        bool wanted = false;
        for (size_t j = 0; j < count; j++)
            wanted |= ids[j] == device->id;
        if (!wanted)
            memset(chosen + device->first_operation, false, device->operation_count);
    }
    return !cke_selection_is_empty(selection);
}

bool cke_selection_keep_kernels(CkeSelection *selection, const GRegex *pattern)
{
    const CkeTrace *trace = selection->trace;
    g_autofree bool *matches = g_new(bool, trace->string_count);
    for (uint32_t i = 0; i < trace->string_count; i++) {
        g_autofree char *name = g_utf8_make_valid(trace->strings[i], -1);
        matches[i] = g_regex_match(pattern, name, 0, NULL);
    }
    bool *chosen = chosen_of(selection);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeShape *shape = &trace->shapes[trace->operations[i].shape];
        chosen[i] &= shape->kind == CKE_KIND_KERNEL && matches[shape->name];
    }
    return !cke_selection_is_empty(selection);
}

bool cke_selection_keep_ranges(CkeSelection *selection, const bool *names)
{
    const CkeTrace *trace = selection->trace;
    g_autofree bool *calls = cke_ranges_launches_inside(trace, names);
    selection->held_up = !calls;
    if (!calls)
        calls = cke_ranges_launches_after(trace, names);
    bool *chosen = chosen_of(selection);
    for (uint32_t i = 0; i < trace->operation_count; i++)
        chosen[i] &= trace->operations[i].call != CKE_NONE && calls[trace->operations[i].call];
    return !cke_selection_is_empty(selection);
}

bool cke_selection_keep_captures(CkeSelection *selection, uint32_t first, uint32_t last)
{
    const CkeTrace *trace = selection->trace;
    CkeInterval time = {trace->captures[first].start_ns, trace->captures[last].end_ns};
    bool *chosen = chosen_of(selection);
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        const CkeOperation *operation = &trace->operations[i];
        uint32_t capture = cke_capture_of(trace, operation);
        chosen[i] &= capture >= first && capture <= last;
        if (chosen[i])
            time = (CkeInterval){MIN(time.start_ns, operation->start_ns),
                                 MAX(time.end_ns, MAX(operation->end_ns, operation->start_ns + 1))};
    }
    selection->window.start_ns = MAX(selection->window.start_ns, time.start_ns);
    if (time.end_ns < CKE_STILL_ON_NS)
        selection->window.end_ns = MIN(selection->window.end_ns, time.end_ns);
    return !cke_selection_is_empty(selection);
}

static bool lies_in_break(const CkeSelection *selection, uint32_t device)
{
    CkeBreaks breaks = cke_breaks_of(selection->trace, device);
    CkeInterval window = selection->window;
    uint32_t next = cke_breaks_before(breaks, window.start_ns);
    return next < breaks.count && breaks.items[next].start_ns <= window.start_ns &&
           window.end_ns <= breaks.items[next].end_ns;
}

bool cke_selection_is_unrecorded(const CkeSelection *selection)
{
    bool is_in_break = lies_in_break(selection, CKE_NONE);
    for (uint32_t i = 0; i < selection->trace->device_count; i++)
        is_in_break |= lies_in_break(selection, i);
    return is_in_break && cke_selection_is_empty(selection);
}

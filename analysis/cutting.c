#include "analysis/cutting.h"

typedef struct {
    CkeInterval launches;   /* the starts of the first and the last in the period */
    CkeInterval work;       /* on devices, of what is kept */
    CkeInterval neighbours; /* the starts of the launches just outside the period */
    CkeInterval bounds;     /* of its calls and ranges that are kept */
} Process;

static const CkeInterval nothing = {INT64_MAX, INT64_MIN};

static void widen(CkeInterval *hull, int64_t start_ns, int64_t end_ns)
{
    *hull = (CkeInterval){MIN(hull->start_ns, start_ns), MAX(hull->end_ns, end_ns)};
}

static Process *survey(const CkeCut *cut, const CkeSelection *period)
{
    const CkeTrace *trace = cut->trace;
    Process *processes = g_new(Process, trace->process_count);
    for (uint32_t i = 0; i < trace->process_count; i++)
        processes[i] = (Process){nothing, nothing, CKE_ALL_TIME, CKE_ALL_TIME};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < trace->operation_count; i++) {
            const CkeOperation *operation = &trace->operations[i];
            Process *process = &processes[trace->queues[operation->queue].process];
            int64_t launch_ns = operation->call == CKE_NONE
                                    ? operation->start_ns
                                    : trace->calls[operation->call].start_ns;
            if (pass == 0 && cut->operations[i])
                widen(&process->work, operation->start_ns, operation->end_ns);
            if (pass == 0 && cke_selection_has(period, i))
                widen(&process->launches, launch_ns, launch_ns);
            if (pass == 1 && launch_ns < process->launches.start_ns)
                process->neighbours.start_ns = MAX(process->neighbours.start_ns, launch_ns);
            if (pass == 1 && launch_ns > process->launches.end_ns)
                process->neighbours.end_ns = MIN(process->neighbours.end_ns, launch_ns);
        }
    }
    return processes;
}

/* A range or a capture around a launch outside the period, such as the step before, takes its calls
 * along. */
static void shut_out(Process *process, CkeInterval time)
{
    if (time.start_ns <= process->neighbours.start_ns && time.end_ns <= process->launches.start_ns)
        process->bounds.start_ns = MAX(process->bounds.start_ns, time.end_ns - 1);
    if (time.end_ns > process->neighbours.end_ns && time.start_ns > process->launches.end_ns)
        process->bounds.end_ns = MIN(process->bounds.end_ns, time.start_ns);
}

static void find_bounds(const CkeTrace *trace, Process *processes)
{
    for (uint32_t i = 0; i < trace->process_count; i++) {
        processes[i].bounds = processes[i].neighbours;
        for (uint32_t j = 0; j < trace->capture_count; j++)
            shut_out(&processes[i], trace->captures[j]);
    }
    for (uint32_t i = 0; i < trace->range_count; i++) {
        const CkeRange *range = &trace->ranges[i];
        shut_out(&processes[trace->threads[range->thread].process],
                 (CkeInterval){range->start_ns, range->end_ns});
    }
}

static bool lies_within(const Process *process, int64_t start_ns, int64_t end_ns)
{
    return process->work.start_ns <= process->work.end_ns && start_ns > process->bounds.start_ns &&
           end_ns <= process->bounds.end_ns;
}

static void keep_calls(CkeCut *cut, const Process *processes)
{
    const CkeTrace *trace = cut->trace;
    for (uint32_t i = 0; i < trace->call_count; i++) {
        const CkeCall *call = &trace->calls[i];
        const Process *process = &processes[trace->threads[call->thread].process];
        cut->calls[i] = lies_within(process, call->start_ns, call->start_ns);
    }
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (!cut->operations[i] && trace->operations[i].call != CKE_NONE)
            cut->calls[trace->operations[i].call] = false;
    }
    /* A graph's launch stays if any of its nodes does. */
    for (uint32_t i = 0; i < trace->operation_count; i++) {
        if (cut->operations[i] && trace->operations[i].call != CKE_NONE)
            cut->calls[trace->operations[i].call] = true;
    }
    for (uint32_t i = 0; i < trace->call_count; i++) {
        if (cut->calls[i])
            widen(&cut->time, trace->calls[i].start_ns, trace->calls[i].end_ns);
    }
}

static void keep_operations(CkeCut *cut, const CkeSelection *selection, const CkeDevice *device)
{
    const CkeOperation *operations = cut->trace->operations;
    uint32_t end = device->first_operation + device->operation_count;
    CkeInterval span = nothing;
    for (uint32_t i = device->first_operation; i < end; i++) {
        cut->operations[i] = cke_selection_has(selection, i);
        if (cut->operations[i])
            widen(&span, operations[i].start_ns, operations[i].end_ns);
    }
    for (uint32_t i = device->first_operation; i < end; i++)
        cut->left_out += !cut->operations[i] && operations[i].start_ns < span.end_ns &&
                         operations[i].end_ns > span.start_ns;
    widen(&cut->time, span.start_ns, span.end_ns);
}

CkeCut cke_cut_of(const CkeSelection *selection, const CkeSelection *period)
{
    const CkeTrace *trace = selection->trace;
    CkeCut cut = {trace,
                  g_new0(bool, trace->operation_count),
                  g_new(bool, trace->call_count),
                  g_new(bool, trace->range_count),
                  nothing,
                  0};
    for (uint32_t i = 0; i < trace->device_count; i++)
        keep_operations(&cut, selection, &trace->devices[i]);
    g_autofree Process *processes = survey(&cut, period);
    find_bounds(trace, processes);
    keep_calls(&cut, processes);
    for (uint32_t i = 0; i < trace->range_count; i++) {
        const CkeRange *range = &trace->ranges[i];
        cut.ranges[i] = lies_within(&processes[trace->threads[range->thread].process],
                                    range->start_ns, range->end_ns);
    }
    return cut;
}

#include "analysis/explain/advice/forms.h"

static const CkeProcess *process_of(const CkeTrace *trace, const CkeOperation *operation)
{
    return &trace->processes[trace->queues[operation->queue].process];
}

static bool waits_for_device(const CkeTrace *trace, uint32_t call)
{
    for (uint32_t i = 0; i < trace->sync_count; i++) {
        if (trace->syncs[i].call == call && trace->syncs[i].kind == CKE_SYNC_HOST_DEVICE)
            return true;
    }
    return false;
}

/* PyTorch waits by itself after a copy. For anything else, the program called `synchronize()`. */
static bool waits_for_copy(const CkeTrace *trace, const CkeVictims *victims)
{
    return victims->awaited == CKE_NONE ||
           (trace->operations[victims->awaited].kind != CKE_KIND_KERNEL &&
            !waits_for_device(trace, victims->call));
}

static CkeForm form_of_closing_wait(const CkeTrace *trace, const CkeVictims *victims)
{
    if (!waits_for_copy(trace, victims))
        return CKE_FORM_CLOSING_WAIT;
    bool uploads =
        victims->awaited != CKE_NONE && trace->operations[victims->awaited].kind == CKE_KIND_H2D;
    return uploads ? CKE_FORM_CLOSING_UPLOAD : CKE_FORM_CLOSING_READ;
}

/* Goes by the operation that the host waited for last: on the same queue, or another thread's. */
static CkeForm form_of_wait(const CkeTrace *trace, const CkeVictims *victims)
{
    const CkeOperation *worst = &trace->operations[victims->worst];
    if (victims->awaited == CKE_NONE)
        return CKE_FORM_PLAIN;
    const CkeOperation *blocker = &trace->operations[victims->awaited];
    if (blocker->queue == worst->queue)
        return process_of(trace, worst)->uses_pytorch && waits_for_copy(trace, victims)
                   ? CKE_FORM_PLAIN
                   : CKE_FORM_WAIT_IN_QUEUE;
    bool foreign = blocker->call != CKE_NONE &&
                   trace->calls[blocker->call].thread != trace->calls[victims->call].thread;
    return foreign && waits_for_device(trace, victims->call) ? CKE_FORM_WIDE_WAIT : CKE_FORM_PLAIN;
}

static CkeForm form_of_hardware_queue(const CkeFacts *facts, const CkeVictims *victims)
{
    const CkeDependency *edge = cke_facts_edge(facts, facts->runs[victims->worst].last_edge);
    if (edge && edge->cause == CKE_CAUSE_HARDWARE_QUEUE && !edge->from_start)
        return CKE_FORM_TIMED_EVENT;
    g_autofree char *queues =
        cke_process_getenv(process_of(facts->trace, &facts->trace->operations[victims->worst]),
                           "CUDA_DEVICE_MAX_CONNECTIONS");
    return queues && g_ascii_strtoll(queues, NULL, 10) >= CKE_MOST_HARDWARE_QUEUES
               ? CKE_FORM_ALL_QUEUES_SET
               : CKE_FORM_PLAIN;
}

CkeForm cke_forms_choose(const CkeStudy *study, const CkeFinding *finding)
{
    const CkeFacts *facts = study->facts;
    const CkeTrace *trace = facts->trace;
    const CkeVictims *victims = &finding->victims;
    const CkeOperation *worst = &trace->operations[victims->worst];
    if (finding->data.independence == CKE_SHARED_BUFFERS)
        return CKE_FORM_CHAIN;
    switch (finding->cause) {
    case CKE_CAUSE_HOST_SYNC:
        return finding->closing ? form_of_closing_wait(trace, victims)
                                : form_of_wait(trace, victims);
    case CKE_CAUSE_BLOCKING_COPY:
    case CKE_CAUSE_PAGEABLE_COPY:
        if (finding->closing && !finding->across_steps)
            return form_of_closing_wait(trace, victims);
        return finding->across_steps ? CKE_FORM_BLOCKING_COPIES : CKE_FORM_PLAIN;
    case CKE_CAUSE_DEFAULT_STREAM:
        return finding->data.has_home ? CKE_FORM_STRAY_LAUNCH : CKE_FORM_PLAIN;
    case CKE_CAUSE_HOST_WORK:
        return cke_study_works_beside(study) &&
                       cke_study_share(study, cke_study_busy_ns(study)) > CKE_MOST_SHARE
                   ? CKE_FORM_WORK_BETWEEN
                   : CKE_FORM_PLAIN;
    case CKE_CAUSE_SAME_QUEUE:
        if (finding->data.by_thread)
            return CKE_FORM_SHARED_QUEUE;
        return finding->across_steps ? CKE_FORM_EXPOSED_COPIES : CKE_FORM_PLAIN;
    case CKE_CAUSE_HOST_FUNCTION:
        return finding->across_steps ? CKE_FORM_LONE_FUNCTION : CKE_FORM_PLAIN;
    case CKE_CAUSE_HARDWARE_QUEUE:
        return form_of_hardware_queue(facts, victims);
    case CKE_CAUSE_LAUNCH_BOUND:
        return trace->shapes[worst->shape].flags & CKE_SHAPE_IN_GRAPH ? CKE_FORM_GRAPH_LAUNCHES
                                                                      : CKE_FORM_PLAIN;
    case CKE_CAUSE_PAGE_FAULTS:
        return cke_facts_faults_of(facts, victims->worst).ns ? CKE_FORM_PLAIN
                                                             : CKE_FORM_HOST_FAULTS;
    case CKE_CAUSE_LAZY_LOAD:
        return finding->start_up ? CKE_FORM_START_UP : CKE_FORM_PLAIN;
    case CKE_CAUSE_UNEXPLAINED:
        if (facts->runs[victims->worst].after_blind_wait)
            return CKE_FORM_UNNAMED_EVENT;
        return cke_trace_is_imported(trace) ? CKE_FORM_IMPORTED : CKE_FORM_PLAIN;
    default:
        return CKE_FORM_PLAIN;
    }
}

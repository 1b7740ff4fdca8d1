#include "analysis/explain/facts/threads.h"

typedef struct {
    uint32_t last;   /* its call that ends latest so far, or CKE_NONE */
    uint32_t before; /* the call before that one */
    uint32_t polls;  /* since then */
    int64_t polled_ns;
} Thread;

typedef struct {
    uint32_t last;      /* its latest call, or CKE_NONE */
    uint32_t last_wait; /* the latest wait that held a thread, or CKE_NONE */
    uint32_t earlier_wait;
} Process;

struct CkeThreads {
    CkeFacts *facts;
    uint32_t *next; /* for each call */
    Thread *threads;
    Process *processes;
};

CkeThreads *cke_threads_new(CkeFacts *facts)
{
    const CkeTrace *trace = facts->trace;
    CkeThreads *threads = g_new(CkeThreads, 1);
    *threads =
        (CkeThreads){facts, g_new(uint32_t, trace->call_count), g_new(Thread, trace->thread_count),
                     g_new(Process, trace->process_count)};
    g_autofree uint32_t *later = g_new(uint32_t, trace->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        threads->threads[i] = (Thread){.last = CKE_NONE, .before = CKE_NONE};
        later[i] = CKE_NONE;
    }
    for (uint32_t i = 0; i < trace->process_count; i++)
        threads->processes[i] = (Process){CKE_NONE, CKE_NONE, CKE_NONE};
    for (uint32_t i = trace->call_count; i-- > 0;) {
        threads->next[i] = later[trace->calls[i].thread];
        later[trace->calls[i].thread] = i;
    }
    return threads;
}

void cke_threads_free(CkeThreads *threads)
{
    g_free(threads->next);
    g_free(threads->threads);
    g_free(threads->processes);
    g_free(threads);
}

uint32_t cke_threads_next(const CkeThreads *threads, uint32_t call)
{
    return threads->next[call];
}

static double longest_launch_gap_ns(const CkeTrace *trace, const CkeCall *call)
{
    return trace->processes[trace->threads[call->thread].process].uses_pytorch
               ? CKE_FRAMEWORK_WORK_NS
               : CKE_HOST_WORK_NS;
}

/* A silence is a time in which a thread made no call. If another thread's call ended just before
 * the silence did, that thread may have woken this one. */
static bool ends_silence(const CkeTrace *trace, uint32_t other, const CkeCall *call,
                         CkeInterval silence)
{
    if (other == CKE_NONE || trace->calls[other].thread == call->thread)
        return false;
    int64_t left_ns = silence.end_ns - trace->calls[other].end_ns;
    return left_ns >= 0 && left_ns * CKE_DOMINANCE < cke_length_ns(silence);
}

/* The other thread waited for the device through a good part of the silence. A producer sleeps like
 * that until its consumer hands a buffer back, and only then begins to work. */
static bool divides_silence(const CkeTrace *trace, uint32_t wait, const CkeCall *call,
                            CkeInterval silence)
{
    return wait != CKE_NONE && trace->calls[wait].thread != call->thread &&
           trace->calls[wait].start_ns >= silence.start_ns &&
           trace->calls[wait].end_ns <= silence.end_ns &&
           (trace->calls[wait].end_ns - trace->calls[wait].start_ns) * CKE_DOMINANCE >
               cke_length_ns(silence);
}

static uint32_t find_waker(const CkeThreads *threads, const CkeCall *call, CkeInterval silence)
{
    const CkeTrace *trace = threads->facts->trace;
    const Process *process = &threads->processes[trace->threads[call->thread].process];
    if (cke_length_ns(silence) < CKE_HOST_WORK_NS)
        return CKE_NONE;
    /* The thread that woke it may already be in its next wait. */
    const uint32_t waits[] = {process->last_wait, process->earlier_wait};
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        if (ends_silence(trace, waits[i], call, silence) &&
            silence.end_ns - trace->calls[waits[i]].end_ns < CKE_WAKE_NS)
            return waits[i];
    }
    bool worked_since =
        process->last == process->last_wait && divides_silence(trace, process->last, call, silence);
    if (!worked_since && !ends_silence(trace, process->last, call, silence))
        return CKE_NONE;
    /* If the threads take turns, the other one now makes no call for a while. */
    int64_t left_ns = silence.end_ns - trace->calls[process->last].end_ns;
    uint32_t resumed = threads->next[process->last];
    bool silent = resumed == CKE_NONE || silence.start_ns == CKE_LONG_AGO_NS ||
                  trace->calls[resumed].start_ns - silence.end_ns >
                      (worked_since ? 0 : MAX(left_ns, longest_launch_gap_ns(trace, call)));
    return silent ? process->last : CKE_NONE;
}

static CkeLine line_of_gap(const CkeFacts *facts, uint32_t index)
{
    const CkeCall *call = &facts->trace->calls[index];
    CkeInterval gap = cke_facts_gap(facts, index);
    double longest_ns = longest_launch_gap_ns(facts->trace, call);
    if (cke_length_ns(gap) < longest_ns ||
        cke_length_ns(gap) - cke_facts_stalled_ns(facts, call->thread, gap) < longest_ns)
        return CKE_CAUSE_LAUNCH_BOUND;
    return cke_facts_faults_before(facts, index).ns > cke_length_ns(gap) * CKE_MOST_SHARE
               ? CKE_CAUSE_PAGE_FAULTS
               : CKE_CAUSE_HOST_WORK;
}

/* Asking again and again whether the work is done is one wait, which ends with the answer "yes". */
static bool ends_polling(const CkeThreads *threads, const CkeIssue *issue, Thread *thread)
{
    const CkeTrace *trace = threads->facts->trace;
    const CkeCall *call = &trace->calls[issue->call];
    if (thread->polls++ == 0)
        thread->polled_ns = call->start_ns;
    bool last = issue->sync_count || issue->next == CKE_NONE ||
                trace->calls[issue->next].role != CKE_ROLE_POLL;
    /* The collector makes one call of a loop over clGetEventInfo. */
    bool waited = (thread->polls >= CKE_LEAST_POLLS &&
                   call->end_ns - thread->polled_ns >= CKE_SLOW_CALL_NS) ||
                  (issue->sync_count && call->end_ns - call->start_ns >= CKE_SLOW_CALL_NS);
    if (last)
        thread->polls = 0;
    return last && waited;
}

/* What was recorded before a break says nothing of what a thread did before this call. */
static void restart_after_break(CkeThreads *threads, const CkeCall *call)
{
    const CkeTrace *trace = threads->facts->trace;
    uint32_t owner = trace->threads[call->thread].process;
    Thread *thread = &threads->threads[call->thread];
    Process *process = &threads->processes[owner];
    if (thread->last != CKE_NONE &&
        cke_captures_interrupt(trace, owner,
                               (CkeInterval){trace->calls[thread->last].start_ns, call->start_ns}))
        *thread = (Thread){.last = CKE_NONE, .before = CKE_NONE};
    if (process->last != CKE_NONE &&
        cke_captures_interrupt(trace, owner,
                               (CkeInterval){trace->calls[process->last].start_ns, call->start_ns}))
        *process = (Process){CKE_NONE, CKE_NONE, CKE_NONE};
}

bool cke_threads_place(CkeThreads *threads, const CkeIssue *issue)
{
    CkeFacts *facts = threads->facts;
    const CkeCall *calls = facts->trace->calls;
    const CkeCall *call = &calls[issue->call];
    Thread *thread = &threads->threads[call->thread];
    CkeCallFacts *known = &facts->calls[issue->call];
    restart_after_break(threads, call);
    if (call->role == CKE_ROLE_POLL && !issue->operation_count) {
        if (!ends_polling(threads, issue, thread))
            return false;
        known->start_ns = known->free_ns = thread->polled_ns;
    }

    /* Some profilers record the driver's call inside the runtime's. */
    bool nested = thread->last != CKE_NONE && call->end_ns < calls[thread->last].end_ns;
    known->previous = nested ? thread->before : thread->last;
    if (!nested) {
        CkeInterval silence = {thread->last == CKE_NONE ? CKE_LONG_AGO_NS
                                                        : calls[thread->last].end_ns,
                               known->start_ns};
        known->waker = find_waker(threads, call, silence);
        *thread = (Thread){.last = issue->call, .before = thread->last};
    }
    known->gap = line_of_gap(facts, issue->call);
    return true;
}

void cke_threads_note(CkeThreads *threads, uint32_t call)
{
    const CkeTrace *trace = threads->facts->trace;
    const CkeCallFacts *known = &threads->facts->calls[call];
    Process *process = &threads->processes[trace->threads[trace->calls[call].thread].process];
    process->last = call;
    if (known->hold && known->free_ns > known->start_ns && known->hold != CKE_CAUSE_LAUNCH_QUEUE) {
        process->earlier_wait = process->last_wait;
        process->last_wait = call;
    }
}

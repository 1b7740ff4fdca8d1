#include "recorder/captures.h"

#define TOPIC "capture"

CkeCaptures cke_captures_new(CkeWriter *writer, const char *range)
{
    return (CkeCaptures){.writer = writer, .range = range, .trigger = cke_trigger_of(range)};
}

static void switch_to(CkeCaptures *captures, bool is_on)
{
    captures->is_on = is_on;
    captures->changed_host_ns = cke_host_now();
    CkeInterval time = {captures->last.start_ns, is_on ? CKE_STILL_ON_NS : captures->last.end_ns};
    cke_writer_set_capture(captures->writer, captures->count, time);
}

void cke_captures_start(CkeCaptures *captures, int64_t time_ns)
{
    if (captures->is_on || !captures->range)
        return;
    /* Rings are read in turns, so a mark may be heard of only after one that it overlaps. */
    if (captures->count == 0 || time_ns >= captures->last.end_ns) {
        captures->count++;
        captures->last = (CkeInterval){time_ns, time_ns};
    }
    captures->was_left_on = false;
    cke_writer_mark_whole(captures->writer, false);
    switch_to(captures, true);
}

void cke_captures_stop(CkeCaptures *captures, int64_t time_ns)
{
    if (!captures->is_on)
        return;
    captures->last.end_ns = MAX(captures->last.end_ns, time_ns);
    switch_to(captures, false);
}

void cke_captures_begin_mark(CkeCaptures *captures, CkeMarks *marks, int64_t time_ns)
{
    marks->begun++;
    marks->open++;
    captures->open_marks++;
    if (captures->is_on && captures->count == 1)
        captures->last.start_ns = MIN(captures->last.start_ns, time_ns);
    cke_captures_start(captures, time_ns);
}

void cke_captures_end_mark(CkeCaptures *captures, CkeMarks *marks, int64_t time_ns)
{
    if (marks->open == 0)
        return;
    marks->open--;
    if (--captures->open_marks == 0)
        cke_captures_stop(captures, time_ns);
    else if (captures->is_on)
        captures->last.end_ns = MAX(captures->last.end_ns, time_ns);
}

void cke_captures_pause(const CkeCaptures *captures, CkeMarks *marks, int64_t time_ns)
{
    if (marks->is_paused)
        return;
    marks->is_paused = true;
    marks->paused_ns = time_ns;
    marks->captures_before_pause = captures->count - captures->is_on;
}

static bool has_missed_work(const CkeCaptures *captures, const CkeMarks *marks)
{
    return marks->is_paused && (!captures->range || captures->count > marks->captures_before_pause);
}

void cke_captures_resume(const CkeCaptures *captures, CkeMarks *marks, uint32_t process,
                         int64_t time_ns)
{
    if (has_missed_work(captures, marks)) {
        cke_writer_add_pause(captures->writer, &(CkePause){marks->paused_ns, time_ns, process});
        cke_writer_add_notice(
            captures->writer,
            &(CkeNotice){"cupti", NULL,
                         "the program ran a profiler of its own for a while (torch.profiler or "
                         "another CUPTI client); its CUDA work of that time is in that profile, "
                         "and the time is in no figure here"});
    }
    marks->is_paused = false;
}

static void leave_on(CkeCaptures *captures, int64_t now_ns)
{
    static const char *const missing[] = {
        [CKE_TRIGGER_SIGNAL] = "a second SIGUSR1, or --duration, ends one sooner",
        [CKE_TRIGGER_CUDA_PROFILER] = "cudaProfilerStop was not called",
        [CKE_TRIGGER_NVTX] = "its NVTX range was not closed",
    };
    if (!captures->is_on)
        return;
    cke_captures_stop(captures, now_ns);
    captures->was_left_on = true;
    g_autofree char *message =
        g_strdup_printf("capture %u was still on when the program ended, and holds its work up to "
                        "then; %s",
                        captures->count, missing[captures->trigger]);
    cke_writer_add_notice(captures->writer, &(CkeNotice){TOPIC, NULL, message});
}

void cke_captures_forget(CkeCaptures *captures, CkeMarks *marks, int64_t now_ns)
{
    if (has_missed_work(captures, marks)) {
        cke_writer_add_notice(
            captures->writer,
            &(CkeNotice){"cupti", NULL,
                         "the program started a profiler of its own (torch.profiler or another "
                         "CUPTI client), so its CUDA work from then on is not in this trace; "
                         "`ckeprof import` reads the JSON that torch.profiler exports"});
        cke_writer_add_loss(captures->writer, "processes whose own profiler took over from ckeprof",
                            1);
    }
    captures->open_marks -= marks->open;
    if (marks->open > 0 && captures->open_marks == 0)
        leave_on(captures, now_ns);
    *marks = (CkeMarks){0};
}

static char *why_none_began(const CkeCaptures *captures)
{
    if (captures->trigger == CKE_TRIGGER_SIGNAL)
        return g_strdup("ckeprof got no SIGUSR1; send it to ckeprof's own process while the "
                        "program runs");
    if (captures->trigger == CKE_TRIGGER_CUDA_PROFILER)
        return g_strdup("the program never called cudaProfilerStart; call it, or "
                        "torch.cuda.profiler.start(), or turn on the program's own option for "
                        "Nsight Systems");
    return g_strdup_printf("the program began no NVTX range named exactly '%s'; record without "
                           "--capture-range, and `ckeprof stats --by range` lists the names",
                           captures->range);
}

void cke_captures_finish(CkeCaptures *captures, int64_t now_ns)
{
    leave_on(captures, now_ns);
    if (!captures->range || captures->count > 0)
        return;
    g_autofree char *why = why_none_began(captures);
    g_autofree char *message = g_strconcat("no capture began: ", why, NULL);
    cke_writer_add_notice(captures->writer, &(CkeNotice){TOPIC, NULL, message});
}

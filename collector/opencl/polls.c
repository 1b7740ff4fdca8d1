#include "collector/opencl/polls.h"

#include "collector/opencl/events.h"

#define MOST_EVENTS 16

/* The unfinished events that this thread has polled since its last call. */
static _Thread_local struct {
    struct {
        cl_event event;
        int64_t start_ns;
    } polls[MOST_EVENTS];
    unsigned count;
} loop;

/* 0 if this loop has not polled the event. A loop over too many is taken to have polled all. */
static int64_t first_poll_ns(cl_event event)
{
    if (loop.count > 0 && loop.polls[0].start_ns < cke_call_last_end_ns())
        loop.count = 0;
    for (unsigned i = 0; i < loop.count; i++) {
        if (loop.polls[i].event == event || i == MOST_EVENTS - 1)
            return loop.polls[i].start_ns;
    }
    return 0;
}

static void note_unfinished(cl_event event, int64_t start_ns)
{
    if (first_poll_ns(event) != 0)
        return;
    loop.polls[loop.count].event = event;
    loop.polls[loop.count++].start_ns = start_ns;
}

static bool was_polled(cl_event event)
{
    for (unsigned i = 0; i < loop.count; i++) {
        if (loop.polls[i].event == event)
            return true;
    }
    return false;
}

static void record_loop(const CkeOrigin *origin, int64_t start_ns, bool is_complete)
{
    CkeHostCall call = cke_call_record_since("clGetEventInfo", start_ns);
    if (origin->call != 0)
        cke_call_add_sync(&call, CKE_SYNC_HOST_EVENT, 0, origin->call);
    cke_event_collect(origin, is_complete ? call.end_ns : 0);
    cke_call_add_overhead(&call);
}

/* A loop over several events finds the finished ones again and again, which is no wait. */
static void note_finished(cl_event event, int64_t start_ns, bool is_complete)
{
    CkeOrigin origin;
    if (!cke_event_find(event, &origin))
        return;
    int64_t first_ns = first_poll_ns(event);
    /* A poll from before the event was made was of an earlier one with the same handle. */
    if (cke_event_see_finished(event) || was_polled(event))
        record_loop(&origin, first_ns > origin.start_ns ? first_ns : start_ns, is_complete);
    else if (is_complete)
        cke_event_collect(&origin, cke_host_now());
    cke_queue_release(origin.queue, 1);
}

static cl_int CL_API_CALL get_info(cl_event event, cl_event_info name, size_t capacity, void *value,
                                   size_t *size)
{
    if (!cke_capture_is_on()) {
        loop.count = 0;
        return cke_opencl_driver.clGetEventInfo(event, name, capacity, value, size);
    }
    int64_t start_ns = cke_host_now();
    cl_int status = cke_opencl_driver.clGetEventInfo(event, name, capacity, value, size);
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || status != CL_SUCCESS || value == NULL)
        return status;
    /* That of a command that failed is negative. */
    cl_int progress = *(const cl_int *)value;
    if (progress > CL_COMPLETE)
        note_unfinished(event, start_ns);
    else
        note_finished(event, start_ns, progress == CL_COMPLETE);
    return status;
}

void cke_opencl_install_polls(cl_icd_dispatch *hooks)
{
    hooks->clGetEventInfo = get_info;
}

#include "recorder/intake.h"

#include "collector/ring/connection.h"
#include "collector/ring/wire.h"
#include "recorder/translator.h"

/* Operations wait this long for their clock's mapping, which gets better with more of them. */
#define CLOCK_WAIT_NS 200000000
/* They stop waiting at this many, which bounds memory during a burst of launches. */
#define MOST_WAITING_OPERATIONS 16384

/* A process drops records once it has waited a second for space, so with many busy rings each must
 * get its turn long before that. */
#define TURN_BYTES (128 << 10)

static const char *const unrecorded[CKE_UNRECORDED_COUNT] = {
    [CKE_UNRECORDED_NO_MEMORY] = "processes that could not share memory with the recorder",
    [CKE_UNRECORDED_PRIVILEGED] = "set-user-id programs, such as sudo, which cannot be followed",
    [CKE_UNRECORDED_NESTED] = "processes that went to a ckeprof inside this one",
};

typedef struct {
    CkeAttachment attachment;
    CkeReader reader;
    CkeTranslator *translator;
    bool has_left;
    bool has_unread;
} Process;

struct CkeIntake {
    CkeRecording *recording;
    CkeListener *listener;
    GPtrArray *processes;
};

static void finish_process(void *data)
{
    Process *process = data;
    cke_translator_finish(process->translator, &process->reader);
    cke_attachment_close(&process->attachment);
    g_free(process);
}

CkeIntake *cke_intake_new(CkeRecording *recording, CkeListener *listener)
{
    CkeIntake *intake = g_new(CkeIntake, 1);
    *intake = (CkeIntake){recording, listener, g_ptr_array_new_with_free_func(finish_process)};
    return intake;
}

static void admit(CkeIntake *intake)
{
    CkeAttachment attachment;
    while (cke_listener_accept(intake->listener, &attachment)) {
        /* A process has one recorder, so a ckeprof around this one misses it. */
        cke_connection_report(CKE_UNRECORDED_NESTED);
        if (!attachment.ring) {
            cke_writer_add_loss(intake->recording->writer, unrecorded[attachment.why], 1);
            cke_attachment_close(&attachment);
            continue;
        }
        Process *process = g_new(Process, 1);
        *process = (Process){.attachment = attachment,
                             .reader = {.ring = attachment.ring},
                             .translator = cke_translator_new(intake->recording, attachment.pid)};
        g_ptr_array_add(intake->processes, process);
        intake->recording->has_processes = true;
    }
}

static void flush(CkeIntake *intake)
{
    cke_recording_fit_clocks(intake->recording);
    intake->recording->waiting_since_ns = 0;
    intake->recording->waiting_operations = 0;
    for (guint i = 0; i < intake->processes->len;) {
        Process *process = intake->processes->pdata[i];
        cke_translator_flush(process->translator);
        if (process->has_left && !process->has_unread)
            g_ptr_array_remove_index(intake->processes, i);
        else
            i++;
    }
}

static bool read_rings(CkeIntake *intake, uint64_t most_bytes)
{
    admit(intake);
    bool has_unread = false;
    for (guint i = 0; i < intake->processes->len; i++) {
        Process *process = intake->processes->pdata[i];
        /* Asked first, so that the drain below is sure to see its last record. */
        process->has_left = process->has_left || !cke_attachment_is_in_use(&process->attachment);
        process->has_unread = cke_reader_drain(&process->reader, most_bytes, cke_translator_consume,
                                               process->translator);
        has_unread |= process->has_unread;
    }
    return has_unread;
}

static void tell_of_captures(const CkeIntake *intake)
{
    for (guint i = 0; intake->recording->captures.range && i < intake->processes->len; i++) {
        const Process *process = intake->processes->pdata[i];
        process->attachment.ring->capture = cke_translator_capture_word(process->translator);
    }
}

bool cke_intake_drain(CkeIntake *intake)
{
    bool has_unread = read_rings(intake, TURN_BYTES);
    tell_of_captures(intake);
    int64_t waiting_since_ns = intake->recording->waiting_since_ns;
    if (!waiting_since_ns || cke_host_now() - waiting_since_ns >= CLOCK_WAIT_NS ||
        intake->recording->waiting_operations >= MOST_WAITING_OPERATIONS)
        flush(intake);
    return cke_stacks_update(intake->recording->stacks) || has_unread;
}

bool cke_intake_is_up_to_date(const CkeIntake *intake)
{
    for (guint i = 0; i < intake->processes->len; i++) {
        const Process *process = intake->processes->pdata[i];
        if (process->has_unread || !cke_translator_is_up_to_date(process->translator))
            return false;
    }
    return cke_stacks_are_up_to_date(intake->recording->stacks);
}

GArray *cke_intake_senders(const CkeIntake *intake)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < intake->processes->len; i++) {
        const Process *process = intake->processes->pdata[i];
        if (!process->has_left)
            g_array_append_val(pids, process->attachment.pid);
    }
    return pids;
}

void cke_intake_finish(CkeIntake *intake)
{
    read_rings(intake, CKE_RING_BYTES);
    flush(intake);
    if (intake->processes->len > 0 && !cke_captures_are_between(&intake->recording->captures)) {
        cke_writer_mark_cut_short(intake->recording->writer);
        cke_recording_notice(
            intake->recording, "interrupted",
            "the recording was stopped while processes still ran, so their later work is missing");
    }
    g_ptr_array_unref(intake->processes);
    g_free(intake);
}

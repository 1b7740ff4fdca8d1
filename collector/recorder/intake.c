#include "collector/recorder/intake.h"

#include "collector/recorder/translator.h"
#include "collector/ring/guest.h"

/* Operations wait this long for their clock's mapping, which gets better with more of them. */
#define HOLD_NS 200000000

typedef struct {
    CkeAttachment attachment;
    CkeReader reader;
    CkeTranslator *translator;
    bool has_left;
} Guest;

struct CkeIntake {
    CkeRecording *recording;
    CkeListener *listener;
    GPtrArray *guests;
};

static void finish_guest(void *data)
{
    Guest *guest = data;
    cke_translator_finish(guest->translator, &guest->reader);
    cke_attachment_close(&guest->attachment);
    g_free(guest);
}

CkeIntake *cke_intake_new(CkeRecording *recording, CkeListener *listener)
{
    CkeIntake *intake = g_new(CkeIntake, 1);
    *intake = (CkeIntake){recording, listener, g_ptr_array_new_with_free_func(finish_guest)};
    return intake;
}

static void admit(CkeIntake *intake)
{
    CkeAttachment attachment;
    while (cke_listener_accept(intake->listener, &attachment)) {
        if (!attachment.ring) {
            cke_writer_add_loss(intake->recording->writer,
                                "processes whose ring the recorder could not map", 1);
            cke_attachment_close(&attachment);
            continue;
        }
        Guest *guest = g_new(Guest, 1);
        *guest = (Guest){.attachment = attachment,
                         .reader = {.ring = attachment.ring},
                         .translator = cke_translator_new(intake->recording, attachment.pid)};
        g_ptr_array_add(intake->guests, guest);
    }
}

static void release(CkeIntake *intake)
{
    cke_recording_fit_clocks(intake->recording);
    intake->recording->held_since_ns = 0;
    for (guint i = 0; i < intake->guests->len;) {
        Guest *guest = intake->guests->pdata[i];
        cke_translator_release(guest->translator);
        if (guest->has_left)
            g_ptr_array_remove_index(intake->guests, i);
        else
            i++;
    }
}

uint64_t cke_intake_drain(CkeIntake *intake)
{
    admit(intake);
    uint64_t most_bytes = 0;
    for (guint i = 0; i < intake->guests->len; i++) {
        Guest *guest = intake->guests->pdata[i];
        if (guest->has_left)
            continue;
        /* Asked first, so that the drain below is sure to be the last one needed. */
        guest->has_left = !cke_attachment_is_held(&guest->attachment);
        uint64_t bytes =
            cke_reader_drain(&guest->reader, cke_translator_consume, guest->translator);
        most_bytes = MAX(most_bytes, bytes);
    }
    int64_t held_since_ns = intake->recording->held_since_ns;
    if (!held_since_ns || cke_guest_now() - held_since_ns >= HOLD_NS)
        release(intake);
    return most_bytes;
}

unsigned cke_intake_holders(const CkeIntake *intake, int *pid)
{
    unsigned count = 0;
    for (guint i = 0; i < intake->guests->len; i++) {
        const Guest *guest = intake->guests->pdata[i];
        if (!guest->has_left) {
            *pid = guest->attachment.pid;
            count++;
        }
    }
    return count;
}

void cke_intake_finish(CkeIntake *intake)
{
    release(intake);
    if (intake->guests->len > 0) {
        intake->recording->missed_records = true;
        cke_writer_add_notice(
            intake->recording->writer,
            &(CkeNotice){"interrupted", NULL,
                         "the recording was stopped while processes still ran, so "
                         "their later work is missing"});
    }
    g_ptr_array_unref(intake->guests);
    g_free(intake);
}

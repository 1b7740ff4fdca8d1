#include "recorder/recording.h"

#include "collector/ring/wire.h"

/* Coarse or virtual clocks disagree by less than this without a step. */
#define SMALLEST_STEP_NS 100000

/* NTP changes the rate of both clocks alike, so this offset changes only if the time is set. */
static CkeInterval read_system_offset(void)
{
    int64_t before_ns = cke_clock_read(CLOCK_MONOTONIC);
    int64_t system_ns = cke_clock_read(CLOCK_REALTIME);
    return (CkeInterval){system_ns - cke_clock_read(CLOCK_MONOTONIC), system_ns - before_ns};
}

static void free_device(void *data)
{
    CkeSharedDevice *device = data;
    cke_clock_free(device->clock);
    g_free(device);
}

CkeRecording *cke_recording_new(CkeWriter *writer, const char *host)
{
    CkeRecording *recording = g_new0(CkeRecording, 1);
    recording->writer = writer;
    recording->host = host;
    recording->window = (CkeInterval){INT64_MIN, INT64_MAX};
    recording->captures = cke_captures_new(writer, NULL);
    recording->devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_device);
    recording->system_offset = read_system_offset();
    recording->origin_realtime_ns = cke_clock_read(CLOCK_REALTIME);
    recording->origin_ns = cke_host_now();
    recording->stacks = cke_stacks_new(writer, !host, recording->origin_realtime_ns);
    return recording;
}

void cke_recording_free(CkeRecording *recording)
{
    cke_stacks_free(recording->stacks);
    g_hash_table_unref(recording->devices);
    g_free(recording);
}

int64_t cke_recording_now(const CkeRecording *recording)
{
    return recording->uses_system_clock
               ? cke_clock_read(CLOCK_REALTIME) - recording->origin_realtime_ns
               : cke_host_now() - recording->origin_ns;
}

void cke_recording_fit_clocks(CkeRecording *recording)
{
    GHashTableIter devices;
    void *device = NULL;
    g_hash_table_iter_init(&devices, recording->devices);
    while (g_hash_table_iter_next(&devices, NULL, &device))
        cke_clock_fit(((CkeSharedDevice *)device)->clock);
}

void cke_recording_check_system_clock(const CkeRecording *recording)
{
    CkeInterval then = recording->system_offset;
    CkeInterval now = read_system_offset();
    int64_t step_ns = MAX(now.start_ns - then.end_ns, then.start_ns - now.end_ns);
    if (recording->uses_system_clock && step_ns >= SMALLEST_STEP_NS)
        cke_recording_notice(recording, "clock",
                             "the system clock was stepped %s by %.3f ms, so CUDA times around "
                             "that moment may show false %s; record again",
                             now.start_ns > then.end_ns ? "forward" : "back", (double)step_ns / 1e6,
                             now.start_ns > then.end_ns ? "gaps" : "overlap");
}

void cke_recording_notice(const CkeRecording *recording, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cke_writer_add_notice(recording->writer, &(CkeNotice){topic, NULL, message});
}

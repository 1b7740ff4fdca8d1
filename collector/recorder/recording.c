#include "collector/recorder/recording.h"

#include "collector/ring/guest.h"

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
    recording->devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_device);
    struct timespec realtime;
    clock_gettime(CLOCK_REALTIME, &realtime);
    recording->origin_ns = cke_guest_now();
    recording->origin_realtime_ns = (int64_t)realtime.tv_sec * 1000000000 + realtime.tv_nsec;
    return recording;
}

void cke_recording_free(CkeRecording *recording)
{
    g_hash_table_unref(recording->devices);
    g_free(recording);
}

void cke_recording_fit_clocks(CkeRecording *recording)
{
    GHashTableIter devices;
    void *device = NULL;
    g_hash_table_iter_init(&devices, recording->devices);
    while (g_hash_table_iter_next(&devices, NULL, &device))
        cke_clock_fit(((CkeSharedDevice *)device)->clock);
}

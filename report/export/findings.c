#include "report/export/findings.h"

#include "report/explain/report.h"
#include "report/explain/wording.h"

enum {
    STEPS_ORDER = -2,
    FINDINGS_ORDER = -1,
};

static CkeInterval clipped(const CkeTracks *tracks, const CkeSelection *selection, CkeInterval time)
{
    int64_t start_ns = MAX(MAX(time.start_ns, selection->window.start_ns), tracks->origin_ns);
    return (CkeInterval){start_ns, MAX(MIN(time.end_ns, selection->window.end_ns), start_ns)};
}

static void write_phase(CkeTracks *tracks, CkeTrackRow *row, const char *name, CkeInterval time)
{
    if (time.start_ns == time.end_ns)
        return;
    cke_tracks_begin_slice(tracks, row, "phase", name, time);
    cke_json_end_object(tracks->json);
}

/* Numbered as in `stats --by step`. */
static void write_steps(CkeTracks *tracks, int64_t group, const CkeSelection *selection,
                        const CkeDeviceExplanation *device)
{
    const CkePace *pace = &device->pace;
    CkeTrackRow *row = cke_track_row_new(group, g_strdup("steps"), STEPS_ORDER);
    int64_t start_ns = device->steps[0].start_ns;
    int64_t end_ns = device->steps[pace->count - 1].end_ns;
    write_phase(tracks, row, pace->lacks_start ? "lead-in" : "start-up",
                clipped(tracks, selection, (CkeInterval){start_ns - pace->start_up_ns, start_ns}));
    for (uint32_t i = 0; i < pace->count; i++) {
        g_autofree char *name = g_strdup_printf("step %u", i + 1);
        cke_tracks_begin_slice(tracks, row, "step", name,
                               clipped(tracks, selection, device->steps[i]));
        cke_json_end_object(tracks->json);
    }
    write_phase(tracks, row, "tail",
                clipped(tracks, selection, (CkeInterval){end_ns, end_ns + pace->tail_ns}));
    cke_track_row_free(row);
}

static void put_finding(CkeJson *json, const CkeTrace *trace, const CkeDeviceExplanation *device,
                        const CkeFinding *finding)
{
    g_auto(CkeWording) words = cke_wording_of(trace, device, finding);
    cke_json_begin_object(json, "args");
    cke_json_string(json, "cause", cke_cause_name(finding->cause));
    cke_json_string(json, "confidence", cke_explain_confidence(finding->victims.proven));
    cke_json_string(json, "evidence", words.evidence);
    cke_json_string(json, "where", words.where);
    cke_json_string(json, "fix", words.fix);
    cke_json_string(json, "estimate", words.estimate);
    cke_json_end_object(json);
}

/* A track for each, so that its name says what it is however short its worst moment was. */
static void write_finding(CkeTracks *tracks, int64_t group, const CkeSelection *selection,
                          const CkeDeviceExplanation *device, uint32_t place)
{
    const CkeFinding *finding = &device->findings[place];
    char *name = g_strdup_printf("finding %u: %s", place + 1, cke_cause_name(finding->cause));
    CkeTrackRow *row = cke_track_row_new(group, name, FINDINGS_ORDER);
    CkeInterval time =
        finding->victims.worst == CKE_NONE ? device->pace.typical : finding->victims.worst_interval;
    cke_tracks_begin_slice(tracks, row, "finding", name, clipped(tracks, selection, time));
    put_finding(tracks->json, selection->trace, device, finding);
    cke_json_end_object(tracks->json);
    cke_track_row_free(row);
}

void cke_export_findings(CkeTracks *tracks, int64_t group, const CkeSelection *selection,
                         const CkeDeviceExplanation *device)
{
    if (device->pace.source != CKE_STEPS_NONE)
        write_steps(tracks, group, selection, device);
    for (uint32_t i = 0; i < device->finding_count; i++)
        write_finding(tracks, group, selection, device, i);
}

void cke_export_wait(CkeJson *json, const CkeDeviceExplanation *device, const CkeWait *wait)
{
    for (uint32_t i = 0; i < device->finding_count; i++) {
        if (device->findings[i].cause != wait->cause)
            continue;
        cke_json_string(json, "cause", cke_cause_name(wait->cause));
        cke_json_integer(json, "waited_ns", wait->waited_ns);
        return;
    }
}

/* What `explain` finds on a device, as tracks and arguments of the export for Perfetto. */
#pragma once

#include "analysis/explain/explain.h"
#include "report/export/tracks.h"

/* A track of the steps, if there is a loop, and one for each finding, with its worst moment. They
 * come before the group's other tracks. */
void cke_export_findings(CkeTracks *tracks, int64_t group, const CkeSelection *selection,
                         const CkeDeviceExplanation *device);

/* Members of an operation's arguments, if the cause of its wait is among the findings. */
void cke_export_wait(CkeJson *json, const CkeDeviceExplanation *device, const CkeWait *wait);

/* Runs `nsys export`, the only reader of Nsight Systems' private format.
 *
 * The export lies in a scratch folder, which goes away however ckeprof ends, as does nsys. */
#pragma once

#include "schema/import/source.h"
#include "schema/progress.h"

#define CKE_NSYS_REPORT_START "NVIDIA Tegra Profiler Report"

/* New: the path of nsys, or NULL where it is not installed. */
char *cke_nsys_find(void);

typedef struct {
    char *folder;
    char *path; /* of the SQLite file */
    GPid janitor;
    int lifeline; /* the janitor cleans up when this pipe closes */
} CkeNsysExport;

/* Clear the export even after a failure. */
bool cke_nsys_export(CkeNsysExport *export, const char *nsys, CkeSource *report,
                     CkeProgress progress, GError **error);
void cke_nsys_export_clear(CkeNsysExport *export);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CkeNsysExport, cke_nsys_export_clear)

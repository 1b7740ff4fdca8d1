/* A trace that is too large to load whole. Its documents each hold a part, and share this. */
#pragma once

#include "schema/reader.h"

/* Only the reader ever changes, and one thread at a time may load from it. */
typedef struct {
    CkeReader *reader;
    const CkeTimeIndex *index;
    CkeInterval within;  /* the time that --from and --to leave */
    CkeOutline *outline; /* of all time */
    CkeOutline *figures; /* of `within`, which may be the same */
} CkeLargeTrace;

/* Takes the reader, also when it fails. */
CkeLargeTrace *cke_large_trace_new(CkeReader *reader, CkeInterval within, CkeProgress progress,
                                   GError **error);
CkeLargeTrace *cke_large_trace_ref(CkeLargeTrace *large);
void cke_large_trace_unref(CkeLargeTrace *large);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkeLargeTrace, cke_large_trace_unref)

/* The time of the part to open with: the sample that `explain` starts from. */
CkeInterval cke_large_trace_first_part(const CkeLargeTrace *large);

/* Whether one part can hold that time. */
bool cke_large_trace_fits(const CkeLargeTrace *large, CkeInterval time);

/* The time of a part that has all of `time` and some more, or else the middle of it. */
CkeInterval cke_large_trace_part_for(const CkeLargeTrace *large, CkeInterval time);

/* With a margin, so that the steps in that time are whole. */
CkeTrace *cke_large_trace_load(CkeLargeTrace *large, CkeInterval time, CkeProgress progress,
                               GError **error);

#include "analysis/sample.h"

#include "schema/sort.h"

/* A stretch holds at least eight steps, so where it cuts them changes its length by less. */
#define ALIKE_FACTOR 1.25
#define FAR_LONGER_FACTOR 2

/* What is loaded at either end, as a part of the sample. */
#define MARGIN_PARTS 6

typedef struct {
    int64_t ns;
    int64_t place;
} Stretch;

int64_t cke_sample_count(const CkeTimeIndex *index, CkeInterval time)
{
    int64_t chunks =
        cke_time_index_place(index, time.end_ns) - cke_time_index_place(index, time.start_ns);
    return MIN(chunks * CKE_CHUNK_ROWS, cke_time_index_count(index, CKE_KEY_OPERATION));
}

static CkeInterval time_of(const CkeTimeIndex *index, int64_t place, int64_t chunks)
{
    return (CkeInterval){cke_time_index_time(index, place),
                         cke_time_index_time(index, place + chunks)};
}

CkeSamplePlace cke_sample_place(const CkeTimeIndex *index, CkeInterval within, int64_t operations,
                                CkeBreaks breaks)
{
    /* The first chunk is start-up, and nothing tells when the last one ends. */
    int64_t first = MAX(cke_time_index_place(index, within.start_ns), 1);
    int64_t last = cke_time_index_place(index, within.end_ns) - 1;
    CkeSamplePlace sample = {within, within, cke_sample_count(index, within), 1};
    if (last <= first)
        return sample;
    int64_t chunks = CLAMP(operations / CKE_CHUNK_ROWS, 1, last - first);
    size_t count = (size_t)((last - first) / chunks);
    g_autofree Stretch *stretches = g_new(Stretch, count);
    for (size_t i = 0; i < count; i++) {
        int64_t place = last - (int64_t)(i + 1) * chunks;
        stretches[i] =
            (Stretch){cke_breaks_recorded_ns(breaks, time_of(index, place, chunks)), place};
    }
    cke_sort_by_start(stretches, count, sizeof *stretches);

    Stretch median = stretches[(count - 1) / 2];
    double all_ns = 0;
    double alike_ns = 0;
    for (size_t i = 0; i < count; i++) {
        double ns = (double)stretches[i].ns;
        all_ns += ns;
        if (ns <= (double)median.ns * ALIKE_FACTOR && ns * ALIKE_FACTOR >= (double)median.ns)
            alike_ns += ns;
    }
    sample.time = time_of(index, median.place, chunks);
    int64_t margin = MAX(chunks / MARGIN_PARTS, 1);
    sample.loaded = time_of(index, median.place - margin, chunks + 2 * margin);
    sample.alike_share = all_ns > 0 ? alike_ns / all_ns : 1;
    if (stretches[count - 1].ns / FAR_LONGER_FACTOR > median.ns) {
        sample.slowest = time_of(index, stretches[count - 1].place, chunks);
        sample.slowest_factor = (double)stretches[count - 1].ns / (double)MAX(median.ns, 1);
    }
    return sample;
}

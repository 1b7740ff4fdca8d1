#include "analysis/explain/facts/find.h"

#include "analysis/explain/facts/device_waits.h"
#include "analysis/explain/facts/host.h"
#include "analysis/explain/facts/speed.h"
#include "analysis/explain/facts/turns.h"

CkeFacts *cke_facts_find(const CkeTrace *trace, CkeProgress progress)
{
    void (*const passes[])(CkeFacts *) = {cke_host_follow, cke_turns_find, cke_speed_measure,
                                          cke_device_waits_find};
    const double count = G_N_ELEMENTS(passes);
    g_autoptr(CkeFacts) facts = cke_facts_new(trace);
    for (size_t i = 0; i < G_N_ELEMENTS(passes) && !facts->cancelled; i++) {
        facts->progress = cke_progress_part(progress, (double)i / count, (double)(i + 1) / count);
        passes[i](facts);
    }
    return facts->cancelled ? NULL : g_steal_pointer(&facts);
}

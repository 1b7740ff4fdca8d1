#include "analysis/explain/agenda.h"

#include "schema/heap.h"

#include <stdbool.h>

static bool precedes(CkeAgendaEntry first, CkeAgendaEntry second)
{
    return first.time < second.time || (first.time == second.time && first.item < second.item);
}

CKE_DEFINE_HEAP(heap, CkeAgendaEntry, precedes)

void cke_agenda_push(CkeAgenda *agenda, double time, uint32_t item)
{
    if (agenda->count == agenda->capacity) {
        agenda->capacity = MAX(2 * agenda->capacity, 16);
        agenda->entries = g_renew(CkeAgendaEntry, agenda->entries, agenda->capacity);
    }
    heap_insert(agenda->entries, agenda->count++, (CkeAgendaEntry){time, item});
}

CkeAgendaEntry cke_agenda_pop(CkeAgenda *agenda)
{
    return heap_remove(agenda->entries, agenda->count--);
}

void cke_agenda_clear(CkeAgenda *agenda)
{
    g_free(agenda->entries);
    *agenda = (CkeAgenda){0};
}

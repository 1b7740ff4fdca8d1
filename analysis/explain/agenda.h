/* A queue of numbers by time, earliest first, and lowest number first among equals. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    double time;
    uint32_t item;
} CkeAgendaEntry;

/* Empty when zeroed. entries[0] is the earliest. */
typedef struct {
    CkeAgendaEntry *entries;
    size_t count;
    size_t capacity;
} CkeAgenda;

void cke_agenda_push(CkeAgenda *agenda, double time, uint32_t item);
CkeAgendaEntry cke_agenda_pop(CkeAgenda *agenda);
void cke_agenda_clear(CkeAgenda *agenda);

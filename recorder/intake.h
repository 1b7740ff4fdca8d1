/* Moves records from the rings of all traced processes into the trace. */
#pragma once

#include "recorder/catalog.h"
#include "recorder/listener.h"

typedef struct CkeIntake CkeIntake;

CkeIntake *cke_intake_new(CkeRecording *recording, CkeListener *listener);

/* Takes in new rings, gives each ring a turn, and tells it whether a capture is on. True if that
 * left work undone. */
bool cke_intake_drain(CkeIntake *intake);

/* Whether all that the processes had launched at the last drain has reached the writer. */
bool cke_intake_is_up_to_date(const CkeIntake *intake);

/* A new array of int: the processes that could still send records at the last drain. */
GArray *cke_intake_senders(const CkeIntake *intake);

/* Writes all that is unread or waiting, accounts for processes that still run, and frees the
 * intake. */
void cke_intake_finish(CkeIntake *intake);

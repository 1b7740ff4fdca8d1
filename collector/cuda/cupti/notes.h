/* Keeps what a callback learns about a call until the call's activity records arrive.
 *
 * A note stays until about a million later calls have been made. Safe from any thread. */
#pragma once

#include <stdint.h>

typedef enum {
    CKE_NOTE_STACK,
    CKE_NOTE_ACCESSES,
    CKE_NOTE_COUNT,
} CkeCudaNote;

void cke_cuda_note_put(CkeCudaNote note, uint32_t correlation, uint32_t id);

/* 0 when there is none. */
uint32_t cke_cuda_note_get(CkeCudaNote note, uint32_t correlation);

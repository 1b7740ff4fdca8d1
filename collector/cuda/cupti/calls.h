/* Which runtime and driver calls are recorded, and under what names. */
#pragma once

#include "collector/cuda/cupti/library.h"
#include "collector/cuda/names.h"
#include "collector/ring/wire.h"

/* A call's id on the wire. CUPTI's have 32 bits, which a busy program uses up in hours. */
uint64_t cke_cuda_call_id(uint32_t correlation);

/* Sends a dependency that a callback has found, unless --delay is still running. */
void cke_cuda_call_send_sync(const CkeWireSync *sync);

/* As cke_cuda_call_name(), but asks CUPTI for a name that is not known yet. */
uint32_t cke_cuda_calls_look_up(const CkeCupti *cupti, CUpti_CallbackDomain domain,
                                CUpti_CallbackId call);

/* Spares CUPTI the work of recording the calls that are left out, where it has a switch for that.
 * Enabling a whole kind of call undoes this. */
void cke_cuda_calls_silence(const CkeCupti *cupti);

/* What a CkeCallSwitch returns for a call that it skips. CUPTI 13.5 gives the same answer for some
 * calls whose names it knows. */
#define CKE_CALL_PASSED_OVER CUPTI_ERROR_INVALID_PARAMETER

typedef CUptiResult CkeCallSwitch(const CkeCupti *cupti, CUpti_CallbackId call, const char *name,
                                  const void *data);

/* Offers `change` each driver call by name, because later releases have calls that the headers of
 * this build lack. Fails if `change` fails, or skips every call. */
CUptiResult cke_cuda_calls_switch_each(const CkeCupti *cupti, CkeCallSwitch *change,
                                       const void *data);

/* Switches the records of all driver calls but bookkeeping on or off. Needs
 * `enable_driver_call`. */
CUptiResult cke_cuda_calls_switch_driver(const CkeCupti *cupti, bool enable);

/* Whether calls are being recorded, and so whether callbacks should send what they see. */
void cke_cuda_calls_set_recording(bool is_on);
bool cke_cuda_calls_are_recorded(void);

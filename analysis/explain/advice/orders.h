/* What keeps the buffers' order once the lanes after one fence have moved. */
#pragma once

#include "analysis/explain/advice/lanes.h"

/* Adds an event for each pair that the forks and joins leave out of order. */
void cke_orders_add_events(const CkeDeal *deal, uint32_t fence, CkeDataAdvice *data);

/* Advice names lines, and a line may launch many times a step. Whether it is right for all those
 * launches. */
bool cke_orders_hold_by_line(const CkeDeal *deal, uint32_t fence, const CkeDataAdvice *data);

/* Finds out whether open documents are the ranks of one job. */
#pragma once

#include "viewer/timeline/document.h"

/* If they are, it sorts them by rank, moves their origins onto one clock, and gives each its `job`.
 * Otherwise it leaves them alone. It takes about as long as explaining them. */
void cke_documents_join(GPtrArray *documents, CkeProgress progress);

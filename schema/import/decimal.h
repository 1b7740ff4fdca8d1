/* Exact numbers from JSON. PyTorch writes microseconds with more digits than a double holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The number times ten to the power of `shift`, rounded to the nearest integer. False for what is
 * no decimal number or does not fit. */
bool cke_decimal_parse(const char *text, size_t length, int shift, int64_t *value);

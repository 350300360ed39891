/* The passes over dense rows that come before a space is built on them. */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"
#include "kernels/scan.h"

/* Whether all values are finite, and their extreme magnitudes. It accepts compact types. */
ct_magnitudes ct_scan_magnitudes(ct_pool *pool, const ct_points *points);

/* Scales each row to unit length, after subtracting its mean if `center`. `out` has the shape and
 * type of `points`, and `is_zero` flags the rows of length 0. */
void ct_unit_rows(ct_pool *pool, const ct_points *points, bool center, void *out, uint8_t *is_zero);

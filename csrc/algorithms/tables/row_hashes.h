#pragma once

#include <stdint.h>

#include "base/points.h"
#include "base/thread_pool.h"

/* A hash of each row. Equal values give equal hashes, in either float type. */
void ct_hash_rows(ct_pool *pool, const ct_points *points, uint64_t *out);

/* Wide rows in float32, and their leading principal components. */
#pragma once

#include "algorithms/density/sketch.h"

enum { CT_MOST_COMPONENTS = 32 };

/* Coordinates are clamped to this, which keeps their squares in range and only shortens lengths. */
#define CT_SKETCH_EDGE 0x1p40

/* Fills the sketch's scale and axes. */
bool ct_principal_fit(ct_pool *pool, ct_arena *arena, ct_sketch *sketch);

/* A row's size is its distance from the axes' origin. */
void ct_principal_rows(const ct_sketch *sketch, const ct_points *points, ct_rows rows,
                       ct_sketched out);

/* A kernel file is compiled once per float type and instruction set, and exports one table of
 * functions under a name such as ct_tiles_f32_avx2.
 *
 *     header:  CT_DECLARE_KERNELS(ct_tile_kernels, ct_tiles);
 *     source:  const ct_tile_kernels CT_VARIANT(ct_tiles) = {...};
 *     user:    const ct_tile_kernels *tiles = CT_KERNELS(ct_tiles, team->isa, points->type);
 *
 * A file compiled for one type alone is picked with CT_KERNELS_OF(name, isa, f32).
 * Kernels start no threads and allocate nothing. */
#pragma once

#include "base/cpu.h"
#include "base/points.h"

#define CT_BY_TYPE(name, isa, type) ((type) == CT_FLOAT32 ? &name##_f32_##isa : &name##_f64_##isa)

#ifdef __x86_64__
#define CT_DECLARE_KERNELS(table, name)                                                            \
    extern const table name##_f32_baseline, name##_f64_baseline, name##_f32_avx2, name##_f64_avx2
#define CT_KERNELS(name, isa, type)                                                                \
    ((isa) == CT_AVX2 ? CT_BY_TYPE(name, avx2, type) : CT_BY_TYPE(name, baseline, type))
#define CT_KERNELS_OF(name, isa, f) ((isa) == CT_AVX2 ? &name##_##f##_avx2 : &name##_##f##_baseline)
#else
#define CT_DECLARE_KERNELS(table, name) extern const table name##_f32_baseline, name##_f64_baseline
#define CT_KERNELS(name, isa, type) ((void)(isa), CT_BY_TYPE(name, baseline, type))
#define CT_KERNELS_OF(name, isa, f) ((void)(isa), &name##_##f##_baseline)
#endif

#define CT_PASTE(a, b) a##_##b
#define CT_JOIN(a, b) CT_PASTE(a, b)
#define CT_VARIANT(name) CT_JOIN(name, CT_SUFFIX)

/* A kernel file is compiled once per float type and instruction set, and exports one table of
 * functions under a name such as ct_tiles_f32_avx2.
 *
 *     header:  CT_DECLARE_KERNELS(ct_tile_kernels, ct_tiles);
 *     source:  const ct_tile_kernels CT_VARIANT(ct_tiles) = {...};
 *     user:    const ct_tile_kernels *tiles = CT_KERNELS(ct_tiles, pool->isa, points->type);
 *
 * A file compiled for one type alone is picked with CT_KERNELS_OF(name, isa, f32).
 * Kernels start no threads and allocate nothing. */
#pragma once

#include "base/cpu.h"
#include "base/points.h"

#ifdef __x86_64__
#define CT_DECLARE_VARIANTS(table, name)                                                           \
    extern const table name##_baseline, name##_avx2, name##_avx512
#define CT_BY_ISA(name, isa)                                                                       \
    ((isa) == CT_AVX512 ? &name##_avx512 : (isa) == CT_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define CT_DECLARE_VARIANTS(table, name) extern const table name##_baseline
#define CT_BY_ISA(name, isa) ((void)(isa), &name##_baseline)
#endif

#define CT_DECLARE_KERNELS(table, name)                                                            \
    CT_DECLARE_VARIANTS(table, name##_f32);                                                        \
    CT_DECLARE_VARIANTS(table, name##_f64)
#define CT_KERNELS_OF(name, isa, f) CT_BY_ISA(name##_##f, isa)
#define CT_KERNELS(name, isa, type)                                                                \
    ((type) == CT_FLOAT32 ? CT_KERNELS_OF(name, isa, f32) : CT_KERNELS_OF(name, isa, f64))

#define CT_PASTE(a, b) a##_##b
#define CT_JOIN(a, b) CT_PASTE(a, b)
#define CT_VARIANT(name) CT_JOIN(name, CT_SUFFIX)

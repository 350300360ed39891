#pragma once

/* Apple's processors all have NEON's dot products, so there they are part of the baseline. */
#if defined(__aarch64__) && defined(__linux__)
#define CT_OPTIONAL_DOTPROD
#endif

/* A processor that has one of these also has those with lower values. */
typedef enum {
    CT_BASELINE, /* 128-bit vectors: SSE2 or NEON */
    CT_AVX2,     /* with FMA, F16C and POPCNT */
    CT_AVX512,   /* F, DQ, BW, VL, VNNI and VPOPCNTDQ; the last rules out chips that throttle */

    CT_DOTPROD = CT_BASELINE + 1, /* NEON's 8-bit dot products, which only kernels/bytes.c uses */
} ct_isa;

/* The widest instruction set that both the processor and the system support. */
ct_isa ct_best_isa(void);

const char *ct_isa_name(ct_isa isa);

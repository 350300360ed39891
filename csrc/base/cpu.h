#pragma once

typedef enum {
    CT_BASELINE, /* 128-bit vectors: SSE2 or NEON */
    CT_AVX2,     /* with FMA, F16C and POPCNT */
    CT_AVX512,   /* F, DQ, BW, VL, VNNI and VPOPCNTDQ, which the chips that it slows down lack */
} ct_isa;

/* The widest instruction set that both the processor and the system support. */
ct_isa ct_best_isa(void);

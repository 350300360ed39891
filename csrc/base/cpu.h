#pragma once

typedef enum {
    CT_BASELINE, /* 128-bit vectors: SSE2 or NEON */
    CT_AVX2,     /* with FMA and POPCNT */
    CT_AVX512,   /* F, DQ, BW, VL and VPOPCNTDQ. Older chips, which it slows down, lack the last */
} ct_isa;

/* The widest instruction set that both the processor and the system support. */
ct_isa ct_best_isa(void);

#include "base/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <stdbool.h>

static bool has_all(unsigned bits, unsigned needed) { return (bits & needed) == needed; }

ct_isa ct_best_isa(void) {
    const unsigned saves_ymm = 0x6, saves_zmm = 0xe6;
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) ||
        !has_all(c, bit_FMA | bit_F16C | bit_POPCNT | bit_OSXSAVE | bit_AVX))
        return CT_BASELINE;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, saves_ymm) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return CT_BASELINE;
    return has_all(saved, saves_zmm) && has_all(c, bit_AVX512VNNI | bit_AVX512VPOPCNTDQ) &&
                   has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL)
               ? CT_AVX512
               : CT_AVX2;
}
#elif defined(CT_OPTIONAL_DOTPROD)
#include <sys/auxv.h>

ct_isa ct_best_isa(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? CT_DOTPROD : CT_BASELINE; }
#else
ct_isa ct_best_isa(void) { return CT_BASELINE; }
#endif

const char *ct_isa_name(ct_isa isa) {
#ifdef __x86_64__
    return (const char *[]){"baseline", "avx2", "avx512"}[isa];
#else
    return (const char *[]){"baseline", "dotprod"}[isa];
#endif
}

#include "base/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>

ct_isa ct_best_isa(void) {
    const unsigned needed = bit_FMA | bit_POPCNT | bit_OSXSAVE | bit_AVX, saves_ymm = 6;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed)
        return CT_BASELINE;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & saves_ymm) != saves_ymm)
        return CT_BASELINE;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2) ? CT_AVX2 : CT_BASELINE;
}
#else
ct_isa ct_best_isa(void) { return CT_BASELINE; }
#endif

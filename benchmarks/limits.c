/* One thread's share of the machine's limits. Several threads call these at once. */
#include <stddef.h>

#ifdef __AVX512F__
typedef float vec __attribute__((vector_size(64)));
#elif defined(__AVX__)
typedef float vec __attribute__((vector_size(32)));
#else
typedef float vec __attribute__((vector_size(16)));
#endif

enum { CHAINS = 12 };

/* Returns the number of float32 multiply-adds. Build with -ffp-contract=fast. */
double multiply_add(long rounds, float *sink) {
    vec sums[CHAINS], factor = (vec){0} + *sink, step = (vec){0} + 1;
    for (int i = 0; i < CHAINS; i++)
        sums[i] = step * (float)i;
    for (long round = 0; round < rounds; round++)
        _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + step;
    for (int i = 1; i < CHAINS; i++)
        sums[0] += sums[i];
    *sink = sums[0][0];
    return (double)rounds * CHAINS * sizeof(vec) / sizeof(float);
}

/* Returns the number of bytes read. */
double read_memory(const long *values, long count, long *sink) {
    long mixed = 0;
    for (long i = 0; i < count; i++)
        mixed ^= values[i];
    *sink = mixed;
    return (double)count * sizeof *values;
}

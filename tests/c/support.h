/* What all the C tests share: checks, memory and random numbers. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/arith.h"
#include "base/cpu.h"
#include "base/points.h"
#include "base/random.h"

#define COUNT(array) ((ptrdiff_t)(sizeof(array) / sizeof *(array)))

/* Names the case in hand, for the message of a failed check or of a sanitizer. */
__attribute__((format(printf, 1, 2))) void describe(const char *format, ...);
void print_description(void);

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/* Within `tolerance` times one more than the expected value's size. NaN is near only to NaN. */
static inline bool is_near(double value, double expected, double tolerance) {
    return value == expected || (isnan(value) && isnan(expected)) ||
           (isfinite(expected) && fabs(value - expected) <= tolerance * (1 + fabs(expected)));
}

static inline double tolerance_of(ct_type type) { return type == CT_FLOAT32 ? 1e-5 : 1e-13; }

/* Blocks of the exact size, which last until release_to an earlier mark. NEW's hold rubbish. */
void *take(ptrdiff_t count, size_t size, bool zeroed);
#define NEW(type, count) ((type *)take(count, sizeof(type), false))
#define ZEROS(type, count) ((type *)take(count, sizeof(type), true))
ptrdiff_t memory_mark(void);
void release_to(ptrdiff_t mark);

/* The byte that fresh memory is filled with, the engine's too. No answer may depend on it. */
extern uint8_t rubbish;

double *filled(ptrdiff_t count, double value);
ptrdiff_t *counted_from(ptrdiff_t first, ptrdiff_t count);

/* Uniform in [low, high). */
void *random_values(ct_random *random, ct_type type, ptrdiff_t count, double low, double high);

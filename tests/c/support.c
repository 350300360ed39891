#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char description[256];

void describe(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
}

void print_description(void) { fprintf(stderr, "in the case: %s\n", description); }

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

uint8_t rubbish = 0xff;

static void *blocks[1024];
static ptrdiff_t n_blocks;

void *take(ptrdiff_t count, size_t size, bool zeroed) {
    CHECK(n_blocks < COUNT(blocks));
    void *block = blocks[n_blocks++] = malloc((size_t)count * size);
    CHECK(block);
    return memset(block, zeroed ? 0 : rubbish, (size_t)count * size);
}

ptrdiff_t memory_mark(void) { return n_blocks; }

void release_to(ptrdiff_t mark) {
    while (n_blocks > mark)
        free(blocks[--n_blocks]);
}

double *filled(ptrdiff_t count, double value) {
    double *values = NEW(double, count);
    for (ptrdiff_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

ptrdiff_t *counted_from(ptrdiff_t first, ptrdiff_t count) {
    ptrdiff_t *values = NEW(ptrdiff_t, count);
    for (ptrdiff_t i = 0; i < count; i++)
        values[i] = first + i;
    return values;
}

void *random_values(ct_random *random, ct_type type, ptrdiff_t count, double low, double high) {
    void *values = take(count, (size_t)ct_type_size(type), false);
    for (ptrdiff_t i = 0; i < count; i++)
        ct_write(values, type, i, low + (high - low) * ct_random_unit(random));
    return values;
}

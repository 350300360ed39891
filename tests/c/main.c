/* The engine's own tests. .ci/native builds and runs them. */
#include <signal.h>
#include <stdio.h>

#include "suites.h"

static const char USAGE[] =
    "usage: engine_tests SUITE [part of a scenario's name] [--every-point]\n"
    "  kernels   each kernel against a plain loop\n"
    "  offsets   index arithmetic past 2^31\n"
    "  answers   the scenarios with each instruction set\n"
    "  threads   the same bits on 1, 2, 3 and 7 threads\n"
    "  failures  of allocations and of threads\n"
    "  stops     requested at the polls\n";

bool every_point;

static void for_each_variant(void (*test)(ct_isa, ct_type)) {
    for (ct_isa isa = CT_BASELINE; isa <= ct_best_isa(); isa++)
        for (ct_type type = CT_FLOAT32; type <= CT_FLOAT64; type++) {
            test(isa, type);
            release_to(0);
        }
}

static void for_each_scenario(void (*test)(const scenario *), const char *part) {
    int count = 0;
    for (const scenario *s = SCENARIOS; s < SCENARIOS + N_SCENARIOS; s++)
        if (strstr(s->name, part)) {
            double start = os_seconds();
            printf("%-32s", s->name);
            test(s);
            printf(" %5.2f s\n", os_seconds() - start);
            release_to(0);
            count++;
        }
    CHECK(count > 0);
}

static void on_abort(int signal) { print_description(); }
static void on_timeout(int signal) { fail(__FILE__, __LINE__, "it ends in time"); }

int main(int argc, char **argv) {
    const char *suite = argc > 1 ? argv[1] : "", *part = argc > 2 ? argv[2] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGABRT, on_abort);
    signal(SIGTERM, on_timeout); /* so that a hang is named too */
    every_point = argc > 3 && !strcmp(argv[3], "--every-point");
    if (!strcmp(suite, "kernels")) {
        for_each_variant(test_distance_kernels);
        for_each_variant(test_center_kernels);
        for_each_variant(test_search_kernels);
        for_each_variant(test_sum_kernels);
    } else if (!strcmp(suite, "offsets")) {
        for_each_variant(test_offsets);
    } else if (!strcmp(suite, "answers")) {
        for_each_scenario(test_answer, part);
    } else if (!strcmp(suite, "threads")) {
        for_each_scenario(test_threads, part);
    } else if (!strcmp(suite, "failures")) {
        for_each_scenario(test_failures, part);
    } else if (!strcmp(suite, "stops")) {
        for_each_scenario(test_stops, part);
    } else {
        fputs(USAGE, stderr);
        return 2;
    }
    return 0;
}

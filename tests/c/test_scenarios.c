#include <execinfo.h>
#include <stdio.h>

#include "suites.h"

static outcome undisturbed(const scenario *s, const input *in, ct_isa isa, int threads) {
    outcome result = perform(s, in, isa, threads, (fault_plan){0});
    CHECK(result.status == CT_OK);
    return result;
}

/* The drivers' own checks, with each instruction set. */
void test_answer(const scenario *s) {
    for (ct_isa isa = CT_BASELINE; isa <= ct_best_isa(); isa++) {
        const input *in = make_input(s->recipe, isa);
        uint64_t digest = undisturbed(s, in, isa, 1).digest;
        CHECK(undisturbed(s, in, isa, 2).digest == digest);
        printf(" %016llx", (unsigned long long)digest);
    }
}

void test_threads(const scenario *s) {
    static const int pools[] = {2, 3, 7};
    ct_isa isa = ct_best_isa();
    const input *in = make_input(s->recipe, isa);
    uint64_t digest = undisturbed(s, in, isa, 1).digest;
    for (ptrdiff_t i = 0; i < COUNT(pools); i++) {
        outcome shared = undisturbed(s, in, isa, pools[i]);
        CHECK(shared.digest == digest && shared.faults.n_threads > 0);
    }
    /* A stop reaches the other workers in the middle of their tasks. */
    ptrdiff_t n_polls =
        perform(s, in, isa, 3, (fault_plan){.kind = POLL, .at = -1}).faults.n_points;
    outcome stopped = perform(s, in, isa, 3, (fault_plan){.kind = POLL, .at = n_polls / 3});
    CHECK(stopped.faults.struck ? stopped.status == CT_STOPPED : stopped.digest == digest);
}

/* A *site* is a point's chain of callers. Each is tried in the first scenario that reaches it, at
 * its first point and its last. Every scenario also tries a seeded spread of its other points, or
 * all of them where that is quick. */

enum { MOST_SITES = 1 << 14, MOST_FRAMES = 64, SPREAD = 8, FEW_ROWS = 5000 };

typedef struct {
    uint64_t hash;
    ptrdiff_t first, last;
} site;

static site sites[MOST_SITES];
static ptrdiff_t n_sites;

static uint64_t hash_callers(void) {
    void *frames[MOST_FRAMES];
    uint64_t hash = 0;
    for (int i = backtrace(frames, MOST_FRAMES) - 1; i >= 0; i--) {
        int first = 0;
        while (frames[first] != frames[i])
            first++;
        if (first == i) /* the depth of a recursion makes no new site */
            hash += ct_random_bits(&(ct_random){(uintptr_t)frames[i]});
    }
    return hash;
}

static void note_site(ptrdiff_t point) {
    uint64_t hash = hash_callers();
    ptrdiff_t i = n_sites - 1;
    while (i >= 0 && sites[i].hash != hash)
        i--;
    if (i < 0) {
        CHECK(n_sites < MOST_SITES);
        sites[i = n_sites++] = (site){.hash = hash, .first = point};
    }
    sites[i].last = point;
}

static void strike(const scenario *s, const input *in, int threads, fault_plan plan,
                   uint64_t digest) {
    outcome result = perform(s, in, ct_best_isa(), threads, plan);
    /* Several workers share out the polls differently each time. */
    CHECK(result.faults.struck || (plan.kind == POLL && threads > 1));
    if (result.faults.struck && plan.kind != THREAD)
        CHECK(result.status == (plan.kind == POLL ? CT_STOPPED : CT_NO_MEMORY));
    else
        CHECK(result.status == CT_OK && result.digest == digest);
}

static void strike_in_turn(const scenario *s, const input *in, int threads, fault_kind kind,
                           uint64_t digest) {
    bool is_quick =
        kind == THREAD || (kind == ALLOCATION && threads == 1 && s->recipe.n <= FEW_ROWS);
    ptrdiff_t n_known = n_sites, n_tried = 0;
    fault_plan survey = {.kind = kind, .at = -1, .on_point = note_site};
    ptrdiff_t n_points = perform(s, in, ct_best_isa(), threads, survey).faults.n_points;
    bool *chosen = ZEROS(bool, n_points);
    for (const site *fresh = sites + n_known; fresh < sites + n_sites; fresh++)
        chosen[fresh->first] = chosen[fresh->last] = true;
    ct_random random = {(uint64_t)(s - SCENARIOS)};
    for (ptrdiff_t i = 0; n_points && i < SPREAD; i++)
        chosen[ct_random_below(&random, n_points)] = true;
    for (ptrdiff_t at = 0; at < n_points; at++)
        if (chosen[at] || is_quick || every_point) {
            strike(s, in, threads, (fault_plan){.kind = kind, .at = at, .lasts = at % 2}, digest);
            n_tried++;
        }
    printf(" %5td of %-6td", n_tried, n_points);
}

static void test_faults(const scenario *s, fault_kind kind) {
    const input *in = make_input(s->recipe, ct_best_isa());
    uint64_t digest = undisturbed(s, in, ct_best_isa(), 1).digest;
    for (int threads = 1; threads <= 3; threads += 2)
        strike_in_turn(s, in, threads, kind, digest);
    if (kind == ALLOCATION)
        strike_in_turn(s, in, 3, THREAD, digest);
}

void test_failures(const scenario *s) { test_faults(s, ALLOCATION); }
void test_stops(const scenario *s) { test_faults(s, POLL); }

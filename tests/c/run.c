#include "scenarios.h"

bool finish(run *r) {
    CHECK(r->status == CT_OK);
    r->status = ct_pool_finish(r->pool);
    return r->status == CT_OK;
}

void absorb(run *r, const void *values, ptrdiff_t count, size_t size) {
    const char *end = (const char *)values + (size_t)count * size;
    for (const char *at = values; at < end; at += 8) {
        uint64_t word = 0;
        if (end - at >= 8)
            memcpy(&word, at, 8);
        else
            memcpy(&word, at, (size_t)(end - at));
        r->digest = ct_random_bits(&(ct_random){r->digest ^ word});
    }
}

/* The first rows are one from each blob. */
void absorb_labels(run *r, const ptrdiff_t *labels) {
    const input *in = r->input;
    ABSORB(r, labels, in->points.n);
    for (ptrdiff_t i = 0; wants(r, FINDS_BLOBS) && i < in->points.n; i++)
        for (ptrdiff_t blob = 0; blob < N_BLOBS; blob++)
            CHECK((labels[i] == labels[blob]) == (in->blobs[i] == blob));
}

outcome perform(const scenario *s, const input *in, ct_isa isa, int threads, fault_plan plan) {
    static const char *const points[] = {"no fault", "allocation", "thread", "poll"};
    static const uint8_t rubbishes[] = {0xff, 0x7f, 0x00, 0xc1}; /* NaN, huge, 0 and negative */
    describe("%s; instruction set %d, %d threads, %s %td", s->name, isa, threads, points[plan.kind],
             plan.at);
    rubbish = rubbishes[(plan.at + threads) % COUNT(rubbishes)];
    ptrdiff_t mark = memory_mark();
    begin_run(plan);
    ct_pool pool;
    ct_pool_init(&pool, threads, isa, stop_if_planned, NULL);
    run r = {s, in, &pool, CT_OK, 0};
    s->drive(&r);
    outcome result = {r.status, r.digest, end_run()};
    CHECK(result.faults.n_leaked == 0 && pool.n_started == 0);
    release_to(mark);
    return result;
}

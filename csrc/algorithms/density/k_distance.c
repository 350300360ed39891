/* Each row's reach shrinks to the distance of the quorum that it has found so far. */
#include "algorithms/density/shortlist.h"
#include "algorithms/density/walk.h"

enum { MOST_ENTRIES = 1 << 20 }; /* for one worker; with long lists, fewer rows walk together */

typedef struct {
    const ct_quorum *quorum;
    ptrdiff_t room, at_once;
    bool is_short;
    double *out;
} measuring;

typedef struct {
    ct_shortlist lists[CT_LEAF];
    ct_neighbor entries[];
} shortlists;

static void offer_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const measuring *job = walker->context;
    const ptrdiff_t *order = walker->index->tree.order + leaf * CT_LEAF;
    CT_EACH_BIT(i, ct_find_hits(walker, leaf, rows, ct_leaf_mask(walker->index, leaf))) {
        ct_shortlist *list = &((shortlists *)walker->scratch)->lists[i];
        CT_EACH_BIT(j, walker->hits[i]) {
            if (job->is_short)
                ct_offer_to_few(list, walker->distances[i][j]);
            else
                ct_offer(list,
                         (ct_neighbor){walker->distances[i][j], ct_mass(job->quorum, order[j])});
        }
        ct_shorten_reach(walker, i, ct_quorum_distance(list));
        if (walker->reach[i] == 0)
            walker->open &= ~ct_bit(i);
    }
}

static void measure_batch(ct_walker *walker) {
    const measuring *job = walker->context;
    shortlists *own = walker->scratch;
    for (ptrdiff_t first = 0; first < walker->rows.count; first += job->at_once) {
        ptrdiff_t end = ct_min(walker->rows.count, first + job->at_once);
        ct_mask rows = 0;
        for (ptrdiff_t i = first; i < end; i++) {
            own->lists[i] = ct_shortlist_new(own->entries + (i - first) * job->room, job->quorum);
            if (job->is_short)
                ct_start_few(&own->lists[i]);
            rows |= (ct_mask)(ct_mass(job->quorum, walker->rows.index[i]) > 0) << i;
        }
        ct_walk(walker, rows);
        for (ptrdiff_t i = first; i < end; i++)
            job->out[walker->rows.index[i]] = ct_quorum_distance(&own->lists[i]);
    }
}

void ct_k_distances(ct_team *team, const ct_index *index, const ct_quorum *quorum, double *out) {
    measuring job = {.quorum = quorum, .room = quorum->most_rows + 1, .out = out};
    job.is_short = !quorum->masses && quorum->needed <= ct_min(quorum->most_rows, 32);
    job.at_once = ct_clamp(MOST_ENTRIES / job.room, 1, CT_LEAF);
    ct_pass pass = {
        .stage = "k-distances",
        .reach = INFINITY,
        .measures = true,
        .scratch_bytes =
            sizeof(shortlists) + (size_t)(job.at_once * job.room) * sizeof(ct_neighbor),
        .context = &job,
        .batch = measure_batch,
        .visit = offer_leaf,
    };
    ct_run_pass(team, index, &pass, 1);
}

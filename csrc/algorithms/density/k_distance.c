/* Each row's reach shrinks to the distance of the quorum that it has found so far. */
#include "algorithms/density/shortlist.h"
#include "algorithms/density/walk.h"

enum { MOST_ENTRIES = 1 << 20 }; /* for one worker; with long lists, fewer rows walk together */

typedef struct {
    const ct_quorum *quorum;
    double *out;
} measuring;

static void shorten(ct_walker *walker, int row, double reach) {
    if (reach < walker->reach[row])
        ct_shorten_reach(walker, row, reach);
    if (reach == 0)
        walker->open &= ~ct_bit(row);
}

/* A few rows of mass 1 are best kept in falling order, which takes no branches. */

enum { FEW = 48 };

typedef double ranking[FEW + 1]; /* ends with a 0 */

static void rank_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    ptrdiff_t count = ((const measuring *)walker->context)->quorum->needed;
    CT_EACH_BIT(i, ct_find_hits(walker, leaf, rows, ct_leaf_mask(walker->index, leaf))) {
        double *least = ((ranking *)walker->scratch)[i];
        CT_EACH_BIT(j, walker->hits[i]) {
            double distance = walker->distances[i][j];
            for (ptrdiff_t k = 0; k < count; k++)
                least[k] = ct_lesser(least[k], ct_greater(least[k + 1], distance));
        }
        shorten(walker, i, least[0]);
    }
}

static void rank_batch(ct_walker *walker) {
    const measuring *job = walker->context;
    ranking *least = walker->scratch;
    for (int i = 0; i < walker->rows.count; i++)
        for (ptrdiff_t k = 0; k <= job->quorum->needed; k++)
            least[i][k] = k < job->quorum->needed ? INFINITY : 0;
    ct_walk(walker, ct_first_bits(walker->rows.count));
    for (int i = 0; i < walker->rows.count; i++)
        job->out[walker->rows.index[i]] = least[i][0];
}

/* Any other quorum takes a shortlist. */

typedef struct {
    ct_shortlist lists[CT_LEAF];
    ct_keyed entries[];
} shortlists;

static ptrdiff_t rows_at_once(const ct_quorum *quorum) {
    return ct_clamp(MOST_ENTRIES / ct_shortlist_room(quorum), 1, CT_LEAF);
}

static void offer_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const measuring *job = walker->context;
    const ptrdiff_t *order = walker->index->tree.order + leaf * CT_LEAF;
    CT_EACH_BIT(i, ct_find_hits(walker, leaf, rows, ct_leaf_mask(walker->index, leaf))) {
        ct_shortlist *list = &((shortlists *)walker->scratch)->lists[i];
        CT_EACH_BIT(j, walker->hits[i]) {
            ct_offer(list, walker->distances[i][j], ct_mass(job->quorum, order[j]));
        }
        shorten(walker, i, list->reach);
    }
}

static void offer_batch(ct_walker *walker) {
    const measuring *job = walker->context;
    shortlists *own = walker->scratch;
    ptrdiff_t at_once = rows_at_once(job->quorum), room = ct_shortlist_room(job->quorum);
    for (ptrdiff_t first = 0; first < walker->rows.count && ct_ok(walker->pool); first += at_once) {
        ptrdiff_t end = ct_min(walker->rows.count, first + at_once);
        ct_mask rows = 0;
        for (ptrdiff_t i = first; i < end; i++) {
            own->lists[i] = ct_shortlist_new(walker->pool, walker->worker, job->quorum,
                                             own->entries + (i - first) * room);
            rows |= (ct_mask)(ct_mass(job->quorum, walker->rows.index[i]) > 0) << i;
        }
        ct_walk(walker, rows);
        for (ptrdiff_t i = first; i < end; i++)
            job->out[walker->rows.index[i]] = ct_quorum_distance(&own->lists[i]);
    }
}

void ct_k_distances(ct_pool *pool, const ct_index *index, const ct_quorum *quorum, double *out) {
    bool is_few = !quorum->masses && quorum->needed <= FEW;
    size_t n_entries = (size_t)(rows_at_once(quorum) * ct_shortlist_room(quorum));
    ct_pass pass = {
        .stage = "k-distances",
        .reach = INFINITY,
        .measures = true,
        .scratch_bytes =
            is_few ? CT_LEAF * sizeof(ranking) : sizeof(shortlists) + n_entries * sizeof(ct_keyed),
        .context = &(measuring){quorum, out},
        .batch = is_few ? rank_batch : offer_batch,
        .visit = is_few ? rank_leaf : offer_leaf,
    };
    ct_run_pass(pool, index, &pass, 1);
}

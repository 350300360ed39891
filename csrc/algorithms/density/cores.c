/* The first pass: a row counts its neighbours, and stops when it has enough. */
#include "algorithms/density/dbscan.h"
#include "algorithms/density/walk.h"
#include "spaces/matrix.h"

enum { FEW_LEAVES = 8, TASK_LEAVES = 1024 };

enum { LARGE_QUORUM = 8 * CT_LEAF }; /* for which it pays to count whole nodes */

typedef struct {
    const ct_index *index;
    const ct_quorum *quorum;
    int64_t *masses;         /* by slot; NULL for 1 each */
    int64_t *node_masses;    /* capped at the quorum; only for a large one */
    _Atomic int64_t *totals; /* by slot, when each pair is met once */
    atomic_ptrdiff_t n_met;  /* rows that visited a leaf, during the trial */
    uint8_t *is_core;
    ct_trail *trail;
} counting;

typedef struct {
    int64_t totals[CT_LEAF];
    ptrdiff_t n_met;
} tally;

static int64_t mass_of(const counting *job, ptrdiff_t leaf, ct_mask columns) {
    if (!job->masses)
        return __builtin_popcount(columns);
    int64_t sum = 0;
    CT_EACH_BIT(j, columns) { sum += job->masses[leaf * CT_LEAF + j]; }
    return sum;
}

static void judge(const counting *job, ptrdiff_t slot, int64_t total) {
    bool has_mass = !job->masses || job->masses[slot];
    job->is_core[job->index->tree.order[slot]] = has_mass && total >= job->quorum->needed;
}

/* Finds the hits, and notes them on the trail. A walk always looks in its own leaf. */
static ct_mask meet(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const counting *job = walker->context;
    rows = ct_find_hits(walker, leaf, rows, ct_leaf_mask(job->index, leaf));
    if (leaf != walker->home)
        ct_note(job->index, job->trail, walker->home, rows, leaf);
    return rows;
}

static void add_mass(ct_walker *walker, int row, int64_t mass) {
    const counting *job = walker->context;
    tally *own = walker->scratch;
    own->totals[row] += mass;
    walker->open &= ~((ct_mask)(own->totals[row] >= job->quorum->needed) << row);
}

static void count_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    ((tally *)walker->scratch)->n_met += __builtin_popcount(rows);
    CT_EACH_BIT(i, meet(walker, leaf, rows)) {
        add_mass(walker, i, mass_of(walker->context, leaf, walker->hits[i]));
    }
}

/* A node that lies wholly within a row's reach counts at once, so only the rim is walked. */
static ct_mask count_node(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const counting *job = walker->context;
    ct_mask covering = ct_find_covering(walker, node, rows);
    CT_EACH_BIT(i, covering) { add_mass(walker, i, job->node_masses[node]); }
    ct_note(job->index, job->trail, walker->home, covering, -1);
    return rows & ~covering;
}

static tally *count(ct_walker *walker) {
    tally *own = walker->scratch;
    *own = (tally){0};
    ct_walk(walker, ct_first_bits(walker->rows.count));
    return own;
}

static void count_batch(ct_walker *walker) {
    const counting *job = walker->context;
    const tally *own = count(walker);
    ct_note(job->index, job->trail, walker->home, ~walker->open, -1);
    for (int i = 0; i < walker->rows.count; i++)
        judge(job, walker->home * CT_LEAF + i, own->totals[i]);
}

static void try_batch(ct_walker *walker) {
    ((counting *)walker->context)->n_met += count(walker)->n_met;
}

/* Where rows seldom stop early and the tree prunes little, it is quicker to meet each pair once and
 * credit both rows. A batch then visits the leaves up to its own. */

static bool is_short(const counting *job, ptrdiff_t slot) {
    return atomic_load_explicit(&job->totals[slot], memory_order_relaxed) < job->quorum->needed;
}

static void credit(counting *job, ptrdiff_t slot, int64_t mass) {
    if (is_short(job, slot))
        atomic_fetch_add_explicit(&job->totals[slot], ct_min(mass, job->quorum->needed),
                                  memory_order_relaxed);
}

static void credit_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    counting *job = walker->context;
    ct_mask columns = 0;
    rows = meet(walker, leaf, rows);
    CT_EACH_BIT(i, rows) {
        credit(job, walker->home * CT_LEAF + i, mass_of(job, leaf, walker->hits[i]));
        columns |= walker->hits[i];
    }
    if (leaf == walker->home)
        return;
    ct_note(job->index, job->trail, leaf, columns, walker->home);
    CT_EACH_BIT(j, columns) {
        ct_mask near = 0;
        CT_EACH_BIT(i, is_short(job, leaf * CT_LEAF + j) ? rows : 0) {
            near |= (walker->hits[i] >> j & 1) << i;
        }
        credit(job, leaf * CT_LEAF + j, mass_of(job, walker->home, near));
    }
}

static void credit_batch(ct_walker *walker) { ct_walk(walker, ct_first_bits(walker->rows.count)); }

static void judge_leaves(void *context, ptrdiff_t task, int worker) {
    const counting *job = context;
    ptrdiff_t end = ct_min(job->index->tree.n_leaves, (task + 1) * TASK_LEAVES);
    for (ptrdiff_t leaf = task * TASK_LEAVES; leaf < end; leaf++)
        CT_EACH_BIT(i, ct_leaf_mask(job->index, leaf)) {
            judge(job, leaf * CT_LEAF + i, job->totals[leaf * CT_LEAF + i]);
        }
}

/* Tries a few leaves. A user's matrix may differ from its transpose, so it is read one way. */
static bool triangle_is_quicker(ct_pool *pool, counting *job, ct_pass pass) {
    ptrdiff_t n_leaves = job->index->tree.n_leaves;
    if (n_leaves < FEW_LEAVES || ct_is_narrow(job->index) || ct_as_matrix(job->index->space))
        return false;
    pass.stage = NULL;
    pass.batch = try_batch;
    ptrdiff_t step = ct_ceil_div(n_leaves, ct_clamp(n_leaves / 16, 1, 8));
    ct_run_pass(pool, job->index, &pass, step);
    return 5 * job->n_met > 2 * ct_ceil_div(n_leaves, step) * CT_LEAF * n_leaves;
}

static void count_triangle(ct_pool *pool, ct_arena *arena, counting *job, ct_pass pass) {
    const ct_index *index = job->index;
    job->totals = CT_ZEROS(arena, _Atomic int64_t, ct_slots(index));
    pass.batch = credit_batch;
    pass.looks_back = true;
    pass.visit = credit_leaf;
    if (ct_allocated(pool, arena) && ct_run_pass(pool, index, &pass, 1))
        ct_parallel(pool, ct_ceil_div(index->tree.n_leaves, TASK_LEAVES), 0, judge_leaves, job);
}

static void weigh_slots(ct_pool *pool, ct_arena *arena, counting *job) {
    const ct_index *index = job->index;
    job->masses = CT_NEW(arena, int64_t, ct_slots(index));
    for (ptrdiff_t leaf = 0; job->masses && leaf < index->tree.n_leaves; leaf++) {
        if (leaf % TASK_LEAVES == 0 && !ct_poll(pool, 0))
            return;
        CT_EACH_BIT(i, ct_leaf_mask(index, leaf)) {
            job->masses[leaf * CT_LEAF + i] =
                job->quorum->masses[ct_leaf_rows(index, leaf).index[i]];
        }
    }
}

static void weigh_nodes(ct_pool *pool, ct_arena *arena, counting *job) {
    const ct_kd_tree *tree = &job->index->tree;
    int64_t *masses = job->node_masses = CT_NEW(arena, int64_t, tree->n_nodes);
    for (ptrdiff_t node = tree->n_nodes - 1; node >= 0 && ct_allocated(pool, arena); node--) {
        ptrdiff_t right = tree->nodes[node].right, leaf = tree->nodes[node].first / CT_LEAF;
        int64_t mass = right ? masses[node + 1] + masses[right]
                             : mass_of(job, leaf, ct_leaf_mask(job->index, leaf));
        masses[node] = ct_min(mass, job->quorum->needed);
    }
}

void ct_find_cores(ct_pool *pool, const ct_index *index, double eps, const ct_quorum *quorum,
                   uint8_t *is_core, ct_trail *trail) {
    ct_arena arena = {0};
    counting job = {.index = index, .quorum = quorum, .is_core = is_core, .trail = trail};
    if (quorum->masses)
        weigh_slots(pool, &arena, &job);
    if (ct_is_narrow(index) && quorum->most_rows >= LARGE_QUORUM)
        weigh_nodes(pool, &arena, &job);
    ct_pass pass = {.stage = "core rows",
                    .reach = eps,
                    .scratch_bytes = sizeof(tally),
                    .context = &job,
                    .batch = count_batch,
                    .admit = job.node_masses ? count_node : NULL,
                    .visit = count_leaf};
    if (ct_allocated(pool, &arena) && triangle_is_quicker(pool, &job, pass))
        count_triangle(pool, &arena, &job, pass);
    else
        ct_run_pass(pool, index, &pass, 1);
    ct_arena_free(&arena);
}

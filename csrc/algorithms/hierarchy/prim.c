#include <math.h>

#include "algorithms/hierarchy/spanning_tree.h"
#include "base/arith.h"

enum { BLOCK = 256 };

/* Some of the rows outside the tree. One that joins it stays for a while, with a gap of NaN. */
typedef struct {
    ct_panel panel;
    ptrdiff_t rows[BLOCK], from[BLOCK];
    double gap[BLOCK]; /* to the tree */
    ptrdiff_t count, n_joined;
    ptrdiff_t closest; /* -1 once all have joined */
} block;

typedef struct {
    ct_team *team;
    const ct_space *space;
    block *blocks;
    ptrdiff_t n_blocks, task_blocks, newest;
} prim;

static void repack(block *b) {
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; i < b->count; i++)
        if (!isnan(b->gap[i])) {
            b->rows[count] = b->rows[i];
            b->from[count] = b->from[i];
            b->gap[count++] = b->gap[i];
        }
    b->count = count;
    b->n_joined = 0;
    if (count)
        ct_pack(&b->panel, ct_listed(b->rows, count));
}

static void relax(const prim *job, block *b) {
    if (!b->panel.rows.index || b->n_joined * 12 > b->count)
        repack(b);
    double distances[BLOCK], least = INFINITY;
    ptrdiff_t closest = -1;
    if (b->count)
        ct_distances(job->space, ct_range(job->newest, 1), &b->panel, distances, BLOCK);
    for (ptrdiff_t i = 0, count = b->count; i < count; i++) {
        if (__builtin_expect(distances[i] < b->gap[i], 0))
            b->gap[i] = distances[i], b->from[i] = job->newest;
        if (__builtin_expect_with_probability(b->gap[i] < least, 0, 0.999))
            least = b->gap[i], closest = i;
    }
    b->closest = closest;
}

static void relax_task(void *context, ptrdiff_t task, int worker) {
    prim *job = context;
    ptrdiff_t first = task * job->task_blocks;
    for (ptrdiff_t i = first; i < ct_min(job->n_blocks, first + job->task_blocks); i++)
        relax(job, &job->blocks[i]);
}

static void add_closest(prim *job, ct_merges *merges) {
    block *best = NULL;
    for (block *b = job->blocks; b < job->blocks + job->n_blocks; b++)
        if (b->closest >= 0 && (!best || b->gap[b->closest] < best->gap[best->closest]))
            best = b;
    job->newest = best->rows[best->closest];
    ct_add_merge(merges, best->from[best->closest], job->newest, best->gap[best->closest]);
    best->gap[best->closest] = NAN;
    best->n_joined++;
}

void ct_prim(ct_team *team, const ct_space *space, ct_rows rows, ct_merges *merges) {
    ct_arena arena = {0};
    ptrdiff_t outside = rows.count - 1;
    prim job = {.team = team, .space = space, .newest = ct_row(rows, 0)};
    job.n_blocks = ct_ceil_div(outside, BLOCK);
    job.task_blocks = 1 + (ptrdiff_t)(128 / space->pair_work);
    job.blocks = CT_ZEROS(&arena, block, job.n_blocks);
    for (ptrdiff_t i = 0; !arena.failed && i < outside; i++) {
        block *b = &job.blocks[i / BLOCK];
        if (!b->count)
            b->panel = ct_panel_new(&arena, space, ct_min(BLOCK, outside - i));
        b->rows[b->count] = ct_row(rows, i + 1);
        b->gap[b->count++] = INFINITY;
    }
    ptrdiff_t n_tasks = ct_ceil_div(job.n_blocks, job.task_blocks);
    for (; outside > 0 && ct_allocated(team, &arena); outside--) {
        if (ct_parallel(team, n_tasks, (double)outside * space->pair_work, relax_task, &job))
            add_closest(&job, merges);
        ct_advance(team, 1);
    }
    ct_arena_free(&arena);
}

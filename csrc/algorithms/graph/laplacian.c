/* The preconditioner is one V-cycle of aggregation multigrid on (D - W + shift S) x = b, with a
 * step of Jacobi's iteration before and after each coarse correction. Summing the equations over
 * the nodes of each part gives the same equations on the graph of the parts. */
#include "algorithms/graph/laplacian.h"

#include <math.h>
#include <string.h>

#include "algorithms/graph/levels.h"

enum {
    LANES = 4,       /* columns that share one pass over the edges */
    MAX_LEVELS = 33, /* each at least halves the nodes that have an edge */
};

static const double DAMPING = 0.8; /* below 1, so that Jacobi's step shrinks every error */
/* A correction that is constant on each part overstates the energy of a smooth error, and so comes
 * out too small (Braess, 1995). */
static const double OVERCORRECTION = 1.5;

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

typedef struct {
    ct_level level;
    double *degrees;       /* D */
    ct_node *parts;        /* each node's in the next grid */
    ct_node_groups merged; /* each node's members in the grid before */
    lanes *b, *x, *result;
} grid;

struct ct_laplacian {
    grid grids[MAX_LEVELS];
    int n_grids;
    double *root_strengths;
};

/* Returns each node its place in the order. */
static bool order_breadth_first(ct_pool *pool, const ct_graph *graph, ct_node_order order,
                                ct_node *places) {
    ct_node n_placed = 0, unplaced = 0;
    memset(places, -1, (size_t)graph->n * sizeof *places);
    for (ptrdiff_t i = 0; i < graph->n && ct_poll_every(pool, 0, i, 256); i++) {
        if (i == n_placed) {
            while (places[unplaced] >= 0)
                unplaced++;
            order.nodes[places[unplaced] = n_placed++] = unplaced;
        }
        for (ptrdiff_t p = graph->starts[order.nodes[i]]; p < graph->starts[order.nodes[i] + 1];
             p++)
            if (places[graph->neighbors[p]] < 0)
                order.nodes[places[graph->neighbors[p]] = n_placed++] = graph->neighbors[p];
    }
    return ct_ok(pool);
}

static bool allocate_grid(ct_pool *pool, ct_arena *arena, grid *g) {
    ptrdiff_t n = g->level.graph.n;
    g->degrees = CT_NEW(arena, double, n);
    g->parts = CT_NEW(arena, ct_node, n);
    g->b = CT_NEW(arena, lanes, n);
    g->x = CT_NEW(arena, lanes, n);
    g->result = CT_NEW(arena, lanes, n);
    return ct_allocated(pool, arena) && ct_sum_weights(pool, &g->level.graph, NULL, g->degrees);
}

/* With one community and no penalty, refinement joins each node to its best-connected part. */
static bool add_coarser_grid(ct_coarsener *coarsener, ct_arena *arena, const ct_node *zeros,
                             grid *g) {
    ct_pool *pool = coarsener->pool;
    ptrdiff_t n_parts = ct_refine_communities(coarsener, &g->level, zeros, 1, g->parts);
    return n_parts && n_parts < g->level.graph.n &&
           ct_group_nodes(pool, arena, &g->level.graph, g->parts, n_parts, &g[1].merged) &&
           ct_aggregate(coarsener, arena, &g->level, g->parts, n_parts, &g[1].level) &&
           allocate_grid(pool, arena, g + 1);
}

ct_laplacian *ct_laplacian_new(ct_pool *pool, ct_arena *arena, const ct_graph *graph,
                               const double *loops, ct_node_order order) {
    ptrdiff_t n = graph->n;
    ct_arena scratch = {0};
    ct_laplacian *laplacian = CT_ZEROS(arena, ct_laplacian, 1);
    double *root_strengths = CT_NEW(arena, double, n);
    ct_node *places = CT_NEW(&scratch, ct_node, n), *zeros = CT_ZEROS(&scratch, ct_node, n);
    ct_coarsener coarsener;
    ct_level unordered;
    /* Aggregating parts of one node each puts the nodes in their new order. */
    if (ct_allocated(pool, arena) &&
        ct_first_level(pool, &scratch, graph, loops, 0, &coarsener, &unordered) &&
        order_breadth_first(pool, graph, order, places) &&
        ct_aggregate(&coarsener, arena, &unordered, places, n, &laplacian->grids[0].level) &&
        allocate_grid(pool, arena, laplacian->grids)) {
        double *strengths = laplacian->grids[0].level.strengths;
        for (ptrdiff_t i = 0; i < n; i++) {
            order.strengths[i] = strengths[i] = strengths[i] > 0 ? strengths[i] : 1;
            root_strengths[i] = sqrt(strengths[i]);
        }
        laplacian->root_strengths = root_strengths;
        coarsener.tolerance = 1e-12;
        int last = 0;
        while (last + 1 < MAX_LEVELS &&
               add_coarser_grid(&coarsener, arena, zeros, laplacian->grids + last))
            last++;
        laplacian->n_grids = last + 1;
    }
    ct_arena_free(&scratch);
    return ct_ok(pool) ? laplacian : NULL;
}

/* One pass over a grid's nodes, for up to LANES columns of the caller's arrays. */
typedef struct {
    const grid *grid;
    double shift;
    const double *root_strengths, *in;
    double *out;
    ptrdiff_t width, n_lanes;
} pass;

static pass new_pass(const ct_laplacian *laplacian, double shift, const double *x, ptrdiff_t width,
                     ptrdiff_t column, double *out) {
    ptrdiff_t n_lanes = ct_min(LANES, width - column);
    return (pass){NULL, shift, laplacian->root_strengths, x + column, out + column, width, n_lanes};
}

static bool run_pass(ct_pool *pool, pass job, const grid *g, ct_block_task task) {
    job.grid = g;
    return ct_for_each_block(pool, g->level.graph.starts, g->level.graph.n, task, &job);
}

CT_INLINE double diagonal(const grid *g, double shift, ptrdiff_t i) {
    return g->degrees[i] + shift * g->level.strengths[i];
}

/* Row i of (D - W + shift S) x. Two sums hide the latency of the additions. */
CT_INLINE void multiply_row(const grid *g, double shift, ptrdiff_t i, lanes *product) {
    const ct_graph *graph = &g->level.graph;
    lanes even = g->x[i] * diagonal(g, shift, i), odd = {0};
    ptrdiff_t p = graph->starts[i], end = graph->starts[i + 1];
    for (; p + 1 < end; p += 2) {
        even -= g->x[graph->neighbors[p]] * graph->weights[p];
        odd -= g->x[graph->neighbors[p + 1]] * graph->weights[p + 1];
    }
    if (p < end)
        even -= g->x[graph->neighbors[p]] * graph->weights[p];
    *product = even + odd;
}

CT_INLINE void load_row(const pass *job, ptrdiff_t i, double factor, lanes *row) {
    for (int lane = 0; lane < LANES; lane++)
        (*row)[lane] = lane < job->n_lanes ? job->in[i * job->width + lane] * factor : 0;
}

CT_INLINE void store_row(const pass *job, ptrdiff_t i, double factor, const lanes *row) {
    for (int lane = 0; lane < job->n_lanes; lane++)
        job->out[i * job->width + lane] = (*row)[lane] * factor;
}

static void load_x(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end, int worker) {
    const pass job = *(pass *)context;
    for (ptrdiff_t i = first; i < end; i++)
        load_row(&job, i, 1 / job.root_strengths[i], &job.grid->x[i]);
}

static void store_product(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                          int worker) {
    const pass job = *(pass *)context;
    const grid g = *job.grid;
    for (ptrdiff_t i = first; i < end; i++) {
        lanes product;
        multiply_row(&g, 0, i, &product);
        store_row(&job, i, 1 / job.root_strengths[i], &product);
    }
}

void ct_laplacian_product(ct_pool *pool, ct_laplacian *laplacian, const double *x, ptrdiff_t width,
                          double *out) {
    for (ptrdiff_t j = 0; j < width; j += LANES) {
        pass job = new_pass(laplacian, 0, x, width, j, out);
        run_pass(pool, job, laplacian->grids, load_x);
        run_pass(pool, job, laplacian->grids, store_product);
    }
}

/* Sets b, from the caller's rows or else the finer grid's residuals, and takes Jacobi's step from
 * 0. */
static void presmooth(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end, int worker) {
    const pass job = *(pass *)context;
    const grid g = *job.grid;
    for (ptrdiff_t i = first; i < end; i++) {
        lanes b = {0};
        if (g.merged.members)
            for (ptrdiff_t p = g.merged.starts[i]; p < g.merged.starts[i + 1]; p++)
                b += job.grid[-1].result[g.merged.members[p]];
        else
            load_row(&job, i, job.root_strengths[i], &b);
        g.b[i] = b;
        g.x[i] = b * (DAMPING / diagonal(&g, job.shift, i));
    }
}

static void find_residual(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                          int worker) {
    const pass job = *(pass *)context;
    const grid g = *job.grid;
    for (ptrdiff_t i = first; i < end; i++) {
        lanes product;
        multiply_row(&g, job.shift, i, &product);
        g.result[i] = g.b[i] - product;
    }
}

static void add_correction(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end,
                           int worker) {
    const grid *g = ((pass *)context)->grid;
    for (ptrdiff_t i = first; i < end; i++)
        g->x[i] += g[1].result[g->parts[i]] * OVERCORRECTION;
}

static void postsmooth(void *context, ptrdiff_t block, ptrdiff_t first, ptrdiff_t end, int worker) {
    const pass job = *(pass *)context;
    const grid g = *job.grid;
    for (ptrdiff_t i = first; i < end; i++) {
        lanes product;
        multiply_row(&g, job.shift, i, &product);
        g.result[i] = g.x[i] + (g.b[i] - product) * (DAMPING / diagonal(&g, job.shift, i));
        if (!g.merged.members)
            store_row(&job, i, job.root_strengths[i], &g.result[i]);
    }
}

static void cycle(ct_pool *pool, pass job, const grid *g, int n_grids) {
    run_pass(pool, job, g, presmooth);
    if (n_grids > 1) {
        run_pass(pool, job, g, find_residual);
        cycle(pool, job, g + 1, n_grids - 1);
        run_pass(pool, job, g, add_correction);
    }
    run_pass(pool, job, g, postsmooth);
}

void ct_laplacian_precondition(ct_pool *pool, ct_laplacian *laplacian, double shift,
                               const double *x, ptrdiff_t width, double *out) {
    for (ptrdiff_t j = 0; j < width; j += LANES) {
        pass job = new_pass(laplacian, shift, x, width, j, out);
        cycle(pool, job, laplacian->grids, laplacian->n_grids);
    }
}

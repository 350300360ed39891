/* Rows are named here by their position in the grouping. One band of them at a time is packed as
 * the columns, and the rows from the band on stream past it in chunks. A streamed row takes its
 * own sums at once. The columns' sums go to a slot for each chunk and cluster, and are gathered
 * afterwards. Either way a row meets the clusters in order, so it needs only one open sum. */
#include "algorithms/evaluation/all_pairs.h"

#include <math.h>

#include "base/arith.h"
#include "kernels/tally.h"

enum {
    STEP_ROWS = 12,
    LEAST_CHUNK = 8 * STEP_ROWS,
    MOST_CHUNKS = 128,
    SLOT_VALUES = 1 << 20, /* of all slots: with many clusters the band narrows */
};

typedef struct {
    ct_team *team;
    const ct_space *space;
    const ct_tally_kernels *tally;
    const ptrdiff_t *rows, *starts;
    ct_nearness nearness;
    ct_pair_summary *summary;
    ptrdiff_t n, side, slot_size;
    ptrdiff_t *labels;
    double *open, *slots, *scratch;
    ct_panel band;
    ptrdiff_t band_start, band_end, chunk_rows;
} pass;

static inline void add_to_row(const pass *job, ptrdiff_t row, ptrdiff_t cluster, double sum,
                              bool is_last) {
    if (job->summary)
        job->summary->totals[row] += sum;
    sum += job->open[row];
    job->open[row] = is_last ? 0 : sum;
    if (is_last)
        ct_offer_cluster(&job->nearness, row, job->labels[row], cluster,
                         job->starts[cluster + 1] - job->starts[cluster], sum);
}

static void add_to_rows(const pass *job, ptrdiff_t first_row, ct_block block) {
    ptrdiff_t last = job->band_start + block.width;
    for (ptrdiff_t start = job->band_start, end; start < last; start = end) {
        ptrdiff_t cluster = job->labels[start];
        end = ct_min(last, job->starts[cluster + 1]);
        ct_block part = {block.values + start - job->band_start, block.n_rows, end - start,
                         block.stride};
        double sums[STEP_ROWS];
        job->tally->sum_rows(&part, sums);
        for (ptrdiff_t i = 0; i < block.n_rows; i++)
            add_to_row(job, first_row + i, cluster, sums[i], end == job->starts[cluster + 1]);
    }
}

/* Both numbers only rise along the rows, so their sum tells the slots apart. */
static double *slot_of(const pass *job, ptrdiff_t chunk, ptrdiff_t cluster) {
    return job->slots + (chunk + cluster) * job->slot_size;
}

static void add_to_columns(const pass *job, ptrdiff_t chunk, ptrdiff_t first_row, ct_block block) {
    ptrdiff_t last = first_row + block.n_rows;
    for (ptrdiff_t start = first_row, end; start < last; start = end) {
        ptrdiff_t cluster = job->labels[start];
        end = ct_min(last, job->starts[cluster + 1]);
        ct_block part = {block.values + (start - first_row) * block.stride, end - start,
                         block.width, block.stride};
        if (job->summary)
            job->tally->describe_columns(&part, job->summary->typical,
                                         slot_of(job, chunk, cluster));
        else
            job->tally->add_columns(&part, slot_of(job, chunk, cluster));
    }
}

static ct_rows chunk_of(const pass *job, ptrdiff_t chunk) {
    return ct_slice(ct_range(0, job->n), job->band_start + chunk * job->chunk_rows,
                    job->chunk_rows);
}

static void clear_slot(const pass *job, double *slot) {
    for (ptrdiff_t j = 0; j < job->slot_size; j++)
        slot[j] = 0;
    for (ptrdiff_t j = 0; job->summary && j < job->side; j++)
        slot[CT_LEAST * job->side + j] = INFINITY;
}

static void stream_chunk(void *context, ptrdiff_t chunk, int worker) {
    const pass *job = context;
    ct_rows rows = chunk_of(job, chunk);
    ptrdiff_t last = rows.first + rows.count, width = job->band_end - job->band_start;
    double *distances = job->scratch + worker * STEP_ROWS * job->side;
    for (ptrdiff_t cluster = job->labels[rows.first]; cluster <= job->labels[last - 1]; cluster++)
        clear_slot(job, slot_of(job, chunk, cluster));
    for (ptrdiff_t first = rows.first; first < last && ct_poll(job->team, worker);
         first += STEP_ROWS) {
        ptrdiff_t end = ct_min(last, first + STEP_ROWS);
        ct_distances(job->space, ct_listed(job->rows + first, end - first), &job->band, distances,
                     job->side);
        /* A row of the band itself takes only the columns before it. */
        for (ptrdiff_t row = first, count; row < end; row += count) {
            count = row < job->band_end ? 1 : end - row;
            ct_block block = {distances + (row - first) * job->side, count,
                              ct_min(width, row - job->band_start), job->side};
            add_to_rows(job, row, block);
            add_to_columns(job, chunk, row, block);
        }
    }
    ct_advance(job->team, rows.count * width);
}

static void summarise_slot(const pass *job, ptrdiff_t cluster, const double *slot, ptrdiff_t last) {
    ct_pair_summary *summary = job->summary;
    ptrdiff_t k = job->labels[job->n - 1] + 1, side = job->side;
    for (ptrdiff_t start = job->band_start, end; start < last; start = end) {
        ptrdiff_t own = job->labels[start], cell = own * k + cluster;
        end = ct_min(last, job->starts[own + 1]);
        double sum = 0, squares = 0, deviations = 0, least = summary->least[cell], most = 0;
        for (ptrdiff_t j = start - job->band_start; j < end - job->band_start; j++) {
            sum += slot[CT_SUM * side + j];
            squares += slot[CT_SQUARES * side + j];
            deviations += slot[CT_DEVIATIONS * side + j];
            least = ct_lesser(least, slot[CT_LEAST * side + j]);
            most = ct_greater(most, slot[CT_MOST * side + j]);
        }
        summary->sums[cell] += sum;
        summary->least[cell] = least;
        summary->deviations += deviations;
        *(own == cluster ? &summary->squares[own] : &summary->squares_across) += squares;
        if (own == cluster)
            summary->diameters[own] = ct_greater(summary->diameters[own], most);
    }
}

static void gather_chunk(const pass *job, ptrdiff_t chunk) {
    ct_rows rows = chunk_of(job, chunk);
    ptrdiff_t last = rows.first + rows.count;
    for (ptrdiff_t cluster = job->labels[rows.first]; cluster <= job->labels[last - 1]; cluster++) {
        const double *slot = slot_of(job, chunk, cluster);
        ptrdiff_t cluster_end = job->starts[cluster + 1];
        ptrdiff_t end = ct_min(job->band_end, cluster_end); /* later columns met it as rows */
        for (ptrdiff_t column = job->band_start; column < end; column++)
            add_to_row(job, column, cluster, slot[column - job->band_start], cluster_end <= last);
        if (job->summary)
            summarise_slot(job, cluster, slot, end);
    }
}

static void visit_band(pass *job, ptrdiff_t start) {
    ptrdiff_t remaining = job->n - start, width = ct_min(job->side, remaining);
    job->band_start = start;
    job->band_end = start + width;
    job->chunk_rows =
        ct_max(LEAST_CHUNK, ct_round_up(ct_ceil_div(remaining, MOST_CHUNKS), STEP_ROWS));
    ct_pack(&job->band, ct_listed(job->rows + start, width));
    ptrdiff_t n_chunks = ct_ceil_div(remaining, job->chunk_rows);
    ct_parallel(job->team, n_chunks, (double)(remaining * width) * job->space->pair_work,
                stream_chunk, job);
    for (ptrdiff_t chunk = 0; chunk < n_chunks && ct_poll(job->team, 0); chunk++)
        gather_chunk(job, chunk);
}

void ct_all_pairs(ct_team *team, const ct_space *space, ct_grouping grouping, ct_nearness nearness,
                  ct_pair_summary *summary) {
    ptrdiff_t n = grouping.starts[grouping.k];
    ptrdiff_t n_slots = grouping.k + ct_min(MOST_CHUNKS, ct_ceil_div(n, LEAST_CHUNK));
    pass job = {.team = team,
                .space = space,
                .rows = grouping.rows,
                .starts = grouping.starts,
                .nearness = nearness,
                .summary = summary,
                .n = n};
    job.tally = CT_KERNELS_OF(ct_tallies, team->isa, f64);
    job.side = ct_clamp(SLOT_VALUES / n_slots / 16 * 16, 16, ct_block_side(space));
    job.slot_size = job.side * (summary ? CT_STATISTICS : 1);

    ct_arena arena = {0};
    job.labels = CT_NEW(&arena, ptrdiff_t, n);
    job.open = CT_ZEROS(&arena, double, n);
    job.slots = CT_NEW(&arena, double, n_slots *job.slot_size);
    job.scratch = CT_NEW(&arena, double, team->size * STEP_ROWS * job.side);
    job.band = ct_panel_new(&arena, space, job.side);
    if (ct_allocated(team, &arena)) {
        for (ptrdiff_t j = 0; j < grouping.k; j++)
            for (ptrdiff_t i = grouping.starts[j]; i < grouping.starts[j + 1]; i++)
                job.labels[i] = j;
        ct_stage(team, "pairs", n * (n + job.side) / 2);
        for (ptrdiff_t start = 0; start < n && ct_ok(team); start += job.side)
            visit_band(&job, start);
    }
    ct_arena_free(&arena);
}

#include "algorithms/kmeans/sieve.h"

#include "base/arith.h"

/* A shadow is the part along each direction, then the length of the rest. */
enum { DIRECTIONS = 30, SHADOW = DIRECTIONS + 1, WORTH_SIFTING = 48, MOST_SAMPLED = 256 };

typedef struct {
    ct_batch batch;
    float *shadows, *scores;
    ct_neighbour *list;
    bool *is_listed;
    ptrdiff_t n_seen, n_shadows, n_listed; /* the first two count places in the order */
} __attribute__((aligned(64))) tray;

struct ct_sieve {
    const ct_model *model;
    ptrdiff_t n_rounds, next_fit;
    double *directions, *residuals;
    float *as_candidates;
    double *places; /* each centre's, from centre 0 and scaled: the parts, then the whole length */
    tray *trays;
};

bool ct_sieve_suits(const ct_model *model, const ct_screen *screen) {
    return !screen->absolute && model->d >= 192 && model->k >= 128 && screen->kappa < 0.002;
}

ct_sieve *ct_sieve_new(ct_model *model) {
    ct_arena *arena = &model->arena;
    ptrdiff_t d = model->d, room = model->capacity;
    ct_sieve sieve = {.model = model};
    sieve.directions = CT_NEW(arena, double, (DIRECTIONS * d));
    sieve.residuals = CT_NEW(arena, double, (MOST_SAMPLED * d));
    sieve.as_candidates = CT_ZEROS(arena, float, (DIRECTIONS * (d + 1)));
    sieve.places = CT_NEW(arena, double, (room * SHADOW));
    sieve.trays = CT_ZEROS(arena, tray, model->team->size);
    for (int worker = 0; sieve.trays && worker < model->team->size; worker++) {
        tray *at = &sieve.trays[worker];
        at->batch.block = CT_NEW(arena, float, (SHADOW * CT_WIDEST_BATCH));
        at->shadows = CT_NEW(arena, float, (room * (SHADOW + 1)));
        at->scores = CT_NEW(arena, float, (room * CT_WIDEST_BATCH));
        at->list = CT_NEW(arena, ct_neighbour, room);
        at->is_listed = CT_NEW(arena, bool, room);
    }
    ct_sieve *kept = CT_NEW(arena, ct_sieve, 1);
    if (kept)
        *kept = sieve;
    return kept;
}

static double dot(const double *a, const double *b, ptrdiff_t d) {
    double parts[8] = {0}, total = 0;
    ptrdiff_t c = 0;
    for (; c + 8 <= d; c += 8)
        for (int p = 0; p < 8; p++)
            parts[p] += a[c + p] * b[c + p];
    for (; c < d; c++)
        total += a[c] * b[c];
    for (int p = 0; p < 8; p++)
        total += parts[p];
    return total;
}

static void add_multiple(double *restrict to, double factor, const double *restrict x,
                         ptrdiff_t d) {
    for (ptrdiff_t c = 0; c < d; c++)
        to[c] += factor * x[c];
}

static void from_first_centre(const ct_model *model, ptrdiff_t j, double *out) {
    for (ptrdiff_t c = 0; c < model->d; c++)
        out[c] = (ct_centre(model, j)[c] - model->centres[c]) * model->scale;
}

/* Makes direction p a unit vector at right angles to those before, or else zero. */
static void orthonormalise(const ct_sieve *sieve, int p) {
    ptrdiff_t d = sieve->model->d;
    double *v = sieve->directions + p * d, length = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const double *u = sieve->directions; u < v; u += d)
            add_multiple(v, -dot(v, u, d), u, d);
        length = sieve->model->sample.math->normalise(v, d);
    }
    if (!(fabs(length - 1) < 0.01))
        memset(v, 0, (size_t)d * sizeof *v);
    for (ptrdiff_t c = 0; c < d; c++)
        sieve->as_candidates[p * (d + 1) + c] = (float)v[c];
}

/* Each direction is one power step from the longest residual. Any would be right; good ones are
 * quicker. */
static void fit_directions(const ct_sieve *sieve) {
    const ct_model *model = sieve->model;
    ptrdiff_t d = model->d, count = ct_min(model->k, MOST_SAMPLED), longest = count - 1;
    for (ptrdiff_t s = 0; s < count; s++)
        from_first_centre(model, s * model->k / count, sieve->residuals + s * d);
    for (int p = 0; p < DIRECTIONS && ct_poll(model->team, 0); p++) {
        double *v = memset(sieve->directions + p * d, 0, (size_t)d * sizeof *v), most = 0;
        for (const double *r = sieve->residuals; r < sieve->residuals + count * d; r += d)
            add_multiple(v, dot(r, sieve->residuals + longest * d, d), r, d);
        orthonormalise(sieve, p);
        for (ptrdiff_t s = 0; s < count; s++) {
            double *r = sieve->residuals + s * d;
            add_multiple(r, -dot(r, v, d), v, d);
            double size = dot(r, r, d);
            if (size > most)
                most = size, longest = s;
        }
    }
}

static void place_centre(void *context, ptrdiff_t j, int worker) {
    const ct_sieve *sieve = context;
    ptrdiff_t d = sieve->model->d;
    double *centre = sieve->model->spare + worker * d, *place = sieve->places + j * SHADOW;
    from_first_centre(sieve->model, j, centre);
    for (int p = 0; p < DIRECTIONS; p++)
        place[p] = dot(centre, sieve->directions + p * d, d);
    place[DIRECTIONS] = sqrt(dot(centre, centre, d));
}

void ct_refresh_sieve(ct_sieve *sieve) {
    const ct_model *model = sieve->model;
    if (sieve->n_rounds++ == sieve->next_fit) { /* the centres settle, so ever more seldom */
        fit_directions(sieve);
        sieve->next_fit = 5 * sieve->n_rounds;
    }
    ct_parallel(model->team, model->k, 4.0 * model->k * model->d * SHADOW, place_centre, sieve);
}

void ct_restart_sieve(ct_sieve *sieve, int worker) {
    tray *at = &sieve->trays[worker];
    at->n_seen = at->n_shadows = at->n_listed = 0;
}

/* In a candidate's layout. Where rounding in the places could matter, it is all "the rest". */
static void cast_centre(const ct_sieve *sieve, int32_t origin, ct_neighbour other, float slack,
                        float *shadow) {
    const double *from = sieve->places + origin * SHADOW,
                 *to = sieve->places + other.centre * SHADOW;
    double error = (double)sieve->model->d * 0x1p-50 * (from[DIRECTIONS] + to[DIRECTIONS]);
    double size = (double)other.distance * other.distance, rest = size * (1 + slack);
    for (int p = 0; p < DIRECTIONS; p++) {
        double part = other.distance > 1e5 * error ? to[p] - from[p] : 0;
        shadow[p] = (float)(-2 * part);
        rest -= part * part;
    }
    shadow[DIRECTIONS] = (float)(-2 * sqrt(ct_greater(rest, 0)));
    shadow[SHADOW] = (float)(size * (1 - slack));
}

static void cast_rows(const ct_round *round, const ct_sieve *sieve, const ct_screen *screen,
                      ct_batch *batch, float slack, float *block) {
    int width = round->kernels->width;
    round->kernels->rank(screen, sieve->as_candidates, DIRECTIONS, CT_FAR, batch, block);
    batch->n_coming = 0; /* that has fetched them */
    for (int lane = 0; lane < width; lane++) {
        float rest = batch->own[lane] * (1 + slack) + screen->floor;
        for (int p = 0; p < DIRECTIONS; p++)
            rest -= block[p * width + lane] * block[p * width + lane];
        block[DIRECTIONS * width + lane] = sqrtf(rest > 0 ? rest : 0);
    }
}

ptrdiff_t ct_sift(const ct_round *round, ct_sieve *sieve, int worker, const ct_screen *screen,
                  ct_batch *batch, const ct_neighbour **order, ptrdiff_t count, float *ruled_out) {
    tray *at = &sieve->trays[worker];
    const ct_neighbour *all = *order;
    int width = round->kernels->width;
    /* A row's parts are each within kappa |y|, so together within eta = sqrt(DIRECTIONS) kappa of
     * |y|. Squared lengths and scores are then within 4 eta of |y|^2 and |e|^2. */
    float slack = 4 * sqrtf(DIRECTIONS) * screen->kappa, least[CT_WIDEST_BATCH];
    bool sifts = count > WORTH_SIFTING;
    for (; at->n_seen < count; at->n_seen++)
        at->is_listed[at->n_seen] = false;
    if (sifts) {
        for (; at->n_shadows < count; at->n_shadows++)
            cast_centre(sieve, all[0].centre, all[at->n_shadows], slack,
                        at->shadows + at->n_shadows * (SHADOW + 1));
        cast_rows(round, sieve, screen, batch, slack, at->batch.block);
        round->kernels->rank(&(ct_screen){.d = SHADOW}, at->shadows, count, CT_FAR, &at->batch,
                             at->scores);
    }
    for (int lane = 0; lane < width; lane++)
        least[lane] = CT_FAR * CT_FAR;
    for (ptrdiff_t p = 0; p < count; p++) {
        if (at->is_listed[p])
            continue;
        const float *scores = at->scores + p * width;
        int matters = !sifts || p == 0;
        for (int lane = 0; sifts && lane < width; lane++)
            matters |= scores[lane] <= slack * batch->own[lane] + screen->floor;
        at->is_listed[p] = matters;
        if (matters)
            at->list[at->n_listed++] = all[p];
        for (int lane = 0; !matters && lane < width; lane++)
            least[lane] = scores[lane] < least[lane] ? scores[lane] : least[lane];
    }
    for (int lane = 0; lane < width; lane++)
        ruled_out[lane] = sqrtf(batch->own[lane] * (1 - slack) + least[lane] - screen->floor);
    *order = at->list;
    return at->n_listed;
}

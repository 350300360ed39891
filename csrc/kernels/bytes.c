#include "kernels/byte_products.h"
#include "kernels/widen.h"

/* A panel's codes are a sequence of lines, each with a word of four codes for every row. A run of
 * columns is a line of the sums to start from, and then a line for each word. */
enum {
    BLOCK = CT_BYTE_BLOCK,
    LINE = BLOCK / LANES, /* vectors */
    RUN_WORDS = RUN / 4,
    WIDEST_TILE = LINE < 4 ? LINE : 4,
    MAX_SUMS = TILE_ROWS * TILE_VECTORS,
    EXACT_SQUARES = 1024, /* so many squared codes add up exactly in float32 */
};

static ptrdiff_t panel_bytes(ptrdiff_t d) {
    ptrdiff_t n_lines = ct_ceil_div(d, 4) + ct_ceil_div(d, RUN);
    return (ptrdiff_t)sizeof(ct_byte_panel) + n_lines * 4 * BLOCK;
}

CT_INLINE words load_words(const uint8_t *codes, ptrdiff_t vector) {
    words v;
    memcpy(&v, codes + vector * VECTOR_BYTES, sizeof v);
    return v;
}

/* --- Encoding --- */

/* y = (x - origin) * scale, taken in float64 and padded with zeros to whole vectors. */
CT_INLINE void center(const ct_byte_screen *screen, const void *x, ct_type type, float *y) {
    const double *origin = screen->origin, scale = screen->scale;
    ptrdiff_t c = 0, d = screen->d;
    for (; c + LANES <= d; c += LANES) {
        dvec parts[2];
        UNROLL for (int p = 0; p < 2; p++) {
            ptrdiff_t at = c + p * DOUBLES;
            dvec value = type == CT_FLOAT32 ? vload_doubles((const float *)x + at)
                                            : dload((const double *)x + at);
            parts[p] = (value - dload(origin + at)) * scale;
        }
        vstore(y + c, vnarrow(parts[0], parts[1]));
    }
    for (; c < ct_round_up(d, LANES); c++)
        y[c] = c < d ? (float)((ct_read(x, type, c) - origin[c]) * scale) : 0;
}

/* Takes y's part along the axis out of it, and returns that part. */
static float remove_axis(const float *axis, ptrdiff_t d, float *y) {
    vec products = vsplat(0);
    for (ptrdiff_t c = 0; c < d; c += LANES)
        products = vfma(vload(y + c), vload(axis + c), products);
    float along = vsum(products);
    for (ptrdiff_t c = 0; c < d; c += LANES)
        vstore(y + c, vfma(vload(axis + c), vsplat(-along), vload(y + c)));
    return along;
}

/* The least step that keeps the codes, and the short sums, within their limits. */
static float choose_step(const float *y, ptrdiff_t d) {
    vec most = vsplat(0);
    float longest = 0;
    for (ptrdiff_t first = 0; first < d; first += RUN) {
        vec squares = vsplat(0);
        for (ptrdiff_t c = first; c < ct_min(d, first + RUN); c += LANES) {
            vec value = vload(y + c);
            most = vmax(most, vabs(value));
            squares = vfma(value, value, squares);
        }
        float pairs[2] = {0};
        UNROLL for (int lane = 0; SHORT_SUMS && lane < LANES; lane++)
            pairs[lane / 2 % 2] += squares[lane];
        longest = (float)ct_greater(longest, ct_greater(pairs[0], pairs[1]));
    }
    double step = ct_greater(vgreatest(most) / LARGEST_CODE, sqrtf(longest) / LONGEST_SHORT_SUM);
    return (float)ct_greater(step, 0x1p-40); /* so that no product of steps underflows */
}

CT_INLINE void store_low_bytes(uint8_t *out, words values) {
#if VECTOR_BYTES == 32 /* where compilers take the lanes out one by one */
    __m256i low = _mm256_shuffle_epi8((__m256i)values, _mm256_set1_epi32(0x0c080400));
    __m128i both =
        _mm_unpacklo_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    memcpy(out, &both, LANES);
#else
    typedef uint8_t narrow __attribute__((vector_size(LANES)));
    narrow low = __builtin_convertvector(values, narrow);
    memcpy(out, &low, LANES);
#endif
}

static void encode(const ct_byte_screen *screen, const void *values, ct_type type,
                   ct_byte_row *row) {
    _Alignas(64) float y[CT_BYTE_COLUMNS];
    ptrdiff_t d = screen->d;
    if (ct_is_compact(type))
        widen(values, type, d, y);
    if (type == CT_FLOAT64)
        center(screen, values, CT_FLOAT64, y);
    else
        center(screen, type == CT_FLOAT32 ? values : y, CT_FLOAT32, y);

    float along = screen->axis ? remove_axis(screen->axis, d, y) : 0, step = choose_step(y, d);
    if (step > 0x1p40f || !(fabsf(along) < 0x1p47f)) {
        *row = (ct_byte_row){.error = INFINITY};
        memset(row->codes, OFFSET, (size_t)screen->row_bytes - sizeof *row);
        return;
    }
    /* Adding 1.5 * 2^23 rounds to a whole number, which the last bits then hold. */
    const vec rounder = vsplat(0x1.8p23f + OFFSET), inverse = vsplat(1 / step);
    vec residuals = vsplat(0), products = vsplat(0);
    double square = 0;
    for (ptrdiff_t first = 0; first < d; first += EXACT_SQUARES) {
        vec squares = vsplat(0);
        for (ptrdiff_t c = first; c < ct_min(d, first + EXACT_SQUARES); c += LANES) {
            vec value = vload(y + c), shifted = vfma(value, inverse, rounder);
            vec code = shifted - rounder, residual = vfma(code, vsplat(-step), value);
            residuals = vfma(residual, residual, residuals);
            products = vfma(residual, code, products);
            squares = vfma(code, code, squares);
            store_low_bytes(row->codes + c, (words)shifted);
        }
        square += vsum(squares);
    }
    row->step = step += square > 0 ? vsum(products) / (float)square : 0; /* by least squares */
    row->along = along;
    row->square = (float)(square * step * step);
    row->residual = sqrtf(vsum(residuals)) * (1 + 0x1p-13f); /* the new step only shortens it */
    float length = sqrtf(row->square) + row->residual;
    row->error = row->residual + length * 0x1.2p-11f + 0x1p-50f;
    if (screen->axis) /* `along` is a sum of d / LANES terms, and its error counts twice */
        row->error += (fabsf(along) + length) * (float)(d / LANES + 16) * 0x1p-23f;
}

/* --- Packing --- */

/* One vector's worth of rows, into its place in each line. */
static void pack_lanes(const float *const *rows, ptrdiff_t n_words, uint8_t *codes) {
    const words offsets = (words)((octets){0} + OFFSET);
    for (ptrdiff_t first = 0; first < n_words; first += RUN_WORDS) {
        ptrdiff_t count = ct_min(RUN_WORDS, n_words - first);
        sums offset_sums = {0};
        for (ptrdiff_t w = 0; w < count; w += GROUP) {
            vec group[GROUP];
            vload_columns(rows, first + w, group);
            for (ptrdiff_t i = 0; i < GROUP && w + i < count; i++) {
                words line = (words)((octets)group[i] - OFFSET);
                offset_sums = add_products(offset_sums, offsets, line);
                memcpy(codes + (1 + w + i) * 4 * BLOCK, &line, sizeof line);
            }
        }
        offset_sums = -offset_sums;
        memcpy(codes, &offset_sums, sizeof offset_sums);
        codes += (1 + count) * 4 * BLOCK;
    }
}

static void pack(const ct_byte_screen *screen, const ct_byte_row *const *rows, ptrdiff_t count,
                 ct_byte_panel *panel) {
    const float *codes[BLOCK]; /* words are shuffled as floats are */
    for (int j = 0; j < BLOCK; j++) {
        const ct_byte_row *row = rows[ct_min(j, count - 1)];
        panel->steps[j] = row->step;
        panel->alongs[j] = row->along;
        panel->squares[j] = row->square;
        panel->errors[j] = row->error;
        codes[j] = (const void *)row->codes;
    }
    for (int v = 0; v < LINE; v++)
        pack_lanes(codes + v * LANES, ct_ceil_div(screen->d, 4), panel->codes + v * VECTOR_BYTES);
}

/* --- Screening --- */

/* The products of n_rows rows with `width` vectors of the panel, into out[row][vector]. */
CT_INLINE void multiply_tile(int n_rows, int width, const ct_byte_row *const *rows,
                             const uint8_t *lines, ptrdiff_t n_words, ivec (*out)[LINE], int at) {
    for (ptrdiff_t w = 0; w < n_words;) {
        bool is_first = w == 0;
        sums totals[MAX_SUMS];
        UNROLL for (int s = 0; s < n_rows * width; s++)
            totals[s] = (sums)load_words(lines, s % width);
        lines += 4 * BLOCK;
        ptrdiff_t end = SHORT_SUMS ? ct_min(n_words, w + RUN_WORDS) : n_words;
        do {
            words panel[WIDEST_TILE];
            UNROLL for (int v = 0; v < width; v++)
                panel[v] = load_words(lines, v);
            UNROLL for (int r = 0; r < n_rows; r++) {
                uint32_t word;
                memcpy(&word, rows[r]->codes + 4 * w, sizeof word);
                UNROLL for (int v = 0; v < width; v++) {
                    totals[r * width + v] =
                        add_products(totals[r * width + v], (words){0} + word, panel[v]);
                }
            }
            lines += 4 * BLOCK;
        } while (++w < end);
        if (is_first) UNROLL
            for (int s = 0; s < n_rows * width; s++)
                out[s / width][at + s % width] = widened(totals[s]);
        else UNROLL
            for (int s = 0; s < n_rows * width; s++)
                out[s / width][at + s % width] += widened(totals[s]);
    }
}

/* A function for each shape, so that its tile has the registers to itself. */
#define MULTIPLY(name, n_rows, width)                                                              \
    __attribute__((noinline)) static void name(const ct_byte_row *const *rows,                     \
                                               const uint8_t *lines, ptrdiff_t n_words,            \
                                               ivec(*out)[LINE]) {                                 \
        for (int at = 0; at < LINE; at += width)                                                   \
            multiply_tile(n_rows, width, rows, lines + at * VECTOR_BYTES, n_words, out, at);       \
    }
MULTIPLY(multiply_many, TILE_ROWS, TILE_VECTORS)
MULTIPLY(multiply_two, 2, WIDEST_TILE)
MULTIPLY(multiply_one, 1, WIDEST_TILE)

static void multiply(const ct_byte_screen *screen, const ct_byte_row *const *rows, ptrdiff_t count,
                     const ct_byte_panel *panel, ivec (*products)[LINE]) {
    ptrdiff_t n_words = ct_ceil_div(screen->d, 4), done = 0;
    for (; done + TILE_ROWS <= count; done += TILE_ROWS)
        multiply_many(rows + done, panel->codes, n_words, products + done);
    for (; done + 2 <= count; done += 2)
        multiply_two(rows + done, panel->codes, n_words, products + done);
    if (done < count)
        multiply_one(rows + done, panel->codes, n_words, products + done);
}

/* A copy of the panel's head, which stays in registers while squares are stored. */
typedef struct {
    vec steps[LINE], alongs[LINE], squares[LINE], errors[LINE];
} panel_head;

CT_INLINE panel_head head_of(const ct_byte_panel *panel) {
    panel_head head;
    UNROLL for (int v = 0; v < LINE; v++) {
        head.steps[v] = -2 * vload(panel->steps + v * LANES);
        head.alongs[v] = vload(panel->alongs + v * LANES);
        head.squares[v] = vload(panel->squares + v * LANES);
        head.errors[v] = vload(panel->errors + v * LANES);
    }
    return head;
}

/* Without the parts along the axis. */
CT_INLINE vec square_of(const ct_byte_row *row, const panel_head *head, int v, ivec product) {
    return vfma(__builtin_convertvector(product, vec) * head->steps[v], vsplat(row->step),
                head->squares[v] + row->square);
}

static void find_squares(const ct_byte_screen *screen, ct_byte_batch *batch, ptrdiff_t count,
                         const ct_byte_panel *panel) {
    ivec products[BLOCK][LINE];
    multiply(screen, batch->rows, count, panel, products);
    const panel_head head = head_of(panel);
    for (ptrdiff_t i = 0; i < count; i++) {
        const ct_byte_row row = ct_byte_row_head(batch->rows[i]);
        UNROLL for (int v = 0; v < LINE; v++) {
            vec along = head.alongs[v] - row.along;
            vstore(batch->squares[i] + v * LANES,
                   vfma(along, along, square_of(&row, &head, v, products[i][v])));
        }
    }
}

static ct_mask within(const ct_byte_screen *screen, ct_byte_batch *batch, ct_mask rows,
                      const ct_byte_panel *panel, ct_mask columns, const float *column_radii,
                      ct_mask *near) {
    const ct_byte_row *chosen[BLOCK];
    ivec products[BLOCK][LINE];
    ptrdiff_t count = 0;
    bool is_whole = rows == ct_first_bits(BLOCK);
    CT_EACH_BIT(i, is_whole ? 0 : rows) { chosen[count++] = batch->rows[i]; }
    multiply(screen, is_whole ? batch->rows : chosen, is_whole ? BLOCK : count, panel, products);

    const panel_head head = head_of(panel);
    vec radii[LINE];
    UNROLL for (int v = 0; v < LINE; v++)
        radii[v] = column_radii ? vload(column_radii + v * LANES) : vsplat(0);
    ct_mask any = 0;
    count = 0;
    CT_EACH_BIT(i, rows) {
        const ct_byte_row row = ct_byte_row_head(batch->rows[i]);
        const vec radius = vsplat(batch->radii[i]);
        ct_mask found = 0;
        UNROLL for (int v = 0; v < LINE; v++) {
            vec square = square_of(&row, &head, v, products[count][v]);
            vec limit = vmax(radius, radii[v]) + row.error + head.errors[v];
            vstore(batch->squares[i] + v * LANES, square);
            found |= vbits_at_most(square, limit * limit) << v * LANES;
        }
        count++;
        near[i] = found &= columns;
        any |= (ct_mask)(found != 0) << i;
    }
    return any;
}

const ct_byte_kernels CT_VARIANT(ct_bytes) = {SPEED, panel_bytes,  encode,
                                              pack,  find_squares, within};

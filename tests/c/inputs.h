/* Generated rows, in each of the engine's spaces. */
#pragma once

#include "base/csr.h"
#include "spaces/bits.h"
#include "spaces/dense.h"
#include "spaces/function.h"
#include "spaces/matrix.h"
#include "spaces/mixed.h"
#include "spaces/row_scans.h"
#include "spaces/sparse.h"
#include "spaces/sphere.h"
#include "spaces/termwise.h"
#include "support.h"

enum { N_BLOBS = 6, N_LEVELS = 4 };

typedef enum {
    BLOBS,   /* N_BLOBS of them, far apart */
    UNIFORM, /* no structure */
    LATTICE, /* N_LEVELS whole numbers a column: ties, and in few columns copies */
    CHAIN,   /* a line with growing gaps, so that few rows are each other's nearest */
    SPECKS,  /* blobs so tight that float32 cannot tell their rows apart */
    VAST,    /* blobs whose squares overflow */
    FLAT,    /* near a plane of ten dimensions */
} shape;

typedef enum {
    DENSE,
    SPARSE,
    BITS,
    MIXED,
    MIXED_GAPS,
    TERMWISE,
    SPHERE,
    SQUARE,
    CONDENSED,
    FUNCTION
} form;

typedef struct {
    shape shape;
    ptrdiff_t n, d;
    ct_type type;
    form form;
    int metric;    /* of the form's own enum; the last three forms take a ct_metric */
    bool weighted; /* 0 to 3 a row */
} recipe;

typedef struct {
    recipe recipe;
    ct_points points; /* what the space is made from, in every form */
    ct_csr csr;
    ptrdiff_t *blobs; /* by row */
    double *weights;  /* or NULL */
    union {
        ct_space space;
        ct_dense dense;
        ct_sparse sparse;
        ct_bits bits;
        ct_mixed mixed;
        ct_termwise termwise;
        ct_sphere sphere;
        ct_matrix matrix;
        ct_function function;
    };
} input;

input *make_input(recipe recipe, ct_isa isa);

/* By the definition. */
double plain_distance(const input *input, ptrdiff_t i, ptrdiff_t j);
double plain_metric(ct_metric metric, const ct_points *points, ptrdiff_t i, ptrdiff_t j);

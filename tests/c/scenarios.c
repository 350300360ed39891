/* Between them, these give several tasks to every job that the engine may share out. */
#include "scenarios.h"

#include "algorithms/hierarchy/linkage.h"
#include "algorithms/mixtures/mixture.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define F32 CT_FLOAT32
#define F64 CT_FLOAT64
#define SQUARES DENSE, CT_SQEUCLIDEAN
#define WEIGHTED .weighted = true

/* clang-format off */
const scenario SCENARIOS[] = {
    {"sort", drive_sort, {UNIFORM, 140000, 1, F64}},
    {"sort, ties", drive_sort, {LATTICE, 140000, 1, F64}},
    {"kd-tree", drive_kd_tree, {BLOBS, 66000, 2, F32}},
    {"kd-tree, copies", drive_kd_tree, {LATTICE, 9000, 2, F64}},
    {"scans, dense", drive_scans, {BLOBS, 1000, 131, F32, WEIGHTED}},
    {"scans, sparse", drive_scans, {UNIFORM, 900, 100, F64, SPARSE}},
    {"scans, square", drive_scans, {BLOBS, 600, 2, F64, SQUARE}},
    {"scans, condensed", drive_scans, {BLOBS, 600, 2, F32, CONDENSED}},

    {"distances, dense", drive_distances, {BLOBS, 530, 3, F32}},
    {"distances, vast", drive_distances, {VAST, 530, 1, F64}},
    {"distances, sparse", drive_distances, {UNIFORM, 530, 60, F64, SPARSE, CT_SPARSE_COSINE}},
    {"distances, directions", drive_directions, {BLOBS, 2100, 70, F32}},
    {"distances, function", drive_distances, {BLOBS, 250, 1, F32, FUNCTION}},

    {"k-means, sections", drive_kmeans, {UNIFORM, 65539, 2, F32, SQUARES}, 4, RANDOM_START},
    {"k-means, blobs", drive_kmeans, {BLOBS, 3100, 5, F64, SQUARES}, 6, FINDS_BLOBS},
    {"k-means, many", drive_kmeans, {UNIFORM, 2000, 2, F64, SQUARES, WEIGHTED}, 40},
    {"k-means, bisecting", drive_bisecting, {BLOBS, 2500, 3, F32, SQUARES, WEIGHTED}, 4},
    {"k-means, refined", drive_kmeans, {BLOBS, 700, 9, F32, SQUARES}, 14, REFINED | SUBSET},
    {"k-means, coreset", drive_kmeans, {UNIFORM, 8000, 2, F32, SQUARES, WEIGHTED}, 3, REFINED | SUBSET | RANDOM_START},
    {"k-means, trimmed", drive_kmeans, {BLOBS, 1600, 3, F64, SQUARES, WEIGHTED}, 5, TRIMMED | REFINED},
    {"k-means, empty", drive_kmeans, {LATTICE, 900, 3, F32, SQUARES}, 15, GIVEN_START | TRIMMED},
    {"k-means, incremental", drive_kmeans, {UNIFORM, 300, 4, F64, SQUARES}, 5, INCREMENTAL | TRIMMED},
    {"k-means, directions", drive_kmeans, {BLOBS, 900, 17, F32, DENSE, CT_COSINE}, 6, FINDS_BLOBS | REFINED},
    {"k-means, medians", drive_kmeans, {LATTICE, 900, 4, F64, DENSE, CT_MANHATTAN, WEIGHTED}, 14, REFINED},
    {"k-means, sparse", drive_kmeans, {UNIFORM, 200, 2100, F32, SPARSE, CT_SPARSE_SQEUCLIDEAN}, 5},
    {"k-means, sparse directions", drive_kmeans, {BLOBS, 1600, 100, F64, SPARSE, CT_SPARSE_COSINE}, 6, FINDS_BLOBS | REFINED},
    {"k-means, sparse medians", drive_kmeans, {BLOBS, 500, 100, F32, SPARSE, CT_SPARSE_MANHATTAN, WEIGHTED}, 9, RANDOM_START},
    {"one column", drive_natural_breaks, {UNIFORM, 70000, 1, F32, SQUARES, WEIGHTED}, 5},
    {"one column, copies", drive_natural_breaks, {LATTICE, 140000, 1, F64, SQUARES}, 2},
    {"size limits, many", drive_size_limits, {UNIFORM, 140, 2, F32, SQUARES, WEIGHTED}, 35},
    {"size limits, searched", drive_size_limits, {BLOBS, 30, 3, F64, SQUARES}, 3, REFINED},
    {"size limits, sampled", drive_size_limits, {BLOBS, 6200, 2, F64, SQUARES, WEIGHTED}, 2, REFINED | SUBSET},
    {"size limits, sparse medians", drive_size_limits, {BLOBS, 60, 40, F32, SPARSE, CT_SPARSE_MANHATTAN}, 3},
    {"fuzzy, dense", drive_fuzzy, {BLOBS, 1600, 5, F64, SQUARES, WEIGHTED}, 6, FINDS_BLOBS},
    {"fuzzy, sparse", drive_fuzzy, {BLOBS, 1100, 50, F32, SPARSE, CT_SPARSE_SQEUCLIDEAN}, 3},

    {"k-prototypes", drive_prototypes, {BLOBS, 2100, 16, F64, MIXED, CT_HUANG}, 6, FINDS_BLOBS},
    {"k-prototypes, holes", drive_prototypes, {LATTICE, 2100, 5, F64, HOLED, CT_HUANG, WEIGHTED}, 4, RANDOM_START},
    {"k-prototypes, refined", drive_prototypes, {BLOBS, 2100, 4, F64, HOLED, CT_HUANG}, 3, REFINED},
    {"k-prototypes, empty", drive_prototypes, {LATTICE, 2100, 4, F64, MIXED, CT_HUANG}, 5, GIVEN_START},

    {"mixture, full", drive_mixture, {BLOBS, 2000, 3, F64}, CT_FULL, FINDS_BLOBS},
    {"mixture, full, wide", drive_mixture, {UNIFORM, 500, 27, F32, WEIGHTED}, CT_FULL, WITH_GAPS},
    {"mixture, tied", drive_mixture, {LATTICE, 1500, 6, F64}, CT_TIED, WITH_GAPS},
    {"mixture, diagonal", drive_mixture, {UNIFORM, 2500, 9, F32, WEIGHTED}, CT_DIAGONAL},
    {"mixture, spherical", drive_mixture, {LATTICE, 2000, 3, F64}, CT_SPHERICAL, WITH_GAPS},
    {"k-medoids, dense", drive_medoids, {BLOBS, 800, 3, F32}, 6, FINDS_BLOBS},
    {"k-medoids, many", drive_medoids, {LATTICE, 300, 5, F64, DENSE, CT_MANHATTAN, WEIGHTED}, 50, RANDOM_START},
    {"k-medoids, refined", drive_medoids, {BLOBS, 400, 2, F64}, 3, REFINED},
    {"k-medoids, PAM", drive_medoids, {BLOBS, 400, 2, F64}, 6, PAM | FINDS_BLOBS},
    {"k-medoids, sphere", drive_medoids, {BLOBS, 270, 3, F64, SPHERE}, 4, GIVEN_START},
    {"k-medoids, square", drive_medoids, {BLOBS, 300, 2, F64, SQUARE}, 6, FINDS_BLOBS},
    {"k-medoids, condensed", drive_medoids, {UNIFORM, 300, 2, F32, CONDENSED, WEIGHTED}, 4, PAM},
    {"k-medoids, sparse", drive_medoids, {BLOBS, 300, 60, F64, SPARSE, CT_SPARSE_COSINE}, 6, FINDS_BLOBS},
    {"k-medoids, Gower", drive_medoids, {LATTICE, 300, 5, F32, HOLED, CT_GOWER}, 3},
    {"k-medoids, function", drive_medoids, {BLOBS, 140, 1, F64, FUNCTION}, 3, PAM},

    {"average, rounds", drive_matrix_linkage, {BLOBS, 300, 3, F32}, CT_AVERAGE, FINDS_BLOBS},
    {"complete, ties", drive_matrix_linkage, {LATTICE, 200, 4, F64, CONDENSED}, CT_COMPLETE},
    {"Ward, matrix", drive_matrix_linkage, {VAST, 150, 2, F64}, CT_WARD, FINDS_BLOBS},
    {"weighted, chain", drive_matrix_linkage, {CHAIN, 530, 1, F64}, CT_WEIGHTED},
    {"centroid, heap", drive_matrix_linkage, {UNIFORM, 530, 40, F32}, CT_CENTROID},
    {"single, heap", drive_matrix_linkage, {BLOBS, 200, 100, F64, BITS}, CT_SINGLE, HEAP_ONLY},
    {"custom linkage", drive_matrix_linkage, {BLOBS, 150, 5, F64, MIXED, CT_GOWER}, CT_CUSTOM, FINDS_BLOBS},
    {"Ward, narrow", drive_center_linkage, {BLOBS, 1000, 2, F64}, CT_WARD, FINDS_BLOBS},
    {"Ward, wide", drive_center_linkage, {BLOBS, 410, 170, F32}, CT_WARD, FINDS_BLOBS},
    {"Ward, blurred", drive_center_linkage, {SPECKS, 900, 4, F64}, CT_WARD, FINDS_BLOBS},
    {"Ward, chain", drive_center_linkage, {CHAIN, 500, 1, F32}, CT_WARD},
    {"centroid, wide", drive_center_linkage, {UNIFORM, 410, 9, F64}, CT_CENTROID},
    {"median, copies", drive_center_linkage, {LATTICE, 900, 3, F32}, CT_MEDIAN},
    {"single, Boruvka", drive_single_linkage, {BLOBS, 2100, 2, F32}, 0, FINDS_BLOBS},
    {"single, Boruvka with ties", drive_single_linkage, {LATTICE, 2500, 6, F64, DENSE, CT_MANHATTAN}},
    {"single, sphere", drive_single_linkage, {UNIFORM, 1100, 3, F64, SPHERE}},
    {"single, bands after Boruvka", drive_single_linkage, {UNIFORM, 1050, 20, F32}},
    {"single, bands", drive_single_linkage, {BLOBS, 410, 130, F32}, 0, FINDS_BLOBS},
    {"single, sparse", drive_single_linkage, {BLOBS, 270, 60, F32, SPARSE}, 0, FINDS_BLOBS},
    {"average, centres", drive_center_linkage, {BLOBS, 410, 3, F64}, CT_AVERAGE, FINDS_BLOBS},
    {"average, screened", drive_center_linkage, {BLOBS, 300, 100, F32}, CT_AVERAGE, FINDS_BLOBS},
    {"Ward, connected", drive_connected_linkage, {UNIFORM, 200, 3, F64}, CT_WARD},
    {"median, connected", drive_connected_linkage, {UNIFORM, 60, 9, F32}, CT_MEDIAN},
    {"leaf order", drive_leaf_order, {BLOBS, 260, 4, F32}},
    {"reachability", drive_reachability, {BLOBS, 420, 3, F64}, 5, FINDS_BLOBS},
    {"reachability, ties", drive_reachability, {LATTICE, 300, 20, F32}, 3},
    {"DIANA", drive_diana, {BLOBS, 200, 130, F32}, 0, FINDS_BLOBS},
    {"DIANA, ties", drive_diana, {LATTICE, 300, 6, F64, DENSE, CT_HAMMING}},
    {"DIANA, outliers", drive_diana, {UNIFORM, 100, 100, F64, SPARSE}},

    {"DBSCAN, grid", drive_dbscan, {UNIFORM, 34000, 1, F32}, 3},
    {"DBSCAN, grid in space", drive_dbscan, {BLOBS, 1100, 3, F64}, 5, FINDS_BLOBS},
    {"DBSCAN, grid on the sphere", drive_dbscan, {UNIFORM, 1100, 3, F64, SPHERE, WEIGHTED}, 6},
    {"DBSCAN, kd-tree of copies", drive_dbscan, {LATTICE, 1300, 1, F64}, 40},
    {"DBSCAN, grid by nodes", drive_dbscan, {UNIFORM, 1100, 2, F64, WEIGHTED}, 260},
    {"DBSCAN, kd-tree", drive_dbscan, {UNIFORM, 700, 5, F32, DENSE, CT_CHEBYSHEV}, 4},
    {"DBSCAN, kd-tree by pairs", drive_dbscan, {UNIFORM, 400, 9, F64, WEIGHTED}, 9},
    {"DBSCAN, components", drive_dbscan, {BLOBS, 600, 20, F32}, 4, FINDS_BLOBS},
    {"DBSCAN, components of vast rows", drive_dbscan, {VAST, 520, 2, F64}, 4},
    {"DBSCAN, pivots", drive_dbscan, {BLOBS, 520, 100, F32, BITS}, 4},
    {"DBSCAN, tiles", drive_dbscan, {UNIFORM, 300, 2, F64, CONDENSED}, 4},
    {"DBSCAN, sparse tiles", drive_dbscan, {UNIFORM, 300, 800, F32, SPARSE, CT_SPARSE_COSINE}, 4},
    {"DBSCAN, graph", drive_graph_dbscan, {UNIFORM, 800, 800, F32, SPARSE, WEIGHTED}, 4},

    {"Leiden, blobs", drive_leiden, {BLOBS, 3000, 2, F64}, 8, FINDS_BLOBS},
    {"Leiden, hub", drive_leiden, {BLOBS, 17000, 2, F64, WEIGHTED}, 3},
    {"Laplacian", drive_laplacian, {BLOBS, 3000, 2, F64, WEIGHTED}, 8},

    {"silhouette", drive_silhouette, {BLOBS, 600, 4, F32}},
    {"indices, condensed", drive_silhouette, {UNIFORM, 300, 2, F64, CONDENSED, WEIGHTED}, 0, SUMMARISED},
    {"indices, sparse", drive_silhouette, {BLOBS, 250, 60, F32, SPARSE}, 0, SUMMARISED},
    {"indices, means", drive_means, {BLOBS, 2000, 35, F32, WEIGHTED}},
};
/* clang-format on */

const ptrdiff_t N_SCENARIOS = COUNT(SCENARIOS);

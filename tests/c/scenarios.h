/* A scenario is an input and a driver, which calls the engine as the bindings do. */
#pragma once

#include "hooks.h"
#include "inputs.h"
#include "neighbors/index.h"

typedef struct run run;

/* The driver's options. */
enum {
    FINDS_BLOBS = 1 << 0, /* its labels must be the input's blobs */
    RANDOM_START = 1 << 1,
    GIVEN_START = 1 << 2,
    TRIMMED = 1 << 3,
    INCREMENTAL = 1 << 4,
    REFINED = 1 << 5,
    SUBSET = 1 << 6, /* of the rows */
    HEAP_ONLY = 1 << 7,
    PAM = 1 << 8,
    SUMMARISED = 1 << 9, /* all pairs, for the indices */
    WITH_GAPS = 1 << 10,
    GRID = 1 << 11, /* its index must be one */
};

typedef struct {
    const char *name;
    void (*drive)(run *run);
    recipe recipe;
    ptrdiff_t k; /* clusters, min_samples, a ct_linkage_method or a ct_covariance */
    unsigned options;
    ct_path path; /* that its search must take */
} scenario;

extern const scenario SCENARIOS[];
extern const ptrdiff_t N_SCENARIOS;

struct run {
    const scenario *scenario;
    const input *input;
    ct_pool *pool;
    ct_status status;
    uint64_t digest;
};

static inline bool wants(const run *r, unsigned option) { return r->scenario->options & option; }

/* Ends one call. If this gives false, the driver frees what it holds and returns. */
bool finish(run *run);

/* Adds part of the answer to the digest. */
void absorb(run *run, const void *values, ptrdiff_t count, size_t size);
#define ABSORB(run, values, count) absorb(run, values, count, sizeof *(values))
void absorb_labels(run *run, const ptrdiff_t *labels);

/* Over the input, on the scenario's path. Free the index even if this gives false. */
bool build_index(run *run, ct_index *index);

typedef struct {
    ct_status status;
    uint64_t digest;
    fault_report faults;
} outcome;

/* Checks that nothing leaks. */
outcome perform(const scenario *scenario, const input *input, ct_isa isa, int threads,
                fault_plan plan);

typedef void driver(run *run);
driver drive_sort, drive_kd_tree, drive_scans, drive_distances, drive_directions;
driver drive_natural_breaks, drive_size_limits;
driver drive_kmeans, drive_bisecting, drive_fuzzy, drive_prototypes, drive_medoids;
driver drive_matrix_linkage, drive_center_linkage, drive_single_linkage, drive_diana;
driver drive_receding_hub, drive_connected_linkage, drive_leaf_order, drive_reachability;
driver drive_neighbors, drive_few_queries, drive_compact_neighbors, drive_stored_neighbors;
driver drive_dbscan, drive_graph_dbscan;
driver drive_leiden, drive_laplacian;
driver drive_mixture;
driver drive_silhouette, drive_means, drive_splits;

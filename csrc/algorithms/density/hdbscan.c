#include "algorithms/density/hdbscan.h"

#include "base/arith.h"

static const double STILL_IN = -1; /* the lambda of a node that has not fallen out of its cluster */

typedef struct {
    const ct_link *links;
    const double *lambdas;
    ptrdiff_t n, min_size;
    ct_condensed_cluster *clusters;
    ptrdiff_t n_clusters;
    uint8_t *n_large; /* by link: the large parts left once it and its ties are cut; up to 2 */
    ptrdiff_t *link_clusters, *row_clusters;
    double *link_lambdas, *row_lambdas;
} condense_job;

static ptrdiff_t child_of(const ct_link *link, int side) {
    return (ptrdiff_t)(side ? link->right : link->left);
}

static bool is_tied(const condense_job *job, ptrdiff_t node, ptrdiff_t link) {
    return node >= job->n && job->lambdas[node - job->n] == job->lambdas[link];
}

static void count_large_parts(condense_job *job, ptrdiff_t link) {
    int count = 0;
    for (int side = 0; side < 2 && job->links[link].size >= (double)job->min_size; side++) {
        ptrdiff_t child = child_of(&job->links[link], side);
        count += is_tied(job, child, link)
                     ? job->n_large[child - job->n]
                     : ct_node_size(job->links, job->n, child) >= job->min_size;
    }
    job->n_large[link] = (uint8_t)ct_min(count, 2);
}

static void assign_node(condense_job *job, ptrdiff_t node, ptrdiff_t cluster, double fell_at) {
    if (node >= job->n) {
        job->link_clusters[node - job->n] = cluster;
        job->link_lambdas[node - job->n] = fell_at;
    } else if (job->row_clusters) {
        job->row_clusters[node] = cluster;
        job->row_lambdas[node] = fell_at;
    }
}

static void split_link(condense_job *job, ptrdiff_t link) {
    ptrdiff_t owner = job->link_clusters[link];
    double lambda = job->lambdas[link], fell_at = job->link_lambdas[link];
    if (fell_at == STILL_IN) { /* of tied links, only the first adds anything */
        ct_condensed_cluster *cluster = &job->clusters[owner];
        cluster->stability += job->links[link].size * (lambda - cluster->death);
        cluster->death = cluster->peak = lambda;
    }
    for (int side = 0; side < 2; side++) {
        ptrdiff_t child = child_of(&job->links[link], side);
        if (fell_at != STILL_IN) {
            assign_node(job, child, owner, fell_at);
            continue;
        }
        ptrdiff_t size = ct_node_size(job->links, job->n, child);
        if (size < job->min_size) {
            assign_node(job, child, owner, lambda);
        } else if (is_tied(job, child, link)) {
            job->n_large[child - job->n] = job->n_large[link];
            assign_node(job, child, owner, STILL_IN);
        } else if (job->n_large[link] < 2) {
            assign_node(job, child, owner, STILL_IN);
        } else {
            job->clusters[job->n_clusters] =
                (ct_condensed_cluster){(double)owner, (double)size, lambda, lambda, lambda, 0};
            assign_node(job, child, job->n_clusters++, STILL_IN);
        }
    }
}

ptrdiff_t ct_condense_tree(ct_pool *pool, const ct_link *links, const double *lambdas, ptrdiff_t n,
                           ptrdiff_t min_size, ct_condensed_cluster *clusters,
                           ptrdiff_t *row_clusters, double *row_lambdas) {
    ct_arena arena = {0};
    condense_job job = {
        .links = links,
        .lambdas = lambdas,
        .n = n,
        .min_size = min_size,
        .clusters = clusters,
        .n_clusters = 1,
        .n_large = CT_NEW(&arena, uint8_t, n),
        .link_clusters = CT_NEW(&arena, ptrdiff_t, n),
        .row_clusters = row_clusters,
        .link_lambdas = CT_NEW(&arena, double, n),
        .row_lambdas = row_lambdas,
    };
    clusters[0] = (ct_condensed_cluster){.parent = -1, .size = (double)n};
    if (ct_allocated(pool, &arena)) {
        assign_node(&job, 2 * n - 2, 0, n > 1 ? STILL_IN : 0);
        for (ptrdiff_t link = 0; link < n - 1 && ct_poll_rarely(pool, link); link++)
            count_large_parts(&job, link);
        for (ptrdiff_t link = n - 2; link >= 0 && ct_ok(pool) && ct_poll_rarely(pool, link); link--)
            if (row_clusters || links[link].size >= (double)min_size)
                split_link(&job, link);
        for (ptrdiff_t c = job.n_clusters - 1; c > 0; c--) {
            ct_condensed_cluster *parent = &clusters[(ptrdiff_t)clusters[c].parent];
            parent->peak = ct_greater(parent->peak, clusters[c].peak);
        }
    }
    ct_arena_free(&arena);
    return job.n_clusters;
}

void ct_select_clusters(ct_pool *pool, const ct_condensed_cluster *clusters, ptrdiff_t count,
                        ct_selection rule, ptrdiff_t *selected) {
    ct_arena arena = {0};
    double *subtree_stability =
        CT_ZEROS(&arena, double, count); /* the best total stability of descendants */
    bool *has_children = CT_ZEROS(&arena, bool, count), *is_chosen = CT_ZEROS(&arena, bool, count);
    bool *replaces_descendant = CT_ZEROS(&arena, bool, count); /* one was born above max_birth */
    for (ptrdiff_t c = ct_allocated(pool, &arena) ? count - 1 : -1; c >= 0; c--) {
        const ct_condensed_cluster *cluster = &clusters[c];
        ptrdiff_t parent = (ptrdiff_t)cluster->parent;
        bool wins = cluster->size <= rule.max_size && (c > 0 || rule.allows_root) &&
                    (rule.leaves ? !has_children[c] : cluster->stability >= subtree_stability[c]);
        is_chosen[c] = wins || replaces_descendant[c];
        if (c == 0)
            break;
        has_children[parent] = true;
        subtree_stability[parent] += wins ? cluster->stability : subtree_stability[c];
        if (is_chosen[c] && cluster->birth > rule.max_birth && (parent > 0 || rule.allows_root))
            replaces_descendant[parent] = true;
    }
    for (ptrdiff_t c = 0; c < count && ct_ok(pool); c++) {
        ptrdiff_t above = c > 0 ? selected[(ptrdiff_t)clusters[c].parent] : -1;
        selected[c] = above >= 0 ? above : is_chosen[c] ? c : -1;
    }
    ct_arena_free(&arena);
}

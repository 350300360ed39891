"""HDBSCAN, OPTICS, Lumbermark and DBCV from a full matrix of distances, slow and obvious."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp


def cores_of(D, min_samples):
    return np.sort(D)[:, min_samples - 1]


def mutual_reachability(D, cores):
    return np.maximum(D, np.maximum.outer(cores, cores))


def parts_of(linked):
    count, labels = connected_components(linked, directed=False)
    return [labels == j for j in range(count)]


def hdbscan(D, min_size, min_samples, leaves=False):
    """Labels, probabilities and outlier scores."""
    M, n = mutual_reachability(D, cores_of(D, min_samples)), len(D)
    edges = np.array(spanning_tree(M, D))
    exits, peaks = np.zeros(n), np.zeros(n)

    def descend(rows, birth):
        """The best total stability at or below this cluster, and its clusters with their deaths."""
        members, fallen, stability, large = rows, [], 0, [rows]
        while len(large) == 1:
            rows = large[0]
            level = M[tuple(edges[np.isin(edges, rows).all(axis=1)].T)].max()
            parts = [rows[part] for part in parts_of(M[np.ix_(rows, rows)] < level)]
            large = [part for part in parts if len(part) >= min_size]
            small = [row for part in parts if len(part) < min_size for row in part]
            exits[small], fallen = 1 / level, fallen + small
            stability += (len(small) if len(large) == 1 else len(rows)) * (1 / level - birth)
        below = [descend(part, 1 / level) for part in large]
        peaks[fallen] = exits[members].max()
        total = sum(best for best, _ in below)
        if birth and not (below if leaves else total > stability):
            return stability, [(members, 1 / level)]
        return total, [cluster for _, chosen in below for cluster in chosen]

    labels, probabilities = np.full(n, -1), np.zeros(n)
    for j, (rows, death) in enumerate(sorted(descend(np.arange(n), 0)[1], key=lambda c: c[0][0])):
        labels[rows], probabilities[rows] = j, np.minimum(exits[rows] / death, 1)
    return labels, probabilities, 1 - exits / peaks


def spanning_tree(M, D):
    """By rising weight, and of tied edges the shorter first."""
    a, b = np.triu_indices(len(M), 1)
    part, edges = np.arange(len(M)), []
    for i in np.lexsort((D[a, b], M[a, b])):
        if part[a[i]] != part[b[i]]:
            part[part == part[a[i]]] = part[b[i]]
            edges.append((a[i], b[i]))
    return edges


def assert_is_an_optics_order(result, D, min_samples, max_eps=np.inf):
    """Any way of breaking ties passes."""
    reach_from = np.maximum(D, cores_of(D, min_samples)[:, np.newaxis])
    reach_from[reach_from > max_eps] = np.inf
    best, is_left = np.full(len(D), np.inf), np.ones(len(D), bool)
    for row in result.order:
        assert result.reachability[row] == best[row] == best[is_left].min()
        if np.isfinite(best[row]):
            source = result.predecessors[row]
            assert not is_left[source]
            assert reach_from[source, row] == best[row]
        is_left[row], best = False, np.minimum(best, reach_from[row])
    assert not is_left.any()


def lumbermark(D, k):
    edges, n = spanning_tree(mutual_reachability(D, cores_of(D, 6)), D), len(D)
    linked = np.zeros((n, n), bool)
    linked[tuple(np.transpose(edges))] = True
    is_inner = np.bincount(np.ravel(edges)) > 1
    least = max(10, is_inner.sum() // k // 4)
    for edge in edges[::-1]:
        linked[edge] = False
        parts = parts_of(linked)
        linked[edge] = len(parts) > k or min(is_inner[part].sum() for part in parts) < least
    return connected_components(linked, directed=False)[1]


def dbcv(D, labels, d):
    cores, inner, sparseness = np.zeros(len(D)), {}, {}
    for j in range(labels.max() + 1):
        rows = np.flatnonzero(labels == j)
        within = D[np.ix_(rows, rows)]
        logs = np.where(within > 0, -d * np.log(within + (within == 0)), -np.inf)
        cores[rows] = np.exp((logsumexp(logs, axis=1) - np.log(len(rows) - 1)) / -d)
        M = mutual_reachability(within, cores[rows])
        edges = spanning_tree(M, within)
        is_inner = np.bincount(np.ravel(edges)) > 1
        inner[j] = rows[is_inner]
        sparseness[j] = max(M[a, b] for a, b in edges if is_inner[a] and is_inner[b])
    M, total = mutual_reachability(D, cores), 0
    for j, rows in inner.items():
        separation = min(M[np.ix_(rows, inner[i])].min() for i in inner if i != j)
        total += (labels == j).sum() * (separation - sparseness[j]) / max(separation, sparseness[j])
    return total / len(D)

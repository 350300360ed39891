"""The graph methods' definitions, on dense matrices, and some graphs to try them on."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def undirected(A):
    A = sparse.coo_array(A, dtype=float).toarray()
    np.fill_diagonal(A, 0)
    return (A + A.T) / 2


def neighbor_graph(X, k, sharpness):
    """Among the distinct rows, of which there are more than k; and each row's node."""
    _, firsts, nodes, counts = np.unique(
        X, return_index=True, return_inverse=True, return_counts=True, axis=0
    )
    order = firsts.argsort()
    X, counts, nodes = X[firsts[order]], counts[order], order.argsort()[nodes.ravel()]
    D, each = cdist(X, X), np.arange(len(X))[:, np.newaxis]
    near = D.argsort(axis=1, kind="stable")[:, 1 : k + 1]
    scales = D[each, near].mean(axis=1)
    W = np.zeros_like(D)
    W[each, near] = np.exp(-sharpness * D**2 / np.outer(scales, scales)).clip(0.01)[each, near]
    return undirected(W * counts[:, np.newaxis]), nodes


def modularity(W, labels, resolution=1):
    strengths = W.sum(axis=1)
    gains = W - resolution * np.outer(strengths, strengths) / W.sum()
    return gains[np.equal.outer(labels, labels)].sum() / W.sum()


def laplacian(W):
    """Normalised, with the strengths. An isolated node has a row of zeros."""
    strengths = np.where(W.any(axis=1), W.sum(axis=1), 1)
    return (np.diag(W.sum(axis=1)) - W) / np.sqrt(np.outer(strengths, strengths)), strengths


def planted(n, groups, degree, mixing, seed=0):
    """A directed, weighted graph in which node i is in group i % groups."""
    rng = np.random.default_rng(seed)
    tails = np.repeat(np.arange(n), degree)
    inside = rng.integers(n // groups, size=len(tails)) * groups + tails % groups
    heads = np.where(rng.random(len(tails)) < mixing, rng.integers(n, size=len(tails)), inside)
    return sparse.csr_array((rng.uniform(0.5, 2, len(tails)), (tails, heads)), shape=(n, n))


def cliques(count, size, *, ring=True):
    A = sparse.block_diag([np.ones((size, size))] * count, "lil")
    for first in range(0, count * size * ring, size):
        A[first, first - 1] = A[first - 1, first] = 1
    return A.tocsr()


def rings(radii, n, seed=0):
    rng = np.random.default_rng(seed)
    angles, truth = np.linspace(0, 2 * np.pi, n, endpoint=False), np.arange(len(radii)).repeat(n)
    X = np.vstack([r * np.column_stack([np.cos(angles), np.sin(angles)]) for r in radii])
    return X + rng.normal(0, 0.02, X.shape), truth

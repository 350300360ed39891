"""Slow, obvious versions of the hierarchical methods, and inputs that are hard on fast ones."""

import numpy as np
from scipy.spatial.distance import squareform
from support import prepare

import coterie as ct
from coterie import _native

LINKAGES = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
GEOMETRIC = ("ward", "centroid", "median")

# Functions of the three sizes. The geometric linkages apply them to squared distances.
COEFFICIENTS = {
    "single": lambda a, b, q: (0.5, 0.5, 0, -0.5),
    "complete": lambda a, b, q: (0.5, 0.5, 0, 0.5),
    "average": lambda a, b, q: (a / (a + b), b / (a + b), 0, 0),
    "weighted": lambda a, b, q: (0.5, 0.5, 0, 0),
    "ward": lambda a, b, q: ((a + q) / (a + b + q), (b + q) / (a + b + q), -q / (a + b + q), 0),
    "centroid": lambda a, b, q: (a / (a + b), b / (a + b), -a * b / (a + b) ** 2, 0),
    "median": lambda a, b, q: (0.5, 0.5, -0.25, 0),
}


def assert_each_merge_is_a_minimum(tree, condensed, linkage, rtol=1e-9, graph=None):
    """Replays the merges, so any way of breaking ties passes. `linkage` may be such a function.

    With a graph, only adjacent clusters count, for as long as there are any.
    """
    power = 2 if linkage in GEOMETRIC else 1
    coefficients = COEFFICIENTS.get(linkage, linkage)
    D = squareform(np.asarray(condensed, float)) ** power
    n, atol = len(D), 1e-13 * D.max()
    np.fill_diagonal(D, np.inf)
    place, sizes, live = list(range(n)), np.ones(n), np.ones(n, bool)
    adjacent = None if graph is None else graph + graph.T > 0
    assert ct.Tree(tree.linkage).n_leaves == n
    for left, right, height, _ in tree.linkage:
        a, b = sorted((place[int(left)], place[int(right)]))
        least = D.min()
        if adjacent is not None:
            if np.isfinite(least_adjacent := D[adjacent].min(initial=np.inf)):
                assert adjacent[a, b]
                least = least_adjacent
            adjacent[a] = adjacent[:, a] = adjacent[a] | adjacent[b]
        assert D[a, b] <= least + rtol * abs(least) + atol
        assert abs(height**power - D[a, b]) <= rtol * abs(D[a, b]) + atol
        live[[a, b]] = False
        alpha_a, alpha_b, beta, gamma = coefficients(sizes[a], sizes[b], sizes[live])
        to_a, to_b = D[a, live], D[b, live]
        merged = alpha_a * to_a + alpha_b * to_b + beta * D[a, b] + gamma * abs(to_a - to_b)
        D[a, live] = D[live, a] = merged
        D[b] = D[:, b] = np.inf
        live[a] = True
        sizes[a] += sizes[b]
        place.append(a)


def by_heap(X, linkage, metric="euclidean"):
    """The general engine alone."""
    data = prepare(X, metric=metric)
    links = np.empty((data.n - 1, 4))
    _native.link_matrix(data.pool, data.space, linkage, links, heap_only=True)
    return ct.Tree(links)


def assert_same_tree(tree, expected, rtol=1e-10):
    ours, expected = np.asarray(tree), np.asarray(expected)
    np.testing.assert_allclose(ours[:, 2], expected[:, 2], rtol=rtol)
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], expected[:, [0, 1, 3]])


def assert_as_in_r(tree, case, X):
    expected = ct.Tree(case["linkage"])
    np.testing.assert_allclose(np.sort(tree.heights), np.sort(expected.heights), rtol=1e-9)
    np.testing.assert_allclose(tree.cophenetic(), expected.cophenetic(), rtol=1e-9)
    correlation = tree.cophenetic_correlation(X)
    np.testing.assert_allclose(correlation, case["cophenetic_correlation"], rtol=1e-9)
    for k, labels in case["cuts"].items():
        assert tree.cut(k=int(k)).labels.tolist() == labels
    if cut := case["height_cut"]:
        assert tree.cut(height=cut["height"]).labels.tolist() == cut["labels"]
    if "coefficient" in case:
        np.testing.assert_allclose(tree.coefficient, case["coefficient"], rtol=1e-9)


def awkward_rows(kind, n, d, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((n, d))
    return {
        "noise": lambda: noise,
        "lattice": lambda: rng.integers(max(2, round(n ** (1 / d))), size=(n, d)).astype(float),
        "duplicates": lambda: noise[rng.integers(1 + n // 8, size=n)],
        "constant": lambda: np.ones((n, d)),
        "chain": lambda: np.outer(np.arange(n) ** 2, np.ones(d)) + noise / 100,
        "hub": lambda: (
            noise / np.linalg.norm(noise, axis=1)[:, None] * np.arange(n)[::-1, None] ** 0.01
        ),
        "outliers": lambda: noise * np.where(rng.random((n, 1)) < 0.02, 1e4, 1),
    }[kind]()


AWKWARD = ("noise", "lattice", "duplicates", "constant", "chain", "hub", "outliers")

"""The k-means family, slow and obvious, and sparse rows to try it on."""

import numpy as np
from scipy import sparse

METRICS = ["euclidean", "cosine", "manhattan"]


def unit(X):
    lengths = np.linalg.norm(X, axis=-1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def costs(X, centers, metric="euclidean"):
    X = np.asarray(X, float)
    if metric == "cosine":
        return 1 - unit(X) @ unit(centers).T
    power = 1 if metric == "manhattan" else 2
    return np.transpose([(np.abs(X - center) ** power).sum(axis=1) for center in centers])


def center(rows, metric="euclidean"):
    rows = np.asarray(rows, float)
    if metric == "manhattan":
        return np.median(rows, axis=0)
    return unit(unit(rows).mean(axis=0)) if metric == "cosine" else rows.mean(axis=0)


def assign(X, centers, metric, trim):
    table = costs(X, centers, metric)
    least = table.min(axis=1)
    cut = np.sort(least)[len(X) - 1 - int(trim * len(X) + 1e-9)]
    return np.where(least > cut, -1, table.argmin(axis=1)), least[least <= cut].sum()


def lloyd(X, centers, steps, metric="euclidean", trim=0):
    """Labels, centres and cost, for a start from which no cluster empties."""
    labels, cost = assign(X, centers, metric, trim)
    for _ in range(steps):
        centers = np.array([center(X[labels == j], metric) for j in range(len(centers))])
        before, (labels, cost) = labels, assign(X, centers, metric, trim)
        if np.array_equal(before, labels):
            break
    return labels, centers, cost


def macqueen(X, centers, metric):
    labels = costs(X, centers, metric).argmin(axis=1)
    centers = np.array([center(X[labels == j], metric) for j in range(len(centers))])
    moved = True
    while moved:
        moved = False
        for i in range(len(X)):
            old, labels[i] = labels[i], costs(X[i : i + 1], centers, metric).argmin()
            if old != labels[i]:
                moved = True
                centers[[old, labels[i]]] = [
                    center(X[labels == j], metric) for j in (old, labels[i])
                ]
    return labels, centers


def memberships(X, centers, m):
    squares = np.maximum(costs(X, centers), 1e-200)
    shares = (squares.min(axis=1, keepdims=True) / squares) ** (1 / (m - 1))
    return shares / shares.sum(axis=1, keepdims=True)


def fuzzy(X, centers, m, steps):
    for _ in range(steps):
        pulls = memberships(X, centers, m) ** m
        centers = pulls.T @ X / pulls.sum(axis=0)[:, np.newaxis]
    return centers, memberships(X, centers, m)


def assert_whole(result, X, k, metric="euclidean"):
    """k clusters, none empty, whose rows are at their nearest centres and cost what is reported."""
    assert result.n_clusters == k
    assert result.sizes.all()
    np.testing.assert_array_equal(result.predict(X), result.labels)
    X = X.toarray() if hasattr(X, "toarray") else X
    least = costs(X, result.centers, metric).min(axis=1)[result.labels >= 0]
    np.testing.assert_allclose(result.cost, least.sum(), rtol=1e-6, atol=1e-12)


def documents(n, d, topics, seed=0):
    rng = np.random.default_rng(seed)
    chances = rng.random((topics, d)) ** 8
    present = rng.random((n, d)) < chances[rng.integers(topics, size=n)]
    return sparse.csr_array(present * rng.normal(2, 1, (n, d)))

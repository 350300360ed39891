"""The k-means family, slow and obvious."""

import numpy as np


def unit(X):
    lengths = np.linalg.norm(X, axis=-1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def costs(X, centres, metric="euclidean"):
    X = np.asarray(X, float)
    if metric == "cosine":
        return 1 - unit(X) @ unit(centres).T
    power = 1 if metric == "manhattan" else 2
    return np.transpose([(np.abs(X - centre) ** power).sum(axis=1) for centre in centres])


def centre(rows, metric="euclidean"):
    rows = np.asarray(rows, float)
    if metric == "manhattan":
        return np.median(rows, axis=0)
    return unit(unit(rows).mean(axis=0)) if metric == "cosine" else rows.mean(axis=0)


def assign(X, centres, metric, trim):
    table = costs(X, centres, metric)
    least = table.min(axis=1)
    cut = np.sort(least)[len(X) - 1 - int(trim * len(X) + 1e-9)]
    return np.where(least > cut, -1, table.argmin(axis=1)), least[least <= cut].sum()


def lloyd(X, centres, steps, metric="euclidean", trim=0):
    """Labels, centres and cost, for a start from which no cluster empties."""
    labels, cost = assign(X, centres, metric, trim)
    for _ in range(steps):
        centres = np.array([centre(X[labels == j], metric) for j in range(len(centres))])
        before, (labels, cost) = labels, assign(X, centres, metric, trim)
        if np.array_equal(before, labels):
            break
    return labels, centres, cost


def macqueen(X, centres, metric):
    labels = costs(X, centres, metric).argmin(axis=1)
    centres = np.array([centre(X[labels == j], metric) for j in range(len(centres))])
    moved = True
    while moved:
        moved = False
        for i in range(len(X)):
            old, labels[i] = labels[i], costs(X[i : i + 1], centres, metric).argmin()
            if old != labels[i]:
                moved = True
                centres[[old, labels[i]]] = [
                    centre(X[labels == j], metric) for j in (old, labels[i])
                ]
    return labels, centres


def memberships(X, centres, m):
    squares = np.maximum(costs(X, centres), 1e-200)
    shares = (squares.min(axis=1, keepdims=True) / squares) ** (1 / (m - 1))
    return shares / shares.sum(axis=1, keepdims=True)


def fuzzy(X, centres, m, steps):
    for _ in range(steps):
        pulls = memberships(X, centres, m) ** m
        centres = pulls.T @ X / pulls.sum(axis=0)[:, np.newaxis]
    return centres, memberships(X, centres, m)


def assert_whole(result, X, k, metric="euclidean"):
    """k clusters, none empty, whose rows are at their nearest centres and cost what is reported."""
    assert result.n_clusters == k
    assert result.sizes.all()
    np.testing.assert_array_equal(result.predict(X), result.labels)
    X = X.toarray() if hasattr(X, "toarray") else X
    least = costs(X, result.centers, metric).min(axis=1)[result.labels >= 0]
    np.testing.assert_allclose(result.cost, least.sum(), rtol=1e-6, atol=1e-12)

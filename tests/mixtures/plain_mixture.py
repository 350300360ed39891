"""EM as the textbooks give it, one row and one component at a time."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp


class Model(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    shares: list  # k x levels, for each column of codes


def model_of(result):
    shares = [np.column_stack(list(levels.values())) for levels in result.shares.values()]
    return Model(result.weights, result.means, result.covariances, shares)


def log_joint(model, X, codes=None):
    """n x k. A code of -1 is missing."""
    found = np.tile(np.log(model.weights), (len(X), 1))
    for i, row in enumerate(X):
        seen = ~np.isnan(row)
        for j, (mean, covariance) in enumerate(zip(model.means, model.covariances, strict=True)):
            part, offset = covariance[np.ix_(seen, seen)], (row - mean)[seen]
            distance = offset @ np.linalg.solve(part, offset) if seen.any() else 0
            found[i, j] -= (distance + np.linalg.slogdet(2 * np.pi * part)[1]) / 2
    for c, shares in enumerate(model.shares):
        found += np.where(codes[:, [c]] >= 0, np.log(np.maximum(shares.T[codes[:, c]], 1e-15)), 0)
    return found


def _completed(X, mean, covariance):
    """Each row's conditional mean and covariance."""
    rows, spreads = X.copy(), np.zeros((len(X), *covariance.shape))
    for i in np.flatnonzero(np.isnan(X).any(axis=1)):
        gap = np.isnan(X[i])
        slopes = covariance[np.ix_(gap, ~gap)] @ np.linalg.inv(covariance[np.ix_(~gap, ~gap)])
        rows[i, gap] = mean[gap] + slopes @ (X[i] - mean)[~gap]
        left = covariance[np.ix_(gap, gap)] - slopes @ covariance[np.ix_(~gap, gap)]
        spreads[i][np.ix_(gap, gap)] = left
    return rows, spreads


def step(model, X, kind, codes=None, weights=None):
    joint = log_joint(model, X, codes)
    posteriors = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    posteriors *= 1 if weights is None else weights[:, np.newaxis]
    totals, means, covariances = posteriors.sum(axis=0), [], []
    for j, share in enumerate(posteriors.T):
        if kind in ("full", "tied"):
            rows, spreads = _completed(X, model.means[j], model.covariances[j])
            mean = share @ rows / totals[j]
            scatter = (share * (rows - mean).T) @ (rows - mean) + np.tensordot(share, spreads, 1)
            covariance = scatter / totals[j]
        else:  # columns are independent, so a gap simply does not count
            present = share @ ~np.isnan(X)
            mean = share @ np.nan_to_num(X) / present
            squares = share @ np.nan_to_num(X - mean) ** 2
            variances = squares / present if kind == "diag" else squares.sum() / present.sum()
            covariance = variances * np.eye(len(mean))
        means.append(mean)
        covariances.append(covariance)
    if kind == "tied":
        covariances = [np.average(covariances, 0, totals)] * len(totals)
    counts = [
        posteriors.T @ (codes[:, [c]] == np.arange(shares.shape[1]))
        for c, shares in enumerate(model.shares)
    ]
    shares = [table / table.sum(axis=1, keepdims=True) for table in counts]
    return Model(totals / totals.sum(), np.array(means), np.array(covariances), shares)

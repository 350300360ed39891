"""Labels from a spectral embedding, by turning it until each cluster lies along an axis."""

from __future__ import annotations

import numpy as np

from ..._core.checks import import_extra
from ..._core.types import Doubles, Indices

_MAX_ITERATIONS = 30


def cluster_qr(embedding: Doubles) -> Indices:
    """The axes go through the rows that a pivoted QR picks (Damle, Minden and Ying, 2019)."""
    qr = import_extra("scipy.linalg", "graph").qr
    pivots = qr(embedding.T, mode="r", pivoting=True)[1][: embedding.shape[1]]
    return np.abs(embedding @ _nearest_rotation(embedding[pivots].T)).argmax(axis=1)


def discretize(embedding: Doubles) -> Indices:
    """From `cluster_qr`, fit the axes and the labels to each other in turn (Yu and Shi, 2003)."""
    k = embedding.shape[1]
    directions = embedding / np.linalg.norm(embedding, axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    labels = cluster_qr(embedding)
    for _ in range(_MAX_ITERATIONS):
        sums = np.array([np.bincount(labels, column, k) for column in directions.T], float)
        last, labels = labels, (directions @ _nearest_rotation(sums)).argmax(axis=1)
        if np.array_equal(labels, last):
            break
    return labels


def _nearest_rotation(matrix: Doubles) -> Doubles:
    left, _, right = np.linalg.svd(matrix)
    return left @ right

"""How many groups the rows fall into, and whether those are of a plain shape."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from .._core.types import Doubles
from .._methods.graph.leiden import SHARPNESS, fit_leiden
from .._methods.graph.nodes import nodes_from_neighbors, usual_n_neighbors
from .._methods.kmeans import kmeans
from .._methods.neighbors import nearest
from .coordinates import as_data
from .links import Links
from .valleys import Group, are_separated, groups_of, has_clear_valley, has_valley

_FURTHER_KS = 3
_MIDPOINTS, _NEIGHBOR, _EMPTY = 256, 5, 1.5  # see `_hollowness`
_BENT = 0.22


class Peaks(NamedTuple):
    k: int
    are_bent: bool


def find_peaks(pool: _native.ThreadPool, points: Doubles, seed: int) -> Peaks:
    """Cut the rows into small pieces, and join those that no valley divides."""
    data, random = as_data(pool, points), np.random.default_rng(seed)
    lists = nearest(data, min(usual_n_neighbors(data.n), data.n - 1))
    pieces = fit_leiden(nodes_from_neighbors(data, *lists, SHARPNESS), 1.0, seed, 2).labels
    groups = _join(groups_of(points, pieces), Links.of(*lists).between(pieces), data.n)
    if points.shape[1] > 1 and any(_hollowness(pool, g.points, random) > _BENT for g in groups):
        return Peaks(len(groups), True)
    # Ragged pieces can hide a valley that the straight borders of k-means show.
    most = min(len(groups) + _FURTHER_KS, data.n // 10, len(np.unique(points[:, 0])))
    for k in range(most, len(groups), -1):
        labels = kmeans(data, k, effort="quick", n_init=3, seed=seed).labels
        if are_separated(groups_of(points, labels)):
            return Peaks(k, False)
    return Peaks(len(groups) if has_clear_valley(groups) else 1, False)


def _join(pieces: list[Group], links: Doubles, n: int) -> list[Group]:
    """The pairs that share the most of their links go first. Those without a link stay apart."""
    groups, is_open = dict(enumerate(pieces)), ~np.eye(len(pieces), dtype=bool)
    while True:
        totals = links.sum(axis=1) + 1e-300
        shares = is_open * links / np.minimum.outer(totals, totals)
        i, j = divmod(int(shares.argmax()), len(shares))
        if not shares[i, j]:
            return list(groups.values())
        if has_valley(groups[i], groups[j], n):
            is_open[i, j] = is_open[j, i] = False
            continue
        groups[i] = Group.of(np.vstack([groups[i].points, groups.pop(j).points]))
        links[i] += links[j]
        links[:, i] += links[:, j]
        links[j] = links[:, j] = 0
        is_open[i] = is_open[:, i] = np.arange(len(links)) != i


def _hollowness(pool: _native.ThreadPool, points: Doubles, random: np.random.Generator) -> float:
    """The share of pairs of rows whose midpoint is in emptier space than either row.

    It is near 0 for any convex cloud, however long or skewed, and high for an arc or a shell.
    """
    if len(points) < 4 * _NEIGHBOR:
        return 0
    a, b = points[random.integers(len(points), size=(2, _MIDPOINTS))]
    places = as_data(pool, np.vstack([a, b, (a + b) / 2]))
    radii = nearest(as_data(pool, points), _NEIGHBOR + 1, places)[1].reshape(3, _MIDPOINTS, -1)
    # A row is its own nearest, and a midpoint is not.
    return float(np.mean(radii[2, :, -2] > _EMPTY * radii[:2, :, -1].max(axis=0)))

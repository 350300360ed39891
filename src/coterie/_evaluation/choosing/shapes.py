"""Step 2 of `cluster`: whether points form convex groups, the arms of a star, or bent shapes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from ... import _native
from ..._core.types import Doubles
from ..._input import Data
from ..._methods.density.hdbscan import default_min_samples, hdbscan
from ..._methods.graph.leiden import SHARPNESS, fit_leiden
from ..._methods.graph.nodes import nodes_from_neighbors, usual_n_neighbors
from ..._methods.kmeans.kmeans import kmeans
from ..._methods.mixtures.mixture import mixture
from ..._methods.neighbors import nearest
from ..scores.compare import compare
from .neighbor_links import Links
from .valleys import (
    Group,
    are_mostly_separated,
    are_separated,
    groups_of,
    has_clear_valley,
    has_valley,
    valley_depth,
)

# A row is an outlier if its neighbours are so many times farther away than is usual around it.
_OUTLIER_RATIO = 10
_MAX_CROWDED_AXES = 4  # in more, clusters have room to avoid each other
_MAX_DENSITY_AXES = 12  # in more, a sample is too sparse for HDBSCAN or a full covariance
# The second try for many overlapping clusters: Leiden's resolution, the least depth of a valley in
# standard errors, and the fewest groups for which its answer is taken.
_FINE_RESOLUTION, _SHALLOW_DEPTH, _MIN_FINE_GROUPS = 3, 2.0, 8
_MAX_EXTRA_GROUPS = 3
# For `_is_bent`: the number of midpoints to try, the rank of the neighbour whose distance
# measures the density, and how many times farther it must be from a midpoint in empty space.
_MIDPOINTS, _DENSITY_RANK, _EMPTY_RATIO = 256, 5, 1.5
_NOISE_AXIS_RATIO = 25  # an axis with so many times less variance than the first is ignored
_MAX_EMPTY_SHARE = 0.22  # of the midpoints of a convex group
_MIN_ISLAND_ROWS = 30  # the tail of a skewed cloud has smaller ones by chance
# For `_survives_smoothing`: the factor on min_samples, and the adjusted Rand index to exceed.
_SMOOTHING_FACTOR, _MIN_AGREEMENT = 4, 0.55


class Shape(NamedTuple):
    kind: Literal["groups", "arms", "bent"]
    k: int  # for bent shapes, the number of parts that valleys divide


ONE_CLOUD = Shape("groups", 1)


def find_shape(pool: _native.ThreadPool, points: Doubles, seed: int) -> Shape:
    points = _without_outliers(pool, points)
    data, random = Data.of_points(pool, points), np.random.default_rng(seed)
    near = nearest(data, min(usual_n_neighbors(data.n), data.n - 1))
    nodes, links = nodes_from_neighbors(data, *near, SHARPNESS), Links.of(*near)
    n_axes = points.shape[1]

    def leiden_groups(resolution: float, are_apart: Callable[[Group, Group], bool]) -> list[Group]:
        pieces = fit_leiden(nodes, resolution, seed, 2).labels
        return _merge_pieces(groups_of(points, pieces), links.between(pieces), are_apart)

    groups = leiden_groups(1, lambda a, b: has_valley(a, b, data.n))
    if n_axes > 1 and any(_is_bent(pool, group, random) for group in groups):
        if _count_islands(data) > 1:
            return Shape("bent", len(groups))
        if len(groups) == 1 and (arms := _count_arms(pool, points)) > 2:
            return Shape("arms", arms)
        return Shape("bent", len(groups)) if _survives_smoothing(data) else ONE_CLOUD

    # Among many overlapping clusters, a few missed valleys can merge most of them into one.
    if n_axes <= _MAX_CROWDED_AXES:
        finer = leiden_groups(_FINE_RESOLUTION, lambda a, b: valley_depth(a, b) > _SHALLOW_DEPTH)
        if len(finer) >= max(_MIN_FINE_GROUPS, 1.5 * len(groups)) and are_mostly_separated(finer):
            return Shape("groups", len(finer))

    has_clusters = has_clear_valley(groups)
    if k := _count_by_centers(data, points, len(groups), has_clusters, seed):
        return Shape("groups", k)
    if has_clusters:
        return Shape("groups", len(groups))
    # No straight line shows a valley that winds, as between two spirals.
    if 1 < n_axes <= _MAX_DENSITY_AXES and _count_islands(data) > 1:
        return Shape("bent", 1)
    return ONE_CLOUD


def _without_outliers(pool: _native.ThreadPool, points: Doubles) -> Doubles:
    """One row that is far from all others would drag the centre of any group that it joined."""
    neighbors, distances = nearest(Data.of_points(pool, points), 3)
    radii = distances[:, -1]
    usual = np.maximum(np.quantile(radii, 0.9), radii[neighbors[:, -1]])  # a sparse cluster stays
    return points[(radii <= _OUTLIER_RATIO * usual) | (usual == 0)]


def _count_by_centers(
    data: Data, points: Doubles, n_found: int, has_clusters: bool, seed: int
) -> int | None:
    """The most separated clusters that k-means draws, if they are more than `n_found`.

    Its straight borders can show a valley that Leiden's ragged pieces hide. A mixture then tilts
    them to suit long clusters, but only if it is known that there are clusters: in plain noise it
    would find chance valleys.
    """
    if has_clusters and points.shape[1] > _MAX_DENSITY_AXES:
        return None
    max_k = min(n_found + _MAX_EXTRA_GROUPS, data.n // 10, len(np.unique(points[:, 0])))
    for k in range(max_k, n_found, -1):
        fit: Any = kmeans(data, k, effort="quick", n_init=3, seed=seed)
        if has_clusters:
            with contextlib.suppress(ValueError):  # it cannot keep k components
                options: Any = {"covariance": "tied", "max_iter": 20, "threads": data.pool.size}
                fit = mixture(points, k, init=fit.centers, **options)
        if are_separated(groups := groups_of(points, fit.labels)):
            return len(groups)
    return None


def _merge_pieces(
    pieces: list[Group], links: Doubles, are_apart: Callable[[Group, Group], bool]
) -> list[Group]:
    """Merge linked pieces unless they `are_apart`, those that share most of their links first."""
    groups, is_untested = dict(enumerate(pieces)), ~np.eye(len(pieces), dtype=bool)
    while True:
        totals = links.sum(axis=1) + 1e-300
        shares = np.where(is_untested, links, 0) / np.minimum.outer(totals, totals)
        i, j = divmod(int(shares.argmax()), len(shares))
        if not shares[i, j]:
            return list(groups.values())
        if are_apart(groups[i], groups[j]):
            is_untested[i, j] = is_untested[j, i] = False
            continue
        groups[i] = Group.of(np.vstack([groups[i].points, groups.pop(j).points]))
        links[i] += links[j]
        links[:, i] += links[:, j]
        links[j] = links[:, j] = 0
        is_untested[i] = is_untested[:, i] = np.arange(len(links)) != i


def _is_bent(pool: _native.ThreadPool, group: Group, random: np.random.Generator) -> bool:
    """Whether the midpoint of two of its rows often lies in emptier space than either row.

    That is rare in any convex cloud, however long or skewed, and common in an arc or a shell.
    """
    if len(group.points) < 4 * _DENSITY_RANK:
        return False
    # Slight noise in many axes would put every row as far from its neighbours as a midpoint.
    variances, axes = np.linalg.eigh(group.scatter)
    min_variance = min(variances[-1] / _NOISE_AXIS_RATIO, variances[-2])
    points = group.points @ axes[:, variances >= min_variance]

    a, b = points[random.integers(len(points), size=(2, _MIDPOINTS))]
    queries = Data.of_points(pool, np.vstack([a, b, (a + b) / 2]))
    distances = nearest(Data.of_points(pool, points), _DENSITY_RANK + 1, queries)[1]
    from_a, from_b, from_midpoint = np.split(distances, 3)
    # A row is its own nearest neighbour, so its rank is one higher than a midpoint's.
    is_empty = from_midpoint[:, -2] > _EMPTY_RATIO * np.maximum(from_a[:, -1], from_b[:, -1])
    return bool(is_empty.mean() > _MAX_EMPTY_SHARE)


def _count_islands(data: Data) -> int:
    """The number of sizeable clusters that HDBSCAN finds when a single cluster is allowed."""
    sizes = hdbscan(data, allow_single_cluster=True).sizes
    return int(np.count_nonzero(sizes >= max(_MIN_ISLAND_ROWS, data.n / 20)))


def _count_arms(pool: _native.ThreadPool, points: Doubles) -> int:
    """Clusters that cross or branch have no valley, but fall apart without the central rows."""
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    return _count_islands(Data.of_points(pool, points[radii >= np.median(radii)]))


def _survives_smoothing(data: Data) -> bool:
    """Whether HDBSCAN finds much the same clusters with a smoother estimate of the density.

    It cuts even a single ring where the rows are thin by chance, but those cuts then move.
    """
    usual = default_min_samples(data.n)
    fits = [hdbscan(data, min_samples=size) for size in (usual, _SMOOTHING_FACTOR * usual)]
    if min(fit.n_clusters for fit in fits) < 2:
        return False
    return compare(*(fit.without_noise().labels for fit in fits)).adjusted_rand > _MIN_AGREEMENT

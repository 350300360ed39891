"""What a cloud of rows is made of: so many plain groups, the arms of a star, or bent shapes."""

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
_CROWDED_AXES = 4  # in more, clusters have room to avoid each other
_FEW_AXES = 12  # in more, a sample shows neither the density nor the tilt of a border
# The second try for many overlapping clusters: Leiden's resolution, the least depth of a valley in
# standard errors, and the fewest groups for which its answer is taken.
_FINE_RESOLUTION, _SHALLOW_DEPTH, _MANY_GROUPS = 3, 2.0, 8
_FURTHER_KS = 3
# For `_hollowness`: the number of midpoints to try, the rank of the neighbour whose distance
# measures the density, and how many times farther it must be from a midpoint in empty space.
_MIDPOINTS, _DENSITY_RANK, _EMPTY_RATIO = 256, 5, 1.5
_NOISE_AXIS_RATIO = 25  # an axis with so many times less variance than the first is ignored
_BENT_HOLLOWNESS = 0.22
_SMALLEST_ISLAND = 30  # rows; the tail of a skewed cloud has smaller ones by chance
# For `_survives_smoothing`: the factor on min_samples, and the adjusted Rand index to exceed.
_SMOOTHING_FACTOR, _MIN_AGREEMENT = 4, 0.55


class Shape(NamedTuple):
    kind: Literal["groups", "arms", "bent"]
    k: int  # for bent shapes, the number of parts that valleys divide


ONE_CLOUD = Shape("groups", 1)


def find_shape(pool: _native.ThreadPool, points: Doubles, seed: int) -> Shape:
    points = _without_outliers(pool, points)
    data, random = Data.of_points(pool, points), np.random.default_rng(seed)
    lists = nearest(data, min(usual_n_neighbors(data.n), data.n - 1))
    nodes, links = nodes_from_neighbors(data, *lists, SHARPNESS), Links.of(*lists)

    def join_pieces(resolution: float, are_apart: Callable[[Group, Group], bool]) -> list[Group]:
        pieces = fit_leiden(nodes, resolution, seed, 2).labels
        return _join(groups_of(points, pieces), links.between(pieces), are_apart)

    groups = join_pieces(1, lambda a, b: has_valley(a, b, data.n))
    is_line = points.shape[1] == 1
    if not is_line and any(_hollowness(pool, group, random) > _BENT_HOLLOWNESS for group in groups):
        if _count_islands(data) > 1:
            return Shape("bent", len(groups))
        if len(groups) == 1 and (arms := _count_arms(pool, points)) > 2:
            return Shape("arms", arms)
        return Shape("bent", len(groups)) if _survives_smoothing(data) else ONE_CLOUD
    # Among many overlapping clusters, a few missed valleys start a union that swallows the rest.
    if points.shape[1] <= _CROWDED_AXES:
        finer = join_pieces(_FINE_RESOLUTION, lambda a, b: valley_depth(a, b) > _SHALLOW_DEPTH)
        if len(finer) >= max(_MANY_GROUPS, 1.5 * len(groups)) and are_mostly_separated(finer):
            return Shape("groups", len(finer))
    is_clear = has_clear_valley(groups)
    if k := _count_more(data, points, len(groups), is_clear, seed):
        return Shape("groups", k)
    if is_clear:
        return Shape("groups", len(groups))
    # A valley that winds, as between two spirals, is on no straight line.
    winds = 1 < points.shape[1] <= _FEW_AXES and _count_islands(data) > 1
    return Shape("bent", 1) if winds else ONE_CLOUD


def _without_outliers(pool: _native.ThreadPool, points: Doubles) -> Doubles:
    """One row that is far from all others would drag the centre of any group that it joined."""
    neighbors, distances = nearest(Data.of_points(pool, points), 3)
    radii = distances[:, -1]
    usual = np.maximum(np.quantile(radii, 0.9), radii[neighbors[:, -1]])  # a sparse cluster stays
    return points[(radii <= _OUTLIER_RATIO * usual) | (usual == 0)]


def _count_more(data: Data, points: Doubles, found: int, is_clear: bool, seed: int) -> int:
    """Ragged pieces can hide a valley that straight borders show. 0 if they show no more.

    A mixture tilts the borders to suit long clusters. It would also seek out the chance gaps of
    plain noise, so it is used only if it `is_clear` that there are clusters.
    """
    if is_clear and points.shape[1] > _FEW_AXES:
        return 0
    most = min(found + _FURTHER_KS, data.n // 10, len(np.unique(points[:, 0])))
    for k in range(most, found, -1):
        fit: Any = kmeans(data, k, effort="quick", n_init=3, seed=seed)
        if is_clear:
            with contextlib.suppress(ValueError):  # it cannot keep k components
                options: Any = {"covariance": "tied", "max_iter": 20, "threads": data.pool.size}
                fit = mixture(points, k, init=fit.centers, **options)
        if are_separated(groups := groups_of(points, fit.labels)):
            return len(groups)
    return 0


def _join(
    pieces: list[Group], links: Doubles, are_apart: Callable[[Group, Group], bool]
) -> list[Group]:
    """The pairs that share the most of their links go first. Those without a link stay apart."""
    groups, is_open = dict(enumerate(pieces)), ~np.eye(len(pieces), dtype=bool)
    while True:
        totals = links.sum(axis=1) + 1e-300
        shares = is_open * links / np.minimum.outer(totals, totals)
        i, j = divmod(int(shares.argmax()), len(shares))
        if not shares[i, j]:
            return list(groups.values())
        if are_apart(groups[i], groups[j]):
            is_open[i, j] = is_open[j, i] = False
            continue
        groups[i] = Group.of(np.vstack([groups[i].points, groups.pop(j).points]))
        links[i] += links[j]
        links[:, i] += links[:, j]
        links[j] = links[:, j] = 0
        is_open[i] = is_open[:, i] = np.arange(len(links)) != i


def _hollowness(pool: _native.ThreadPool, group: Group, random: np.random.Generator) -> float:
    """The share of pairs of rows whose midpoint is in emptier space than either row.

    It is near 0 for any convex cloud, however long or skewed, and high for an arc or a shell.
    """
    if len(group.points) < 4 * _DENSITY_RANK:
        return 0
    # Slight noise in many axes would put every row as far from its neighbours as a midpoint.
    variances, axes = np.linalg.eigh(group.scatter)
    points = (
        group.points @ axes[:, variances >= min(variances[-1] / _NOISE_AXIS_RATIO, variances[-2])]
    )
    a, b = points[random.integers(len(points), size=(2, _MIDPOINTS))]
    places = Data.of_points(pool, np.vstack([a, b, (a + b) / 2]))
    radii = nearest(Data.of_points(pool, points), _DENSITY_RANK + 1, places)[1].reshape(
        3, _MIDPOINTS, -1
    )
    # A row is its own nearest, and a midpoint is not.
    return float(np.mean(radii[2, :, -2] > _EMPTY_RATIO * radii[:2, :, -1].max(axis=0)))


def _count_islands(data: Data) -> int:
    """The sizeable clusters of HDBSCAN, when it is free to say that there is only one."""
    sizes = hdbscan(data, allow_single_cluster=True).sizes
    return int(np.count_nonzero(sizes >= max(_SMALLEST_ISLAND, data.n / 20)))


def _count_arms(pool: _native.ThreadPool, points: Doubles) -> int:
    """Clusters that cross or branch have no valley, but fall apart without the central rows."""
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    return _count_islands(Data.of_points(pool, points[radii >= np.median(radii)]))


def _survives_smoothing(data: Data) -> bool:
    """HDBSCAN cuts even one ring at chance gaps, but at others once the density is smoothed."""
    usual = default_min_samples(data.n)
    fits = [hdbscan(data, min_samples=size) for size in (usual, _SMOOTHING_FACTOR * usual)]
    if min(fit.n_clusters for fit in fits) < 2:
        return False
    return compare(*(fit.without_noise().labels for fit in fits)).adjusted_rand > _MIN_AGREEMENT

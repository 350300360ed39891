"""The silhouette."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._core.checks import whole_number
from ..._core.display import count
from ..._core.result import Result
from ..._core.seeds import integer_seed
from ..._core.types import Axes, Doubles, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Metric, Options
from ..._plot.scores import draw_silhouette
from .partition import Partition, read_partition
from .silhouette_terms import SilhouetteTerms, clustered_rows, silhouette_terms


class Silhouette(Result):
    """How well each row sits in its cluster. ``float(result)`` gives the mean.

    Attributes
    ----------
    widths : ndarray
        Each input row's width, from -1 to 1. NaN for noise, dropped rows and rows not sampled.
    neighbors : ndarray
        The label of each row's nearest other cluster. Where the width is NaN it is -1, or None
        for labels that are not signed numbers.
    mean : float
        Over the rows, by weight.
    clusters, sizes, cluster_means : ndarray
        The distinct labels, sorted; each one's number of rows; and its mean width.
    labels : ndarray of int
        Each row's position in `clusters`, or -1.
    """

    widths: Annotated[Doubles, "n"]
    neighbors: Annotated[NDArray[Any], "n"]
    mean: float
    clusters: Annotated[NDArray[Any], "k"]
    sizes: Annotated[Indices, "k"]
    cluster_means: Annotated[Doubles, "k"]
    labels: Annotated[Indices, "n"]

    def __float__(self) -> float:
        return self.mean

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the widths, cluster by cluster and widest first. Returns the axes."""
        return draw_silhouette(ax, self.widths, self.labels, self.clusters, self.mean)

    def _extent(self) -> list[str]:
        scored = np.count_nonzero(~np.isnan(self.widths))
        counts = [count(len(self.widths), "row"), count(len(self.sizes), "cluster")]
        return [*counts, f"{scored:,} scored"] if scored < len(self.widths) else counts

    def _cluster_columns(self) -> dict[str, Any]:
        return {"cluster": self.clusters, "size": self.sizes, "mean": self.cluster_means}


def silhouette(
    X: Any,
    labels: Any,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    sample_size: int | None = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Silhouette:
    """Score how much nearer each row is to its own cluster than to the next.

    Parameters
    ----------
    X : array or data frame
        n rows of d columns, or their distances.
    labels : array or clustering
        One label of any hashable type a row, with at least two clusters. Rows whose label is -1
        or missing are left out, and may have missing values. A clustering also lends the columns,
        the metric and the scale of its fit, unless the call gives others. If that fit was of a
        frame, rows in another order are matched by their values or else by a pandas index.
    sample_size : int, optional
        Score only so many random rows, each exactly, against all the rows.
    sample_weight
        Rows of weight 0 are left out.

    Returns
    -------
    Silhouette

    Notes
    -----
    A row's width is (b - a) / max(a, b), where a is its mean distance to the rest of its cluster
    and b its least mean distance to another cluster (Rousseeuw, 1987). It is 0 for a singleton,
    and where a = b = 0. Memory is linear. Time is O(n²d), and O(nkd) for squared Euclidean, cosine
    and correlation distances.

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.silhouette([[0], [1], [10], [11]], [0, 0, 1, 1])
    >>> result.widths.round(3)
    array([0.905, 0.895, 0.895, 0.905])
    """
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    partition = read_partition(X, labels, options)
    rows, (terms,) = silhouette_terms([partition], sample_rows([partition], sample_size, seed))
    widths, neighbors, positions, sums, masses = score_rows(partition, rows, terms)
    return Silhouette(
        widths=widths,
        neighbors=neighbors,
        labels=positions,
        clusters=partition.clusters,
        sizes=partition.sizes,
        **mean_widths(sums, masses),
    )


def sample_rows(partitions: list[Partition], size: int | None, seed: Seed) -> Indices | None:
    """So many random rows of those that are in a cluster. None stands for all of them."""
    if size is None:
        return None
    rows = clustered_rows(partitions)
    if whole_number("sample_size", size, 1) >= len(rows):
        return None
    return np.sort(np.random.default_rng(integer_seed(seed)).choice(rows, size, replace=False))


class Scores(NamedTuple):
    """A value for each input row, and then for each cluster."""

    widths: Doubles
    neighbors: NDArray[Any]
    labels: Indices
    sums: Doubles  # of the widths, by weight
    masses: Doubles  # of the rows that were scored


def score_rows(partition: Partition, rows: Indices, terms: SilhouetteTerms) -> Scores:
    data, clusters, scored = partition.data, partition.clusters, terms.widths(partition, rows)
    widths, neighbors = np.full(data.n, np.nan), np.full(data.n, -1)
    widths[rows], neighbors[rows] = scored, terms.neighbors
    if clusters.dtype.kind in "if":  # the last label is for rows without a neighbour
        user_labels = np.concatenate([clusters, [-1]])
    else:
        user_labels = np.concatenate([clusters.astype(object), np.array([None])])
    return Scores(
        data.expand(widths, np.nan),
        user_labels[data.expand(neighbors, -1)],
        data.expand(partition.labels, -1),
        partition.totals(scored, rows),
        partition.totals(np.ones(len(rows)), rows),
    )


def mean_widths(sums: Doubles, masses: Doubles) -> dict[str, Any]:
    """Two fields of a `Silhouette`."""
    return {
        "mean": float(sums.sum() / masses.sum()),
        "cluster_means": sums / np.where(masses > 0, masses, np.nan),
    }

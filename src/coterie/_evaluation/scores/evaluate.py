"""Cohesion, separation and the indices built on them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ..._core.arrays import cluster_totals, row_blocks
from ..._core.cached import cached_property
from ..._core.checks import one_of
from ..._core.display import count
from ..._core.docs import parameters_as_in
from ..._core.machine import require_memory
from ..._core.result import Result
from ..._core.threads import make_pool
from ..._core.types import Axes, Doubles, Indices, Missing, ProgressOption, Scale
from ..._input import Data, Metric, Options, Rows, Schema
from ..._input.labels import Coded
from ..._input.row_order import RowKeys, in_fit_order
from ..._metrics import PrototypeDistance
from ..._plot.scores import draw_similarities
from ..._storage import require, within
from .as_fitted import prepare_like
from .centers import center_fields
from .pairs import pair_fields, ratio
from .partition import Partition, read_partition
from .silhouette import silhouette
from .silhouette_terms import cluster_sums

_MAX_BINS, _ROWS_PER_BIN = 500, 8
MEASURES = ("graph_cohesion", "graph_separation", "prototype_cohesion", "prototype_separation")
CRITERIA = {
    "I1": ("graph_cohesion", "1/size"),
    "I2": ("prototype_cohesion", 1),
    "E1": ("prototype_separation", "size"),
    "G1": ("graph_separation", "1/cohesion"),
}


class Evaluation(Result):
    """Measures of a clustering, in distances of its metric. One that was not computed is None.

    Attributes
    ----------
    clusters, sizes : ndarray
        The distinct labels, sorted, and each one's number of rows or sum of weights. Other arrays
        follow this order.
    labels : ndarray of int
        Each input row's position in `clusters`, or -1.
    graph_separation : ndarray of shape (k, k)
        The sum of the distances across two clusters. Its diagonal is `graph_cohesion`.
    min_separation : ndarray of shape (k, k)
        The least distance across two clusters.
    diameters : ndarray
        The greatest distance within each cluster.
    prototype_cohesion : ndarray
        The sum of the distances from each cluster's rows to its centre.
    overall_separation : ndarray
        The distance from each centre to the centre of all the rows.
    medoids : ndarray of int
        The rows that serve as centres, where the metric has none.
    cluster_sse, sse, ssb, tss
        Sums of squares: within each cluster, within all, between them, and in total. For a metric
        that is not Euclidean, a group's is the sum of its pairs' squared distances over its size.
    silhouette : float
        The mean width.
    matrix_correlation : float
        Pearson's, over distinct pairs, of distance against being in different clusters.
    dunn : float
        The least separation over the greatest diameter.
    """

    clusters: Annotated[NDArray[Any], "k"]
    sizes: Annotated[Indices | Doubles, "k"]
    labels: Annotated[Indices, "n"]
    schema: Schema
    graph_separation: Annotated[Doubles | None, "k k"] = None
    min_separation: Annotated[Doubles | None, "k k"] = None
    diameters: Annotated[Doubles | None, "k"] = None
    prototype_cohesion: Annotated[Doubles | None, "k"] = None
    overall_separation: Annotated[Doubles | None, "k"] = None
    medoids: Annotated[Indices | None, "k"] = None
    cluster_sse: Annotated[Doubles | None, "k"] = None
    ssb: float | None = None
    silhouette: float | None = None
    matrix_correlation: float | None = None
    dunn: float | None = None
    # The k x k separation of centres is built on access, as there may be very many of them.
    _centers: Annotated[Rows | None, "k *"] = None
    _medoid_separation: Annotated[Doubles | None, "k k"] = None
    _row_keys: RowKeys | None = None

    @property
    def sse(self) -> float | None:
        return None if self.cluster_sse is None else float(self.cluster_sse.sum())

    @property
    def tss(self) -> float | None:
        return None if self.sse is None or self.ssb is None else self.sse + self.ssb

    @property
    def graph_cohesion(self) -> Doubles | None:
        """The sum of the distances over each cluster's ordered pairs."""
        return None if self.graph_separation is None else self.graph_separation.diagonal()

    @property
    def mean_graph_separation(self) -> Doubles | None:
        """The k x k mean distances across two clusters. The diagonal is `mean_graph_cohesion`."""
        if self.graph_separation is None:
            return None
        pairs = np.outer(self.sizes, self.sizes.astype(float))
        np.fill_diagonal(pairs, self._pairs_within)
        return self.graph_separation / pairs

    @property
    def mean_graph_cohesion(self) -> Doubles | None:
        """The mean distance between two different rows of each cluster; 0 for a singleton."""
        return None if self.graph_cohesion is None else self.graph_cohesion / self._pairs_within

    @property
    def _counts(self) -> Doubles:
        """Each cluster's number of rows. Weights count as copies, unless their mean is below 1."""
        return np.maximum(self.sizes.astype(float), cluster_totals(self.labels, len(self.sizes)))

    @property
    def _pairs_within(self) -> Doubles:
        """The weight of each cluster's ordered pairs. Infinite for none, to make its mean 0."""
        counts = self._counts
        return np.where(counts > 1, (self.sizes / counts) * self.sizes * (counts - 1), np.inf)

    @property
    def prototype_separation(self) -> Doubles | None:
        """The k x k distances between the centres."""
        k = len(self.sizes)
        require_memory(8 * k * k, f"The distances of {k:,} centres", "Use overall_separation.")
        return self._center_distances(slice(None))

    @property
    def calinski_harabasz(self) -> float | None:
        """SSB / (k - 1) over SSE / (n - k): higher is better. NaN if all are singletons."""
        if self.sse is None or self.ssb is None:
            return None
        n, k = float(self._counts.sum()), len(self.sizes)
        return ratio(self.ssb / (k - 1), self.sse / (n - k)) if n > k else math.nan

    @cached_property
    def davies_bouldin(self) -> float | None:
        """The mean of each cluster's worst ratio of two spreads to their centres' distance.

        Lower is better. It is infinite if two centres coincide. Time is O(k²d).
        """
        if self.prototype_cohesion is None:
            return None
        spreads, k, total = self.prototype_cohesion / self.sizes, len(self.sizes), 0.0
        for block in row_blocks(k, k):
            distances: Any = self._center_distances(block)
            ratios = np.full(distances.shape, np.inf)
            np.divide(spreads[block, np.newaxis] + spreads, distances, ratios, where=distances > 0)
            np.fill_diagonal(ratios[:, block], 0)
            total += ratios.max(axis=1).sum()
        return float(total / k)

    def _center_distances(self, block: slice) -> Doubles | None:
        if self._centers is None:
            return None if self._medoid_separation is None else self._medoid_separation[block]
        centers = Data.of(self.schema, make_pool(None, None), self._centers)
        every = np.arange(centers.n)
        return centers.distances(every[block], centers, every)

    def validity(self, measure: str, weights: Any = None, *, similarity: bool = False) -> float:
        """The weighted sum of a measure over the clusters.

        Parameters
        ----------
        measure : str
            ``"graph_cohesion"``, ``"prototype_cohesion"``, ``"sse"``, ``"graph_separation"`` (from
            all other clusters) or ``"prototype_separation"`` (from the overall centre). For cosine
            also Zhao and Karypis's ``"I1"``, ``"I2"``, ``"E1"`` and ``"G1"``, which are in
            similarities and have weights of their own.
        weights : 1, "size", "1/size", "1/cohesion" or one number a cluster
            1 by default. ``"1/cohesion"`` divides by the graph-based cohesion.
        similarity : bool
            Sum 1 - distance, for cosine and correlation. A row's pair with itself counts.
        """
        if one_of("measure", measure, (*MEASURES, "sse", *CRITERIA)) in CRITERIA:
            if weights is not None:
                raise ValueError(f"{measure} has weights of its own; leave weights out")
            return self.validity(*CRITERIA[measure], similarity=True)
        if similarity and (not self.schema.metric.is_angular or measure == "sse"):
            raise ValueError(
                f'similarities, and I1, I2, E1 and G1, need metric="cosine" and a cohesion or a '
                f"separation; this is {measure} under {self.schema.metric.name}"
            )
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self._by_cluster(measure, similarity) @ self._weights(weights, similarity))

    def _by_cluster(self, measure: str, similarity: bool) -> Doubles:
        sizes, across = self.sizes.astype(float), self.graph_separation
        if measure == "graph_separation" and across is not None:
            across = across.sum(axis=1, where=~np.eye(len(sizes), dtype=bool))
        distances, n_terms = {
            "graph_cohesion": (self.graph_cohesion, sizes * sizes),
            "graph_separation": (across, sizes * (sizes.sum() - sizes)),
            "prototype_cohesion": (self.prototype_cohesion, sizes),
            "prototype_separation": (self.overall_separation, np.ones_like(sizes)),
            "sse": (self.cluster_sse, sizes),
        }[measure]
        if distances is None:
            raise ValueError(
                f"{measure} needs the pass over the pairs; evaluate with pairwise=True"
            )
        return n_terms - distances if similarity else distances

    def _weights(self, weights: Any, similarity: bool) -> NDArray[Any]:
        if isinstance(weights, str):
            one_of("weights", weights, ("1", "size", "1/size", "1/cohesion"))
            if weights == "1/cohesion":
                return 1 / self._by_cluster("graph_cohesion", similarity)
            return self.sizes ** {"1": 0.0, "size": 1.0, "1/size": -1.0}[weights]
        given = np.asarray(1 if weights is None else weights, float)
        if given.shape not in ((), self.sizes.shape) or not np.isfinite(given).all():
            raise ValueError(
                f"weights must be a finite number for each of {len(self.sizes)} clusters, "
                f"not {weights!r:.60}"
            )
        return np.broadcast_to(given, self.sizes.shape)

    def plot_matrix(self, X: Any, *, ax: Axes | None = None) -> Axes:
        """Draw the similarities of the rows of X, sorted by cluster. Returns the axes.

        A large matrix is binned: a pixel is then the mean over up to 8 x 8 rows of its bins.
        """
        data = prepare_like(self.schema, in_fit_order(self, X), Options(), lenient=True)
        partition = Partition.of(data, Coded(self.labels, self.clusters))
        means = _binned_distances(partition)
        if data.metric.is_angular:
            title = f"{data.metric.name} similarity"
        else:
            title, means = "similarity: 1 - distance / greatest shown", means / (means.max() or 1)
        return draw_similarities(ax, 1 - means, partition.clusters, partition.sizes, title)

    def _extent(self) -> list[str]:
        return [
            count(int(np.count_nonzero(self.labels >= 0)), "row"),
            count(len(self.sizes), "cluster"),
            self.schema.metric.name,
        ]

    def _facts(self) -> dict[str, object]:
        names = ["sse", "ssb", "tss", "silhouette", "matrix_correlation", "dunn"]
        names.append("calinski_harabasz")
        if len(self.sizes) <= 2000:  # with more clusters it is too slow for a repr
            names.append("davies_bouldin")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _cluster_columns(self) -> dict[str, Any]:
        cohesion = self.prototype_cohesion
        columns = {
            "cluster": self.clusters,
            "size": self.sizes,
            "sse": self.cluster_sse,
            "to centre": None if cohesion is None else cohesion / self.sizes,
            "to each other": self.mean_graph_cohesion,
            "diameter": self.diameters,
            "from overall": self.overall_separation,
        }
        return {name: values for name, values in columns.items() if values is not None}

    def _check(self) -> None:
        k = len(self.sizes)
        require(within(self.labels, -1, k), f"a label is outside -1 to {k - 1}")
        counts = cluster_totals(self.labels, k)
        is_weighted = self.sizes.dtype == float
        agree = counts * self.sizes > 0 if is_weighted else counts == self.sizes
        require(agree.all(), "wrong sizes")
        centers = self._centers
        require(centers is None or len(centers) == k, "wrong centres")
        require(not isinstance(centers, np.ndarray) or centers.dtype.kind in "fbO", "wrong centres")


def _binned_distances(partition: Partition) -> Doubles:
    """The mean distances between bins of the rows, which are sorted by cluster."""
    data, n = partition.data, len(partition.order)
    n_bins = min(n, _MAX_BINS)
    n_shown = min(n, n_bins * _ROWS_PER_BIN)
    rows = partition.order[np.arange(n_shown) * n // n_shown]
    bins = np.arange(n_shown) * n_bins // n_shown
    sums = cluster_sums(data, rows, data, rows, bins[:, np.newaxis], n_bins)
    counts = np.bincount(bins)
    return np.add.reduceat(sums, np.cumsum(counts) - counts, axis=1) / np.outer(counts, counts)


@parameters_as_in(silhouette)
def evaluate(
    X: Any,
    labels: Any,
    *,
    metric: Metric = None,
    pairwise: bool = True,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Evaluation:
    """Measure the cohesion and the separation of a clustering, and the indices built on them.

    Parameters
    ----------
    pairwise : bool
        False skips the pass over the pairs, and leaves None what needs it. That includes medoids,
        and the sums of squares of a metric that is not Euclidean.
    sample_weight
        Rows of weight 0 are left out.

    Returns
    -------
    Evaluation

    Notes
    -----
    The measures are those of Tan, Steinbach and Kumar, *Introduction to Data Mining*, chapter 8.
    A centre is that of `kmeans`: the mean, the mean direction for cosine, the median for Manhattan.
    For any other metric it is the medoid. Time is O(n²d) and memory O(nd + k²); without the pairs
    both are O(nd).

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.evaluate([[0], [2], [10], [12]], [0, 0, 1, 1])
    >>> result.sse, result.ssb, result.dunn, result.davies_bouldin
    (4.0, 100.0, 4.0, 0.2)
    """
    one_of("pairwise", pairwise, (True, False))
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    partition = read_partition(X, labels, options)
    if isinstance(partition.data.metric, PrototypeDistance):
        partition = replace(partition, data=partition.data.metric.simplified(partition.data))
    data, fields = partition.data, center_fields(partition)
    if pairwise:  # where both give the sums of squares, those from the means are more accurate
        fields = pair_fields(partition) | fields
    return Evaluation(
        clusters=partition.clusters,
        sizes=partition.sizes if data.weights is None else partition.masses,
        labels=data.expand(partition.labels, -1),
        schema=data.schema,
        _row_keys=data.row_keys,
        **fields,
    )

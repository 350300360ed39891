"""The silhouette over blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.checks import one_of, seed_bits, whole_number
from .._core.display import count
from .._core.docs import parameters_as_in
from .._core.threads import ProgressOption
from .._core.types import Doubles, Indices, Missing, Scale, Seed
from .._evaluation.means import DenseMeans, Moments, Vectors, has_closed_form
from .._evaluation.nearness import Nearness
from .._evaluation.partition import (
    Partition,
    check_masses,
    options_like,
    refuse_lost_rows,
    refuse_measurements,
    require_clusters,
)
from .._evaluation.silhouette import (
    Scores,
    Silhouette,
    mean_widths,
    score_rows,
    silhouette as local_silhouette,
)
from .._input import Data, Metric, Rows
from .._input.blocks import blocks, cluster_sums
from .._input.labels import Coded, cluster_totals, encode, sort_by_cluster, without_noise
from .._input.sparse import stack
from .._methods.clustering import Clustering
from .._methods.columns import fitted_columns
from ._dataset import Block, Dataset, read
from ._partitions import aligned, as_lazy_array, no_rows, partitions, rows_from
from ._results import Lazy
from ._tasks import Task, add_each, compute, constant, fold, gather, lazy_array, persist, task


class LazySilhouette(Lazy, Silhouette):
    """A `Silhouette` whose widths, neighbors and labels are Dask arrays."""

    _n_scored: int

    def plot(self, **options: Any) -> Any:
        return self.compute().plot(**options)

    def _extent(self) -> list[str]:
        n = len(self.widths)
        part = [f"{self._n_scored:,} scored"] if self._n_scored < n else []
        return [count(n, "row"), count(len(self.sizes), "cluster"), *part]


@parameters_as_in(local_silhouette)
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
) -> LazySilhouette:
    """Score a clustering of a Dask array or data frame.

    Parameters
    ----------
    X : Dask array or data frame
        The rows, in blocks.
    labels : Dask array or series, array, or clustering
        A label for each row, in any chunks; -1 or a missing label is in no cluster. A clustering
        also lends the columns, the metric and the scale of its fit.
    metric
        Precomputed distances are not taken here.
    threads : int, optional
        The threads of each task; by default 1.

    Returns
    -------
    Silhouette
        With lazy widths, which are those of `coterie.silhouette`.

    Notes
    -----
    Rousseeuw (1987). Squared Euclidean, cosine and correlation distances have closed forms, in
    O(nkd) time. Others take O(n²d) and a task for each pair of blocks, or with a sample of s rows
    O(nsd) and a task a block.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.array as da
    >>> X = da.from_array([[0], [1], [10], [11]], chunks=3)
    >>> ct.dask.silhouette(X, [0, 0, 1, 1]).widths.compute().round(3)
    array([0.905, 0.895, 0.895, 0.905])
    """
    one_of("missing", missing, ("raise", "drop"))
    size = None if sample_size is None else whole_number("sample_size", sample_size, 1)
    bits, schema = seed_bits(seed), labels.schema if isinstance(labels, Clustering) else None
    partitions(X)  # refuses anything else
    template = no_rows(X)
    # A row in no cluster may lack values: that is how a fit marks the rows that it drops.
    if isinstance(labels, Clustering):
        labels, lenient = labels.labels, labels.sizes.sum() < len(labels.labels)
    else:
        labels = as_lazy_array(labels, "labels")
        lenient = any(gather(task(_has_noise, part) for part in partitions(labels)[0]))
    options = options_like(schema, template, metric, scale, lenient)[1]
    if schema is not None and fitted_columns(schema, template) is not None:
        options["columns"] = partial(fitted_columns, schema)
    else:
        options["names"] = names
    options.setdefault("missing", missing)
    dataset = read(X, **options, sample_weight=sample_weight, threads=threads, progress=progress)
    given = aligned(labels, dataset.lengths, "labels").to_delayed().tolist()

    pairs = list(zip(dataset.blocks, given, strict=True))
    keep = persist if dataset.is_kept else list
    parts = keep(task(_partition, *pair, missing=missing) for pair in pairs)
    totals = compute(fold([task(_count_clusters, p) for p in parts], _merge_counts))
    require_clusters(len(totals.clusters))
    refuse_measurements(totals.clusters, sum(dataset.lengths), "labels")
    check_masses(totals.masses)
    known, counts = constant(totals._replace(counts=())), totals.counts
    parts = keep(task(_with_all_clusters, part, known) for part in parts)
    chosen = _sampled_ranks(counts, size, bits)
    filled = [part for part, n in zip(parts, counts, strict=True) if n]

    if has_closed_form(dataset.schema.metric) and not hasattr(X._meta, "tocsr"):
        moments = constant(compute(fold([task(_moments, p) for p in filled], _merge_moments)))
        scores = keep(
            task(_by_moments, p, moments, ranks=r) for p, r in zip(parts, chosen, strict=True)
        )
    else:
        sums = (
            _pair_sums(parts, filled) if chosen[0] is None else _sample_sums(parts, filled, chosen)
        )
        scores = persist(
            task(_by_sums, p, s, ranks=r) for p, s, r in zip(parts, sums, chosen, strict=True)
        )
    return _result(dataset, scores, totals.clusters, totals.sizes)


@dataclass(frozen=True)
class Part:
    """A block with its labels."""

    block: Block
    labels: Indices  # of the rows that take part: a position in `clusters`, or -1
    clusters: NDArray[Any]
    sizes: Indices
    masses: Doubles

    def partition(self) -> Partition:
        """The block as a `Partition`, in which some clusters may have no row."""
        return Partition(self.block.data(), self.labels, self.clusters, self.sizes, self.masses)

    def rows(self, ranks: Indices | None = None) -> Indices:
        """The rows that are in a cluster, or those of them that `ranks` picks."""
        rows = np.flatnonzero(self.labels >= 0)
        return rows if ranks is None else rows[ranks]

    def __sizeof__(self) -> int:
        return self.block.__sizeof__()


def _has_noise(labels: Any) -> bool:
    return bool((without_noise(encode(labels, "labels")).codes < 0).any())


def _partition(block: Block, labels: Any, missing: Missing) -> Part:
    data, coded = block.data(), without_noise(encode(labels, "labels"))
    with rows_from(block.first):
        refuse_lost_rows(data, coded, missing)
    own = Partition.of(data, coded)
    return Part(block, own.labels, own.clusters, own.sizes, own.masses)


class ClusterCounts(NamedTuple):
    clusters: NDArray[Any]
    sizes: Indices
    masses: Doubles
    counts: tuple[int, ...]  # of each block's rows that are in a cluster


def _count_clusters(part: Part) -> ClusterCounts:
    return ClusterCounts(part.clusters, part.sizes, part.masses, (int(part.sizes.sum()),))


def _encode_both(a: NDArray[Any], b: NDArray[Any]) -> Coded:
    return encode(np.concatenate([x for x in (a, b) if len(x)] or [a]), "labels")


def _merge_counts(a: ClusterCounts, b: ClusterCounts) -> ClusterCounts:
    codes, clusters = _encode_both(a.clusters, b.clusters)
    sizes = cluster_totals(codes, len(clusters), np.append(a.sizes, b.sizes)).astype(np.intp)
    masses = cluster_totals(codes, len(clusters), np.append(a.masses, b.masses))
    return ClusterCounts(clusters, sizes, masses, a.counts + b.counts)


def _with_all_clusters(part: Part, known: ClusterCounts) -> Part:
    """Renumber a block's labels as positions among the clusters of all the blocks."""
    codes = _encode_both(known.clusters, part.clusters).codes[len(known.clusters) :]
    return Part(
        part.block, np.append(codes, -1)[part.labels], known.clusters, known.sizes, known.masses
    )


def _sampled_ranks(counts: Sequence[int], size: int | None, bits: int) -> Sequence[Indices | None]:
    """For each block, which of its clustered rows to score, or None for all.

    The sample is the one that `coterie.silhouette` draws from the same seed.
    """
    if size is None or size >= sum(counts):
        return [None] * len(counts)
    ranks = np.sort(np.random.default_rng(bits).choice(sum(counts), size, replace=False))
    ends = np.cumsum(counts)
    shares = np.split(ranks, np.searchsorted(ranks, ends[:-1]))
    return [share - first for share, first in zip(shares, ends - counts, strict=True)]


def _vectors(data: Data) -> Vectors:
    if not data.metric.is_angular:
        _ = data.space  # refuses squares that would overflow
        return Vectors.of(data)
    vectors = Vectors.of(data)  # another block may have zero rows
    return (
        vectors if vectors.is_zero is not None else replace(vectors, is_zero=np.zeros(data.n, bool))
    )


def _moments(part: Part) -> Moments:
    """One block's moments, with zeros for the clusters that it lacks."""
    data, k = part.block.data(), len(part.sizes)
    own = Partition.of(
        replace(data, dropped=np.zeros(data.n, bool)), Coded(part.labels, np.arange(k))
    )
    found: Any = Moments.of(_vectors(data), own)

    def padded(values: NDArray[Any]) -> NDArray[Any]:
        every = np.zeros((k, *values.shape[1:]), values.dtype)
        every[own.clusters] = values
        return every

    means = DenseMeans(padded(found.means.anchors), padded(found.means.offsets))
    return Moments(padded(found.masses), means, padded(found.scatter), padded(found.zeros))


def _merge_moments(a: Any, b: Any) -> Moments:
    """Chan, Golub and LeVeque (1979)."""
    masses = a.masses + b.masses
    share = b.masses / np.where(masses > 0, masses, 1)
    anchors = np.where(a.masses[:, np.newaxis] > 0, a.means.anchors, b.means.anchors)
    gaps = b.means.rows(anchors) - a.means.offsets
    means = DenseMeans(anchors, a.means.offsets + gaps * share[:, np.newaxis])
    between = a.masses * share * (gaps**2).sum(axis=1)
    return Moments(masses, means, a.scatter + b.scatter + between, a.zeros + b.zeros)


def _by_moments(part: Part, moments: Moments, ranks: Indices | None) -> Scores:
    partition, rows = part.partition(), part.rows(ranks)
    nearness = Nearness.empty(len(rows))
    if len(rows):
        vectors = _vectors(partition.data)
        for some in blocks(len(rows), partition.k):
            nearness.fill(partition, rows, some, moments.sums(vectors, rows[some]))
    return score_rows(partition, rows, nearness)


def _pair_sums(parts: Sequence[Task], filled: Sequence[Task]) -> list[Task]:
    """Each row's sums of distances to the clusters, added block after block to bound the memory."""
    sums = []
    for part in parts:
        total, rows = None, task(_kept_rows, part, ranks=None)
        for other in filled:
            total = task(_sums_to, other, rows, total)
        sums.append(total)
    return sums


def _sample_sums(parts: Sequence[Task], filled: Sequence[Task], chosen: Any) -> list[Task]:
    kept = gather(task(_kept_rows, p, ranks=r) for p, r in zip(parts, chosen, strict=True))
    sample = constant(stack(kept))
    sums = compute(fold([task(_sums_to, part, sample) for part in filled]))
    ends = np.cumsum([len(rows) for rows in kept])
    return [constant(some.copy()) for some in np.split(sums, ends[:-1], axis=1)]


def _kept_rows(part: Part, ranks: Indices | None) -> Rows:
    return part.block.rows[part.rows(ranks)]


def _sums_to(part: Part, rows: Rows, total: Doubles | None = None) -> Doubles:
    """k x len(rows): the distances to the block's share of each cluster, added to `total`."""
    k = len(part.sizes)
    if not len(rows):
        return np.empty((k, 0))
    mine, theirs = part.block.data().beside(rows)
    members = sort_by_cluster(part.labels, k)
    labels = part.labels[members, np.newaxis]
    sums = cluster_sums(theirs, np.arange(len(rows)), mine, members, labels, k, mine.weights)
    return sums if total is None else sums + total


def _by_sums(part: Part, sums: Doubles, ranks: Indices | None) -> Scores:
    partition, rows = part.partition(), part.rows(ranks)
    nearness = Nearness.empty(len(rows))
    if len(rows):
        nearness.fill(partition, rows, slice(None), sums)
    return score_rows(partition, rows, nearness)


def _result(
    dataset: Dataset, scores: Sequence[Task], clusters: NDArray[Any], sizes: Indices
) -> LazySilhouette:
    sums, masses, n_scored = compute(fold([task(_totals, part) for part in scores], add_each))
    types: dict[str, Any] = {"widths": float, "labels": np.intp}
    types["neighbors"] = clusters.dtype if clusters.dtype.kind in "if" else object
    lazy: dict[str, Any] = {
        name: lazy_array([task(_field, s, name=name) for s in scores], dataset.lengths, dtype)
        for name, dtype in types.items()
    }
    return LazySilhouette(
        **lazy,
        **mean_widths(sums, masses),
        clusters=clusters,
        sizes=sizes,
        _n_scored=n_scored,
    )


def _totals(scores: Scores) -> tuple[Doubles, Doubles, int]:
    return scores.sums, scores.masses, int(np.count_nonzero(~np.isnan(scores.widths)))


def _field(scores: Scores, name: str) -> NDArray[Any]:
    return getattr(scores, name)

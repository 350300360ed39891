"""The silhouette over blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import sort_by_cluster
from .._core.checks import one_of, whole_number
from .._core.display import count
from .._core.docs import parameters_as_in
from .._core.seeds import integer_seed
from .._core.types import Doubles, Indices, Missing, ProgressOption, Scale, Seed
from .._describing.columns import fitted_columns
from .._evaluation.scores.as_fitted import options_like
from .._evaluation.scores.means import DenseMeans, Moments, Vectors, has_closed_form
from .._evaluation.scores.silhouette import (
    Scores,
    Silhouette,
    mean_widths,
    score_rows,
    silhouette as local_silhouette,
)
from .._evaluation.scores.silhouette_terms import SilhouetteTerms, cluster_sums, from_moments
from .._input import Metric, Options, Rows
from .._input.sparse import is_sparse, stack
from .._methods.clustering import Clustering
from ._dataset import Dataset
from ._labels import LabelledBlock, has_noise, labelled_blocks
from ._partitions import as_lazy_array, no_rows, partitions
from ._reading import read
from ._results import Lazy
from ._tasks import Task, add_each, broadcast, gather, lazy_array, persist, task, tree_reduce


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
    seed = integer_seed(seed)
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    dataset, labels = _read_like_fit(X, labels, options)
    parts, totals = labelled_blocks(dataset, labels, missing)
    chosen = _sampled_ranks(totals.counts, size, seed)
    filled = [part for part, n in zip(parts, totals.counts, strict=True) if n]

    if has_closed_form(dataset.schema.metric) and not is_sparse(X._meta):
        moments = broadcast(tree_reduce([task(_moments, p) for p in filled], _merge_moments))
        scores = dataset.persist(
            task(_by_moments, p, moments, ranks=r) for p, r in zip(parts, chosen, strict=True)
        )
    else:
        is_sampled = chosen[0] is not None
        sums = _sample_sums(parts, filled, chosen) if is_sampled else _pair_sums(parts, filled)
        scores = persist(
            task(_by_sums, p, s, ranks=r) for p, s, r in zip(parts, sums, chosen, strict=True)
        )
    return _result(dataset, scores, totals.clusters, totals.sizes)


def _read_like_fit(X: Any, labels: Any, options: Options) -> tuple[Dataset, Any]:
    """The rows and their labels. A clustering's rows are read as its fit read them."""
    partitions(X)  # refuses anything else
    # A row in no cluster may lack values: that is how a fit marks the rows that it drops.
    if isinstance(labels, Clustering):
        schema, lenient = labels.schema, bool(labels.sizes.sum() < len(labels.labels))
        labels = labels.labels
    else:
        schema, labels = None, as_lazy_array(labels, "labels")
        lenient = any(gather(task(has_noise, part) for part in partitions(labels)[0]))
    template = no_rows(X)
    options = options_like(schema, template, options, lenient)[1]
    if schema is not None and fitted_columns(schema, template) is not None:
        return read(X, options._replace(names=None), partial(fitted_columns, schema)), labels
    return read(X, options), labels


def _sampled_ranks(counts: Sequence[int], size: int | None, seed: int) -> Sequence[Indices | None]:
    """For each block, which of its clustered rows to score, or None for all.

    The sample is the one that `coterie.silhouette` draws from the same seed.
    """
    if size is None or size >= sum(counts):
        return [None] * len(counts)
    ranks = np.sort(np.random.default_rng(seed).choice(sum(counts), size, replace=False))
    ends = np.cumsum(counts)
    shares = np.split(ranks, np.searchsorted(ranks, ends[:-1]))
    return [share - first for share, first in zip(shares, ends - counts, strict=True)]


def _moments(part: LabelledBlock) -> Moments:
    partition = part.partition()
    own = replace(partition, masses=partition.totals(np.ones(len(part.labels))))
    return Moments.of(Vectors.of(own.data), own)


def _merge_moments(a: Any, b: Any) -> Moments:
    """The pairwise update of Chan, Golub and LeVeque (1979)."""
    masses = a.masses + b.masses
    share = b.masses / np.where(masses > 0, masses, 1)
    anchors = np.where(a.masses[:, np.newaxis] > 0, a.means.anchors, b.means.anchors)
    shifts = b.means.rows(anchors) - a.means.offsets
    means = DenseMeans(anchors, a.means.offsets + shifts * share[:, np.newaxis])
    between = a.masses * share * (shifts**2).sum(axis=1)
    return Moments(masses, means, a.scatter + b.scatter + between, a.zeros + b.zeros)


def _by_moments(part: LabelledBlock, moments: Moments, ranks: Indices | None) -> Scores:
    partition, rows = part.partition(), part.rows(ranks)
    return score_rows(
        partition, rows, from_moments(partition, rows, Vectors.of(partition.data), moments)
    )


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
    sample = broadcast(stack(kept))
    sums = tree_reduce([task(_sums_to, part, sample) for part in filled])
    ends = np.cumsum([len(rows) for rows in kept])
    return [broadcast(some.copy()) for some in np.split(sums, ends[:-1], axis=1)]


def _kept_rows(part: LabelledBlock, ranks: Indices | None) -> Rows:
    return part.block.rows[part.rows(ranks)]


def _sums_to(part: LabelledBlock, rows: Rows, total: Doubles | None = None) -> Doubles:
    """k x len(rows): the distances to the block's share of each cluster, added to `total`."""
    k = len(part.sizes)
    if not len(rows):
        return np.empty((k, 0))
    mine, theirs = part.block.data().align(rows)
    members = sort_by_cluster(part.labels)
    labels = part.labels[members, np.newaxis]
    sums = cluster_sums(theirs, np.arange(len(rows)), mine, members, labels, k, mine.weights)
    return sums if total is None else sums + total


def _by_sums(part: LabelledBlock, sums: Doubles, ranks: Indices | None) -> Scores:
    partition, rows = part.partition(), part.rows(ranks)
    terms = SilhouetteTerms.empty(len(rows))
    if len(rows):
        terms.fill(partition, rows, slice(None), sums)
    return score_rows(partition, rows, terms)


def _result(
    dataset: Dataset, scores: Sequence[Task], clusters: NDArray[Any], sizes: Indices
) -> LazySilhouette:
    sums, masses, n_scored = tree_reduce([task(_totals, part) for part in scores], add_each)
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

"""Labels that lie in many blocks, numbered alike in all of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import cluster_totals, look_up
from .._core.types import Doubles, Indices, Missing
from .._evaluation.scores.partition import (
    Partition,
    check_masses,
    refuse_lost_rows,
    refuse_measurements,
    require_clusters,
)
from .._input.labels import Coded, encode, without_noise
from ._dataset import Block, Dataset
from ._partitions import aligned, rows_from
from ._tasks import Task, broadcast, task, tree_reduce


@dataclass(frozen=True)
class LabelledBlock:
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


def labelled_blocks(
    dataset: Dataset, labels: Any, missing: Missing
) -> tuple[list[Task], ClusterCounts]:
    """A task that gives each `LabelledBlock`, and the clusters of all of them."""
    given = aligned(labels, dataset.lengths, "labels").to_delayed().tolist()
    pairs = zip(dataset.blocks, given, strict=True)
    parts = dataset.persist(task(_partition, *pair, missing=missing) for pair in pairs)
    totals = tree_reduce([task(_count_clusters, part) for part in parts], _merge_counts)
    require_clusters(len(totals.clusters))
    refuse_measurements(totals.clusters, sum(dataset.lengths), "labels")
    check_masses(totals.masses)
    known = broadcast(totals._replace(counts=()))
    return dataset.persist(task(_with_all_clusters, part, known) for part in parts), totals


def has_noise(labels: Any) -> bool:
    return bool((without_noise(encode(labels, "labels")).codes < 0).any())


def _partition(block: Block, labels: Any, missing: Missing) -> LabelledBlock:
    data, coded = block.data(), without_noise(encode(labels, "labels"))
    with rows_from(block.first):
        refuse_lost_rows(data, coded, missing)
    own = Partition.of(data, coded)
    return LabelledBlock(block, own.labels, own.clusters, own.sizes, own.masses)


class ClusterCounts(NamedTuple):
    clusters: NDArray[Any]
    sizes: Indices
    masses: Doubles
    counts: tuple[int, ...]  # of each block's rows that are in a cluster


def _count_clusters(part: LabelledBlock) -> ClusterCounts:
    return ClusterCounts(part.clusters, part.sizes, part.masses, (int(part.sizes.sum()),))


def _encode_both(a: NDArray[Any], b: NDArray[Any]) -> Coded:
    """The labels of `a` and then `b`. An empty array is left out, as its type means nothing."""
    return encode(np.concatenate([x for x in (a, b) if len(x)] or [a]), "labels")


def _merge_counts(a: ClusterCounts, b: ClusterCounts) -> ClusterCounts:
    codes, clusters = _encode_both(a.clusters, b.clusters)
    sizes = cluster_totals(codes, len(clusters), np.append(a.sizes, b.sizes)).astype(np.intp)
    masses = cluster_totals(codes, len(clusters), np.append(a.masses, b.masses))
    return ClusterCounts(clusters, sizes, masses, a.counts + b.counts)


def _with_all_clusters(part: LabelledBlock, known: ClusterCounts) -> LabelledBlock:
    """Renumber a block's labels as positions among the clusters of all the blocks."""
    codes = _encode_both(known.clusters, part.clusters).codes[len(known.clusters) :]
    labels = look_up(codes, part.labels)
    return LabelledBlock(part.block, labels, known.clusters, known.sizes, known.masses)

"""Rows and their labels, read together."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core.arrays import cluster_totals, sort_by_cluster
from ..._core.cached import cached_property
from ..._core.checks import one_of, row_number
from ..._core.display import count
from ..._core.types import Doubles, Indices, Missing
from ..._input import Data, Options
from ..._input.labels import Coded, encode, keep_groups, without_noise
from ..._input.row_order import positions_in
from ..._methods.clustering import Clustering
from .as_fitted import prepare_like


@dataclass(frozen=True)
class Partition:
    """Prepared rows in k clusters, none of them empty. A row of weight 0 is in none."""

    data: Data
    labels: Indices  # of the prepared rows: a position in `clusters`, or -1
    clusters: NDArray[Any]  # the user's labels, sorted
    sizes: Indices  # in rows
    masses: Doubles  # by weight

    @classmethod
    def of(cls, data: Data, coded: Coded) -> Partition:
        """Match the labels of the input's rows to the prepared rows, and drop empty clusters."""
        if len(coded.codes) != len(data.dropped):
            raise ValueError(
                f"labels has {len(coded.codes):,} entries, "
                f"but X has {count(len(data.dropped), 'row')}"
            )
        labels = coded.codes[~data.dropped] if data.n < len(data.dropped) else coded.codes
        if data.weights is not None:
            labels = np.where(data.weights > 0, labels, -1)
        clusters, sizes = coded.groups, cluster_totals(labels, len(coded.groups))
        if not sizes.all():
            labels, clusters = keep_groups(Coded(labels, clusters), sizes > 0)
            sizes = sizes[sizes > 0]
        masses = sizes if data.weights is None else cluster_totals(labels, len(sizes), data.weights)
        return cls(data, labels, clusters, sizes, masses.astype(float))

    @property
    def k(self) -> int:
        return len(self.sizes)

    @cached_property
    def order(self) -> Indices:
        """The rows that are in a cluster, cluster by cluster."""
        return sort_by_cluster(self.labels)

    @cached_property
    def starts(self) -> Indices:
        """Where each cluster starts in `order`, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @property
    def grouping(self) -> tuple[Indices, Indices, Doubles | None]:
        """The clusters as C takes them, in a ``ct_grouping``."""
        return self.order, self.starts, self.data.weights

    def totals(self, values: NDArray[Any], rows: Indices | slice = slice(None)) -> Doubles:
        """Each cluster's sum, by weight, of a value for each of `rows`."""
        weights = self.data.weights
        values = values if weights is None else values * weights[rows]
        return cluster_totals(self.labels[rows], self.k, values).astype(float, copy=False)

    def self_weights(self, rows: Indices | slice = slice(None)) -> Any:
        """The part of each row's weight that is the row itself, and not copies of it: at most 1."""
        return 1.0 if self.data.weights is None else np.minimum(self.data.weights[rows], 1)

    def as_one_cluster(self) -> Partition:
        sizes, masses = self.sizes.sum(keepdims=True), self.masses.sum(keepdims=True)
        return Partition(self.data, np.minimum(self.labels, 0), self.clusters[:1], sizes, masses)


def read_partition(X: Any, labels: Any, options: Options) -> Partition:
    coded = labels_of_rows(labels, X)
    missing = one_of("missing", options.missing, ("raise", "drop"))
    schema = labels.schema if isinstance(labels, Clustering) else None
    # A row in no cluster may lack values: that is how a fit marks the rows that it drops.
    data = prepare_like(schema, X, options, lenient=bool((coded.codes < 0).any()))
    partition = Partition.of(data, coded)
    refuse_lost_rows(data, coded, missing)
    require_clusters(partition.k)
    check_masses(partition.masses)
    return partition


def labels_of_rows(labels: Any, X: Any) -> Coded:
    """The labels as codes in the order of X's rows, with -1 for noise."""
    codes, groups = without_noise(encode_labels(labels, "labels"))
    if isinstance(labels, Clustering):
        codes = codes[positions_in(labels, X)]
    return Coded(codes, groups)


def encode_labels(labels: Any, argument: str) -> Coded:
    coded = encode(labels, argument)
    refuse_measurements(coded.groups, len(coded.codes), argument)
    return coded


def refuse_measurements(groups: NDArray[Any], n: int, argument: str) -> None:
    """Refuse labels that look like a numeric column, whose every value would be a cluster."""
    if len(groups) > min(n / 2 + 1, 2 * n**0.5) and _has_fractions(groups):
        raise ValueError(
            f"{argument} has {len(groups):,} distinct values in {n:,} rows, and not all are whole "
            "numbers, so they look like measurements and not labels. Cut them into classes first "
            "or, if they are labels, pass them as text"
        )


def _has_fractions(values: NDArray[Any]) -> bool:
    if values.dtype == object:
        values = np.array([value for value in values if isinstance(value, float | np.floating)])
    return values.dtype.kind == "f" and bool((values != np.round(values)).any())


def refuse_lost_rows(data: Data, coded: Coded, missing: Missing) -> None:
    """Raise if a row that is in a cluster has a missing value, unless those are to be dropped."""
    lost = data.dropped & (coded.codes >= 0)
    if missing == "raise" and not data.metric.takes_missing and lost.any():
        raise ValueError(
            f"X has a missing value (NaN) in row {row_number(lost.argmax())}, which is in a "
            'cluster. Fill it in, or pass missing="drop"'
        )


def require_clusters(k: int) -> None:
    if k < 2:
        raise ValueError(
            f"labels has {count(k, 'cluster')} beside noise and dropped rows; judging a "
            "clustering takes at least 2"
        )


def check_masses(masses: Doubles) -> None:
    """Refuse a total weight at which sums of weights times distances could overflow or vanish."""
    if len(masses) and not 1e-20 <= masses.sum() <= 1e20:
        raise ValueError(
            f"sample_weight adds up to {masses.sum():.3g}; to judge a clustering, rescale it to a "
            "sum from 1e-20 to 1e20"
        )

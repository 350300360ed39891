"""Rows and their labels, read together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import one_of
from .._display import count
from .._input import Data, Metric, Schema, prepare
from .._input.table import as_frame
from .._labels import Coded, cluster_totals, encode, keep_groups, sort_by_cluster, without_noise
from .._result import Clustering
from .._team import ProgressOption
from .._types import Indices, Missing, Scale


@dataclass(frozen=True)
class Partition:
    """Prepared rows in k clusters, none of them empty."""

    data: Data
    labels: Indices  # of the prepared rows: a position in `clusters`, or -1
    clusters: NDArray[Any]  # the user's labels, sorted
    sizes: Indices

    @classmethod
    def of(cls, data: Data, coded: Coded) -> Partition:
        """From the labels of the input's rows."""
        labels = coded.codes[~data.dropped] if data.n < len(data.dropped) else coded.codes
        sizes = cluster_totals(labels, len(coded.groups))
        if sizes.all():
            return cls(data, labels, coded.groups, sizes)
        return cls(data, *keep_groups(Coded(labels, coded.groups), sizes > 0), sizes[sizes > 0])

    @property
    def k(self) -> int:
        return len(self.sizes)

    @cached_property
    def order(self) -> Indices:
        """The rows that are in a cluster, cluster by cluster."""
        return sort_by_cluster(self.labels, self.k)

    @cached_property
    def starts(self) -> Indices:
        """Where each cluster starts in `order`, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.sizes)])


def read_partition(
    X: Any,
    labels: Any,
    metric: Metric,
    scale: Scale,
    missing: Missing,
    threads: int | None,
    progress: ProgressOption,
) -> Partition:
    coded = without_noise(encode(labels, "labels"))
    one_of("missing", missing, ("raise", "drop"))
    # A row in no cluster may lack values: that is how a fit marks the rows that it drops.
    lenient: Missing = "drop" if (coded.codes < 0).any() else missing
    schema = labels.schema if isinstance(labels, Clustering) else None
    data = prepare_like(
        schema, X, metric, scale, missing=lenient, threads=threads, progress=progress
    )
    if len(coded.codes) != len(data.dropped):
        raise ValueError(
            f"labels has {len(coded.codes):,} entries, but X has {count(len(data.dropped), 'row')}"
        )
    if (
        lenient != missing
        and data.points is not None
        and (lost := data.dropped & (coded.codes >= 0)).any()
    ):
        raise ValueError(
            f"X has a missing value (NaN) in row {lost.argmax()}, which is in a cluster. Fill it "
            'in, or pass missing="drop"'
        )
    partition = Partition.of(data, coded)
    if partition.k < 2:
        raise ValueError(
            f"labels has {count(partition.k, 'cluster')} beside noise and dropped rows; judging a "
            "clustering takes at least 2"
        )
    return partition


def prepare_like(
    schema: Schema | None, X: Any, metric: Metric, scale: Scale, **options: Any
) -> Data:
    """As `prepare`, but the columns, and a metric or scale of None, are those of a fit."""
    if (
        schema is None
        or isinstance(X, Data)
        or (isinstance(metric, str) and metric == "precomputed")
    ):
        return prepare(X, metric=metric, scale=scale, **options)
    fit_scale: Any = schema.scaling and schema.scaling.method
    fitted = fitted_columns(schema, X)
    if fitted is None:
        if metric is None and (schema.metric != "euclidean" or (fit_scale and not scale)):
            raise ValueError(
                f"X lacks the columns of the fit, so its metric ({schema.metric}) and scale "
                f"({fit_scale}) cannot apply. Pass the table that was fitted, or say what you mean "
                "with metric= and scale="
            )
        return prepare(X, metric=metric, scale=scale, **options)
    # Learnt afresh, a scale does no harm to a table that the user has already scaled.
    return prepare(fitted, metric=metric or schema.metric, scale=scale or fit_scale, **options)


def fitted_columns(schema: Schema, X: Any) -> Any:
    """The columns of X that a fit read, by name or else by number; None if it lacks them."""
    frame, shape = as_frame(X), np.shape(X) if not hasattr(X, "shape") else X.shape
    if frame is not None and schema.columns and set(schema.columns) <= set(frame.columns):
        is_same = tuple(frame.columns) == schema.columns
        return X if is_same else frame.select(list(schema.columns)).to_native()
    if len(shape) == 1:
        return X if schema.n_columns == 1 or schema.metric == "precomputed" else None
    return X if shape[1:] == (schema.n_columns,) else None

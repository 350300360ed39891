"""The rows that EM passes over, and what a fit asks of them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from ... import _native
from ..._core.types import Doubles, Floats, Indices
from ..._input import Data, Schema
from ..._input.missing import is_complete
from ..._input.summary import Summary
from ..._metrics import Euclidean, PrototypeDistance
from ..kprototypes import summarize_rows
from ..medoids.assign import assign_to_rows
from .model import PROBE_ROWS, MixtureColumns, MixtureModel


class Weights(NamedTuple):
    """A summary of the rows' weights."""

    n: int  # of rows with weight
    total: float
    heaviest: float

    @classmethod
    def of(cls, data: Data) -> Weights:
        if (weights := data.weights) is None:
            return cls(data.n, data.n, 1)
        return cls(int(np.count_nonzero(weights)), float(weights.sum()), float(weights.max()))

    def plus(self, other: Weights) -> Weights:
        return Weights(
            self.n + other.n, self.total + other.total, max(self.heaviest, other.heaviest)
        )


class Problem(NamedTuple):
    """What a fit knows of all its rows before it starts."""

    schema: Schema
    columns: MixtureColumns
    has_missing: bool  # in the numeric columns
    n: int  # of rows with weight
    total_weight: float
    collapse_share: float  # the most of the weight that a few rows and their copies can hold
    n_distinct: int  # of rows, by their numbers; estimated where the probe is a sample

    @classmethod
    def of(cls, schema: Schema, summary: Summary, probe: Floats, weights: Weights) -> Problem:
        columns = MixtureColumns.learn(schema, summary, probe)
        has_missing = bool((summary.n[columns.numeric] < weights.n).any())
        varying = columns.numeric[(summary.high > summary.low)[columns.numeric]]
        row_share = max(_commonest_share(probe[:, varying]), weights.heaviest / weights.total)
        # Any d rows lie in a plane, so a flat component counts as real only with twice as many.
        # Rows with missing values do not count towards that, since they fit any plane.
        is_complete_row = ~np.isnan(probe[:, varying]).any(axis=1)
        complete_share = max(float(is_complete_row.mean()), 1 / len(probe))
        share = 2 * (columns.d + 1) * row_share / complete_share
        n_distinct = _estimate_distinct(probe[:, columns.numeric], weights.n)
        return cls(schema, columns, has_missing, weights.n, weights.total, share, n_distinct)

    @property
    def size(self) -> float:
        """The number of observations. Weights are counts, unless their mean is below 1."""
        return max(self.n, self.total_weight)

    def distance_schema(self, has_missing: bool) -> Schema:
        """How `init` and scores measure rows: Euclidean if possible, else as in k-prototypes."""
        if not (has_missing or len(self.columns.categorical)):
            return replace(self.schema, metric=Euclidean(), coding=None)
        weights = np.ones(self.schema.n_columns)
        if len(self.columns.categorical):
            weights[self.columns.numeric] = self.columns.inverse_scales**2
        return replace(
            self.schema, metric=PrototypeDistance(), column_weights=weights / weights.max()
        )


class Outcome(NamedTuple):
    mean_log_likelihood: float
    sizes: Indices
    labels: Any = None  # these two are left out for Dask's blocks
    certainty: Any = None


class Part(NamedTuple):
    """Some of the rows."""

    positions: Indices
    values: Floats
    weights: Doubles


class RowSource(Protocol):
    """The rows of a fit, on this machine or in Dask's blocks."""

    pool: _native.ThreadPool
    problem: Problem

    def iterate(self, model: MixtureModel, em: _native.EM) -> None:
        """Take E and M steps until `em` is done. The model changes in place."""

    def nearest(self, centers: Doubles) -> object:
        """Assign the rows to the centres. Returns labels in whatever form `sums` takes."""

    def sums(self, model: MixtureModel, labels: Any) -> Doubles:
        """The sufficient statistics of the labelled groups, or without labels, of an E step."""

    def outcome(self, model: MixtureModel) -> Outcome:
        """A last E step, which gives each row to its likeliest component."""

    def local(self) -> LocalRows:
        """All the rows, gathered on this machine."""

    def draw(self, size: int, seed: int) -> Part:
        """A random sample, drawn in proportion to the weights."""

    def least_likely(self, model: MixtureModel, size: int) -> Part:
        """The rows at which the model's density is lowest."""


class OrderedRows:
    """Prepared rows, with an order that puts those with the same missing columns together."""

    weights: Doubles | None = None

    def __init__(self, data: Data, columns: MixtureColumns) -> None:
        self.data, self.pool, self.values = data, data.pool, np.ascontiguousarray(data.rows)
        self.order, self.max_missing = None, 0
        if not is_complete(self.pool, self.values):
            order = np.empty(data.n, np.intp)
            self.max_missing = _native.order_by_missing(self.pool, self.values, columns, order)
            self.order = order if self.max_missing else None


class LocalRows(OrderedRows):
    """A `RowSource` on this machine."""

    def __init__(self, data: Data, problem: Problem) -> None:
        super().__init__(data, problem.columns)
        self.problem = problem
        if data.weights is not None:  # scaled to a mean of 1, so that no sum overflows
            self.weights = data.weights * (problem.n / problem.total_weight)

    @classmethod
    def of(cls, data: Data) -> LocalRows:
        probe = np.asarray(data.copy_rows(probe_positions(data.n)))
        return cls(data, Problem.of(data.schema, summarize_rows(data), probe, Weights.of(data)))

    def iterate(self, model: MixtureModel, em: _native.EM) -> None:
        em.run(self, model)

    def nearest(self, centers: Doubles) -> Indices:
        data = replace(self.data, schema=self.problem.distance_schema(self.max_missing > 0))
        return assign_to_rows(data, centers.astype(self.values.dtype))[0]

    def sums(self, model: MixtureModel, labels: Indices | None = None) -> Doubles:
        sums = np.empty(_native.mixture_sum_count(model))
        _native.mixture_sums(self, model, labels, sums)
        return sums

    def outcome(self, model: MixtureModel) -> Outcome:
        labels, certainty = np.empty(self.data.n, np.intp), np.empty(self.data.n)
        mean = _native.mixture_posteriors(self, model, labels, certainty) / self.problem.n
        return Outcome(mean, np.bincount(labels, minlength=model.k), labels, certainty)

    def local(self) -> LocalRows:
        return self

    def draw(self, size: int, seed: int) -> Part:
        chances = None if self.weights is None else self.weights / self.weights.sum()
        rng = np.random.default_rng(seed)
        return self.part(rng.choice(self.data.n, size, replace=chances is not None, p=chances))

    def least_likely(self, model: MixtureModel, size: int) -> Part:
        return self.part(np.argpartition(self.log_densities(model), size)[:size])

    def log_densities(self, model: MixtureModel) -> Doubles:
        """Infinite for a row without weight."""
        found = np.empty(self.data.n)
        _native.mixture_posteriors(self, model, log_density=found)
        return found if self.weights is None else np.where(self.weights > 0, found, np.inf)

    def part(self, positions: Indices) -> Part:
        weights = self.data.weights
        weights = np.ones(len(positions)) if weights is None else weights[positions]
        return Part(positions, self.values[positions], weights)


def probe_positions(n: int) -> Indices:
    """The probe is a few evenly spaced rows, for statistics that sums cannot give."""
    size = min(n, PROBE_ROWS)
    return np.arange(size) * n // size


def _estimate_distinct(probe: Floats, n: int) -> int:
    """Good and Turing's estimate: the share of new rows is that of the rows seen only once."""
    if not probe.size:
        return n
    rows = np.ascontiguousarray(probe).view(f"V{probe[0].nbytes}")
    counts = np.unique(rows, return_counts=True)[1]
    unseen = max(n - len(probe), 0) * int(np.count_nonzero(counts == 1)) // len(probe)
    return min(len(counts) + unseen, n)


def _commonest_share(probe: Floats) -> float:
    """The largest share of the rows that have the same value in some column."""
    ordered = np.sort(probe, axis=0).T
    is_first = np.ones(ordered.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    return int(np.diff(np.flatnonzero(is_first), append=is_first.size).max(initial=0)) / len(probe)

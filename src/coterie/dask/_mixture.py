"""Mixtures over blocks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .._core.docs import parameters_as_in
from .._core.types import Doubles, Missing, ProgressOption, Scale, Seed
from .._input import Data, Options
from .._input.coding import Kinds
from .._input.summary import Summary, merge_summaries
from .._methods.kprototypes import summarize_rows
from .._methods.mixtures.mixture import (
    MAX_ITER,
    TOL,
    Covariance,
    MixtureResult,
    mixture as local_mixture,
    mixture_fields,
)
from .._methods.mixtures.model import MixtureModel
from .._methods.mixtures.rows import LocalRows, Outcome, Part, Problem, Weights, probe_positions
from .._methods.mixtures.search import fit_rows
from .._methods.mixtures.settings import Settings
from .._metrics import MixtureCells
from ._dataset import Block, Dataset
from ._reading import read
from ._results import LazyClustering, lazy_fields
from ._sampling import draw
from ._tasks import add_each, broadcast


class LazyMixtureResult(LazyClustering, MixtureResult):
    """A `MixtureResult` whose labels, certainty, dropped flags and names are Dask arrays."""


@parameters_as_in(local_mixture)
def mixture(
    X: Any,
    k: int,
    *,
    covariance: Covariance = "auto",
    kinds: Kinds = None,
    init: Any = None,
    n_init: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LazyMixtureResult:
    """Fit a mixture of Gaussians and latent classes to a Dask array or data frame.

    Parameters
    ----------
    X : Dask array or data frame
        It may have missing values, and its partitions may have different categories.
    threads : int, optional
        The threads of each task; by default 1.

    Returns
    -------
    MixtureResult
        With lazy labels and certainty. From the same ``init`` it is that of `coterie.mixture`, up
        to rounding.

    Notes
    -----
    Each step of EM (Dempster, Laird and Rubin, 1977) is a task a block, which returns O(kd²) sums.
    Without ``init``, the trial runs use a sample of some thousands of rows on the client.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.array as da
    >>> X = da.from_array([[0.0], [1], [2], [20], [22], [24]], chunks=2)
    >>> result = ct.dask.mixture(X, 2, init=[[0], [20]])
    >>> result.centers.round(6).tolist(), result.labels.compute()
    ([[1.0], [22.0]], array([0, 0, 0, 1, 1, 1]))
    """
    settings = Settings.checked(k, covariance, init, n_init, max_iter, tol, seed)
    options = Options(MixtureCells(kinds), scale, missing, names, threads, progress, sample_weight)
    dataset = read(X, options)
    rows = _BlockRows(dataset)
    fit = fit_rows(rows, settings)
    given: dict[str, Any] = {"problem": rows.problem, "model": fit.model}
    lazy = {
        "labels": dataset.lazy(_by_row, np.intp, field="labels", fill=-1, **given),
        "certainty": dataset.lazy(_by_row, float, field="certainty", fill=np.nan, **given),
    }
    fields = lazy_fields(dataset, fit.outcome.sizes) | mixture_fields(rows.problem, fit)
    return LazyMixtureResult(**fields | lazy)


class _BlockRows:
    """A `RowSource` in which each block does what `LocalRows` does, and the answers are added."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.pool = dataset, dataset.pool
        first_rows = dict(
            zip(np.cumsum([0, *dataset.lengths]), np.cumsum([0, *dataset.counts]), strict=True)
        )
        wanted = probe_positions(dataset.n)
        found = dataset.reduce(_survey, merge=_merge_surveys, first_rows=first_rows, wanted=wanted)
        self.problem = Problem.of(dataset.schema, *found)

    def _reduce(
        self, function: Callable[..., Any], model: MixtureModel, merge: Any, **constants: Any
    ) -> Any:
        shared = broadcast(self.problem), broadcast(model.copy())
        return self.dataset.reduce(function, *shared, **constants, merge=merge)

    def iterate(self, model: MixtureModel, em: _native.EM) -> None:
        while not em.is_done:
            self.pool.report_progress("iterating", em.n_iter, em.max_iter)
            em.maximize(self.pool, model, self.sums(model, None))

    def nearest(self, centers: Doubles) -> Doubles:
        """Each block finds its labels when it needs them."""
        return centers

    def sums(self, model: MixtureModel, labels: Doubles | None) -> Doubles:
        return self._reduce(_sums, model, np.add, centers=labels)

    def outcome(self, model: MixtureModel) -> Outcome:
        return Outcome(*self._reduce(_outcome, model, add_each))

    def local(self) -> LocalRows:
        drawn = draw(self.dataset, self.problem.n, 0)
        drawn = drawn.take(np.argsort(drawn.positions))
        weights = drawn.weights if self.dataset.is_weighted else None
        return LocalRows(Data.of(self.dataset.schema, self.pool, drawn.rows, weights), self.problem)

    def draw(self, size: int, seed: int) -> Part:
        drawn = draw(self.dataset, size, seed)
        return Part(drawn.positions, np.asarray(drawn.rows), drawn.weights)

    def least_likely(self, model: MixtureModel, size: int) -> Part:
        merge = partial(_lowest, size=size)
        return Part(*self._reduce(_least_likely, model, merge, size=size)[1:])


def _survey(block: Block, first_rows: dict[int, int], wanted: Any) -> tuple[Summary, Any, Weights]:
    data, rows = block.data(), wanted - first_rows[block.first]
    probe = data.copy_rows(rows[(rows >= 0) & (rows < data.n)])
    return summarize_rows(data), probe, Weights.of(data)


def _merge_surveys(a: Any, b: Any) -> tuple[Summary, Any, Weights]:
    return merge_summaries(a[0], b[0]), np.vstack([a[1], b[1]]), a[2].plus(b[2])


def _sums(block: Block, problem: Problem, model: MixtureModel, centers: Doubles | None) -> Doubles:
    rows = LocalRows(block.data(), problem)
    return rows.sums(model, None if centers is None else rows.nearest(centers))


def _outcome(block: Block, problem: Problem, model: MixtureModel) -> tuple[Any, ...]:
    found = LocalRows(block.data(), problem).outcome(model)
    return found.mean_log_likelihood, found.sizes


def _least_likely(block: Block, problem: Problem, model: MixtureModel, size: int) -> Any:
    rows = LocalRows(block.data(), problem)
    log_densities = rows.log_densities(model)
    part = rows.part(np.argsort(log_densities)[:size])
    return log_densities[part.positions], block.positions[part.positions], *part[1:]


def _lowest(a: Any, b: Any, size: int) -> Any:
    joined = [np.concatenate(pair) for pair in zip(a, b, strict=True)]
    return tuple(field[np.argsort(joined[0], kind="stable")[:size]] for field in joined)


def _by_row(block: Block, problem: Problem, model: MixtureModel, field: str, fill: float) -> Any:
    data = block.data()
    return data.expand(getattr(LocalRows(data, problem).outcome(model), field), fill)

"""Whether clusters come back in another sample."""

from __future__ import annotations

import contextlib
import functools
import inspect
import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import cluster_totals, unique_counts
from .._core.checks import one_of, whole_number
from .._core.display import count
from .._core.result import Result
from .._core.seeds import integer_seed
from .._core.threads import make_pool, map_on_threads
from .._core.types import Axes, Doubles, Indices, ProgressOption, Seed
from .._input.labels import Coded
from .._input.matrix import condensed_position
from .._input.row_order import select_rows
from .._input.sparse import is_sparse
from .._input.table import Table
from .._methods.clustering import Clustering
from .._plot.scores import draw_stability
from .scores.partition import labels_of_rows

_MIN_ROWS = 10
_DISSOLVED, _STABLE = 0.5, 0.75  # Hennig's thresholds


class Stability(Result):
    """How well each cluster, and each row's place in it, survives resampling.

    Attributes
    ----------
    jaccard : ndarray
        For each cluster, the mean Jaccard similarity to its best match in a resample. From 0.75 a
        cluster counts as stable, and up to 0.5 as dissolved.
    row_stability : ndarray
        The share of a row's resamples in which it is in its cluster's best match or, for noise,
        is noise again. NaN for a row that was dropped or never drawn.
    resamples : ndarray, shape (n_resamples, k)
        The similarities behind `jaccard`. NaN where a resample has no row of the cluster.
    clusters, sizes : ndarray
        The distinct labels of ``fit(X)``, sorted, and each one's number of rows.
    labels : ndarray of int
        Each row's position in `clusters`, or -1.
    """

    jaccard: Annotated[Doubles, "k"]
    row_stability: Annotated[Doubles, "n"]
    resamples: Annotated[Doubles, "resamples k"]
    clusters: Annotated[NDArray[Any], "k"]
    sizes: Annotated[Indices, "k"]
    labels: Annotated[Indices, "n"]

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw each cluster's mean similarity, with the range of 80% of the resamples."""
        marks = {"dissolved": _DISSOLVED, "stable": _STABLE}
        return draw_stability(ax, self.jaccard, self.resamples, self.clusters, marks)

    def _extent(self) -> list[str]:
        n, k, n_resamples = len(self.labels), len(self.sizes), len(self.resamples)
        return [count(n, "row"), count(k, "cluster"), count(n_resamples, "resample")]

    def _cluster_columns(self) -> dict[str, Any]:
        marks = [self.jaccard >= _STABLE, self.jaccard <= _DISSOLVED]
        return {
            "cluster": self.clusters,
            "size": self.sizes,
            "jaccard": self.jaccard.round(2),
            "verdict": np.select(marks, ["stable", "dissolved"], "doubtful"),
        }

    def _note(self) -> str:
        moving = np.count_nonzero(self.row_stability < _STABLE)
        return f"Rows that move in over a quarter of their resamples: {moving:,}."


def stability(
    X: Any,
    fit: Callable[[Any], Any],
    *,
    n_resamples: int = 100,
    pairwise: bool | None = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Stability:
    """Find which clusters come back in a resample of the rows, and which rows move.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        At least 10 rows, or their distances.
    fit : function
        From X, or some of its rows in the same kind of table, to a clustering, labels, or an
        estimator with ``labels_``. Several threads call it at once, unless it uses an estimator
        that they would share. Give it a whole number as its seed, to make it repeatable.
    n_resamples : int
        How many resamples to cluster.
    pairwise : bool, optional
        Whether X has a value for each pair of rows, as distances and graphs do, so that its columns
        are resampled with its rows. By default, whether ``fit(X)`` is one of coterie's results
        that says so.

    Returns
    -------
    Stability

    Notes
    -----
    The method is Hennig's (2007), "Cluster-wise assessment of cluster stability". A resample is n
    rows drawn with replacement. As in his ``fpc::clusterboot``, each is then used once, so that
    copies do not pass for dense spots. The time is that of `n_resamples` fits to 63% of the rows.
    A stable cluster need not be a real one: k-means cuts a long, even cloud in the same place
    every time.

    Examples
    --------
    >>> import coterie as ct
    >>> X = [[group + step] for group in (0, 100) for step in range(15)]
    >>> ct.stability(X, lambda rows: ct.kmeans(rows, 2, seed=0), seed=0).jaccard
    array([1., 1.])
    """
    if not callable(fit):
        raise TypeError(
            "fit must be a function from rows to a clustering, such as "
            f"lambda rows: ct.kmeans(rows, 3, seed=0), not a {type(fit).__name__}"
        )
    n_resamples, seed = whole_number("n_resamples", n_resamples, 1, 10**7), integer_seed(seed)
    one_of("pairwise", pairwise, (None, True, False))
    pool = make_pool(threads, progress)
    pool.report_progress("resampling", 0, n_resamples)
    if (n := X.shape[0] if is_sparse(X) else Table(X).n) < _MIN_ROWS:
        size = f"has {count(n, 'row')}" if n else "is empty"
        raise ValueError(
            f"X {size}; resampling takes at least {_MIN_ROWS} rows, so that is too few"
        )
    whole = fit(X)
    if pairwise is None and isinstance(whole, Clustering):
        took_pairs = whole.schema is None or whole.schema.metric.is_precomputed
        pairwise = took_pairs and (len(whole.labels) != n or np.shape(X) == (n, n))
    if pairwise and np.ndim(X) == 1:  # condensed, so n has counted the pairs
        n = math.isqrt(2 * n) + 1
    labels, clusters = _labels(whole, X, n)
    if not (k := len(clusters)):
        raise ValueError("fit(X) calls every row noise, so there is no cluster to judge")
    X = X.tocsr() if is_sparse(X) else X

    def resample(number: int) -> tuple[Indices, Doubles, NDArray[Any]]:
        draws = np.random.default_rng([seed, number]).integers(n, size=n)
        rows = np.flatnonzero(np.bincount(draws))
        part = _take_pairs(X, rows, n) if pairwise else select_rows(X, rows)
        try:
            found = _labels(fit(part), part, len(rows)).codes
        except Exception as error:
            raise ValueError(
                f"fit took X, but failed on resample {number + 1}, which has {len(rows):,} of its "
                f"{n:,} rows: {error}"
            ) from error
        return rows, *_best_matches(labels[rows], found, k)

    similarities, drawn, stayed = np.empty((n_resamples, k)), np.zeros(n), np.zeros(n)
    n_workers = 1 if _uses_an_estimator(fit) else pool.size
    with contextlib.closing(map_on_threads(resample, range(n_resamples), n_workers)) as outcomes:
        for number, (rows, similarity, stays) in enumerate(outcomes):
            similarities[number] = similarity
            drawn[rows] += 1
            stayed[rows] += stays
            pool.report_progress("resampling", number + 1, n_resamples)
    if isinstance(whole, Clustering):
        drawn[whole.dropped] = 0
    return Stability(
        jaccard=_shares(np.nansum(similarities, axis=0), np.isfinite(similarities).sum(axis=0)),
        row_stability=_shares(stayed, drawn),
        resamples=similarities,
        clusters=clusters,
        sizes=cluster_totals(labels, k),
        labels=labels,
    )


def _labels(fitted: Any, X: Any, n: int) -> Coded:
    coded = labels_of_rows(getattr(fitted, "labels_", fitted), X)
    if len(coded.codes) != n:
        raise ValueError(f"fit gave {count(len(coded.codes), 'label')} for {count(n, 'row')}")
    return coded


def _uses_an_estimator(fit: Any) -> bool:
    """An estimator keeps its last fit in itself, so two threads would mix up their answers."""
    if isinstance(fit, functools.partial):
        bound = [*fit.args, *fit.keywords.values()]
        return any(map(_is_estimator, bound)) or _uses_an_estimator(fit.func)
    used = [fit, getattr(fit, "__self__", None)]
    if inspect.isfunction(fit):
        outer = inspect.getclosurevars(fit)
        used += [*outer.nonlocals.values(), *outer.globals.values(), *(fit.__defaults__ or ())]
    return any(map(_is_estimator, used))


def _is_estimator(value: object) -> bool:
    return hasattr(type(value), "fit")


def _take_pairs(X: Any, rows: Indices, n: int) -> Any:
    if np.ndim(X) == 1:  # condensed: each row's distances to the later ones
        values, starts = np.asarray(X), condensed_position(n, rows, 0)
        return np.concatenate([values[start + rows[i + 1 :]] for i, start in enumerate(starts)])
    if hasattr(X, "iloc"):
        return X.iloc[rows, rows]
    return X[rows][:, rows] if is_sparse(X) else np.asarray(X)[np.ix_(rows, rows)]


def _best_matches(before: Indices, after: Indices, k: int) -> tuple[Doubles, NDArray[Any]]:
    """Each old cluster's Jaccard similarity to its best match, and whether each row is in that."""
    width = max(int(after.max()) + 1, 1)
    sizes = cluster_totals(before, k)
    cells, shared = unique_counts((before * width + after)[(before >= 0) & (after >= 0)])
    old, new = np.divmod(cells, width)
    similarities = shared / (sizes[old] + cluster_totals(after, width)[new] - shared)
    best = np.zeros(k)
    np.maximum.at(best, old, similarities)
    # Of equal matches the first is taken. `width` stands for none, and noise is matched with noise.
    matches = np.append(np.full(k, width), -1)
    is_best = similarities == best[old]
    np.minimum.at(matches, old[is_best], new[is_best])
    return np.where(sizes > 0, best, np.nan), matches[before] == after


def _shares(parts: Doubles, wholes: NDArray[Any]) -> Doubles:
    return parts / np.where(wholes > 0, wholes, np.nan)

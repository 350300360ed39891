"""Step 3 of `cluster`: which method to call, and with which options."""

from __future__ import annotations

import contextlib
import importlib.util
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from ..._core.seeds import integer_seed
from ..._input import Data
from ..._methods.clustering import Clustering
from ..._methods.density.hdbscan import default_min_samples, hdbscan
from ..._methods.density.lumbermark import lumbermark
from ..._methods.graph.nodes import nodes_from_neighbors, usual_n_neighbors
from ..._methods.graph.spectral import SHARPNESS, fit_spectral, spectral
from ..._methods.kmeans.kmeans import kmeans
from ..._methods.medoids.kmedoids import kmedoids
from ..._methods.mixtures.mixture import MixtureResult, mixture
from ..._methods.neighbors import nearest
from ..._metrics import Euclidean
from ..scores.compare import compare
from .neighbor_links import Links
from .reading import Reading

Method: TypeAlias = Callable[..., Clustering]

MAX_DROPPED = 0.2  # the share of incomplete rows that a method may leave out
_GRAPH_METHODS = lumbermark, spectral
_N_NEIGHBORS = 15
_MAX_MIXTURE_COLUMNS = 32
_MAX_TRIAL_ITERATIONS = 25
_MAX_EMBEDDING_VALUES = 10**6  # with more, spectral takes many seconds
_MAX_GRAPH_ROWS = 100_000  # with more, a graph method takes far longer than the others
_MAX_LEAK_RATIO = 2  # a mixture or k-means can win with up to so many times the least leak
_SAME_CLUSTERS = 0.9  # the adjusted Rand index above which two fits have nearly the same clusters
_NOISE_SIZE_RATIO = 20  # a cluster so many times smaller than the largest is taken for noise


@dataclass(frozen=True)
class Call:
    """A call to make, and why."""

    method: Method
    k: int | None
    why: str = ""
    options: dict[str, Any] = field(default_factory=dict)


class Trial(NamedTuple):
    """One method's fit to the sample."""

    method: Method
    fit: Clustering
    leak: float


def choose_method(reading: Reading, k: int, seed: int) -> Call:
    sample, has_missing = reading.sample, reading.incomplete_share > 0
    if sample is None or reading.categories is not None:
        why = "A mixture was fitted, as it alone weighs categories by what they tell of the groups."
        return _mixture_call(reading, k, why)
    if reading.incomplete_share > MAX_DROPPED or (has_missing and k == 1):
        why = "A mixture was fitted, as it uses incomplete rows without filling them in."
        return _mixture_call(reading, k, why)

    if sample.metric.center:
        by_centers = Call(kmeans, k)
    else:
        by_centers = Call(kmedoids, k, "", {"method": "clara"} if reading.exceeds_sample else {})
    if not 1 < k < sample.n:
        return by_centers
    trials = _try_methods(reading, sample, by_centers.method, k, seed)
    if not trials:
        return by_centers

    winner, why = _pick_winner(trials, avoids_graphs=has_missing or reading.n > _MAX_GRAPH_ROWS)
    if winner.method in _GRAPH_METHODS:
        return _dropping_incomplete_rows(Call(winner.method, k, why), reading)
    if not isinstance(winner.fit, MixtureResult):
        return replace(by_centers, why=why)
    if has_missing:
        return _mixture_call(reading, k, why)
    return Call(mixture, k, why, {"covariance": winner.fit.covariance})


def hdbscan_call(reading: Reading) -> Call:
    """For bent shapes. It raises the least size of a cluster, so that specks become noise."""
    assert reading.sample is not None
    why = (
        "The rows lie along bent shapes, which no centre describes.\n"
        "So hdbscan followed their density. It labels the rows between the clusters -1."
    )
    sizes = hdbscan(reading.sample).sizes
    min_size, options = sizes.max(initial=0) / _NOISE_SIZE_RATIO, {}
    if reading.n > reading.sample.n or (sizes < min_size).any():
        options["min_cluster_size"] = max(math.ceil(min_size * reading.n / reading.sample.n), 2)
        options["min_samples"] = default_min_samples(reading.n)
    return _dropping_incomplete_rows(Call(hdbscan, None, why, options), reading)


def _try_methods(
    reading: Reading, sample: Data, by_centers: Method, k: int, seed: int
) -> list[Trial]:
    """Fit each method that suits the table to the sample. The graph methods come last."""
    neighbors, distances = nearest(sample, min(_N_NEIGHBORS, sample.n - 1))
    has_missing = reading.incomplete_share > 0
    is_narrow = sample.schema.n_columns <= _MAX_MIXTURE_COLUMNS
    is_euclidean = isinstance(sample.metric, Euclidean) and sample.points is not None

    candidates: dict[Method, Callable[[], Clustering]] = {}
    if is_euclidean and (is_narrow or has_missing):
        candidates[mixture] = lambda: mixture(
            sample.rows,
            k,
            covariance="auto" if is_narrow else "spherical",
            max_iter=_MAX_TRIAL_ITERATIONS,
            seed=seed,
            threads=sample.pool.size,
        )
    if not has_missing:
        candidates[by_centers] = lambda: by_centers(sample, k, seed=seed)
    candidates[lumbermark] = lambda: lumbermark(sample, k)
    if reading.n * max(k, 10) <= _MAX_EMBEDDING_VALUES and importlib.util.find_spec("scipy"):
        few = usual_n_neighbors(sample.n)
        nodes = nodes_from_neighbors(sample, neighbors[:, :few], distances[:, :few], SHARPNESS)
        candidates[spectral] = lambda: fit_spectral(nodes, k, integer_seed(seed))

    links, trials = Links.of(neighbors, distances), []
    for number, (method, run) in enumerate(candidates.items()):
        sample.pool.report_progress("trying methods", number, len(candidates))
        with contextlib.suppress(ValueError):  # it cannot make k clusters of these rows
            fit = run()
            trials.append(Trial(method, fit, links.leak(fit.labels[~fit.dropped])))
    return trials


def _pick_winner(trials: list[Trial], avoids_graphs: bool) -> tuple[Trial, str]:
    """The trial that leaks least, or an earlier one that comes close; and the reason.

    A mixture or k-means draws smoother borders than a graph method. `avoids_graphs` says that a
    graph method would also drop incomplete rows, or take far longer.
    """
    best = min(trials, key=lambda trial: trial.leak)
    best_name = best.method.__name__
    leaks = ", ".join(f"{trial.method.__name__} {trial.leak:.1%}" for trial in trials)
    tried = (
        "Each method was judged by the share of its worst cluster's neighbours that lie outside it:"
        f"\n{leaks}."
    )
    for trial in trials:
        if trial is best or trial.method in _GRAPH_METHODS:
            break
        if trial.leak > _MAX_LEAK_RATIO * best.leak:
            continue
        start = f"{tried}\nOf these, {trial.method.__name__}"
        if compare(trial.fit.labels, best.fit.labels).adjusted_rand > _SAME_CLUSTERS:
            return trial, f"{start} has nearly the clusters of {best_name}, with smoother borders."
        if avoids_graphs and best.method in _GRAPH_METHODS:
            why = f"{start} comes close to {best_name}, and is better suited to fit every row."
            return trial, why
    return best, f"{tried}\nNone does better than {best_name}."


def _mixture_call(reading: Reading, k: int, why: str) -> Call:
    """For a table with categories or missing values. One cluster needs no reason for its method."""
    is_wide = reading.sample is not None and reading.sample.schema.n_columns > _MAX_MIXTURE_COLUMNS
    return Call(mixture, k, why if k > 1 else "", {"covariance": "spherical"} if is_wide else {})


def _dropping_incomplete_rows(call: Call, reading: Reading) -> Call:
    if not reading.incomplete_share:
        return call
    why = f"{call.why}\nIt cannot use the incomplete rows, which are labelled -1."
    return replace(call, why=why, options=call.options | {"missing": "drop"})

"""Clustering without naming a method. docs/cluster.md prints the rule."""

from __future__ import annotations

import contextlib
import importlib.util
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._core.checks import whole_number, without_warnings
from ..._core.display import count
from ..._core.seeds import integer_seed
from ..._core.types import Missing, ProgressOption, Scale, Seed
from ..._input import Metric, Options
from ..._input.names_and_weights import is_column_key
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
from .coordinates import coordinates, draw_rows
from .neighbor_links import Links
from .reading import SAMPLE_SIZE, STANDARDISED, Reading, read
from .shapes import ONE_CLOUD, Shape, find_shape

_MIN_ROWS = 10
_NEIGHBORS = 15
_WIDEST_MIXTURE = 32  # columns
_MAX_CLASSES = 20
# Another latent class must gain this share of what the last one did, since real columns are never
# quite independent within a class.
_MIN_CLASS_GAIN = 0.1
_TRIAL_STEPS = 25
_MAX_DROPPED = 0.2  # of the rows, for a method that takes no gaps
_NOISE_SIZE_RATIO = 20  # a cluster so many times smaller than the largest is taken for noise
_MANY_ROWS = 100_000
_LARGEST_EMBEDDING = 10**6  # values; beyond it spectral takes many seconds
_SAME_CLUSTERS = 0.9  # the adjusted Rand index above which two fits have nearly the same clusters
_LEAK_TOLERANCE = 2  # a mixture or k-means may still win at so many times the least leak


class Call(NamedTuple):
    """A call to make, and why."""

    method: Callable[..., Clustering]
    k: int | None
    why: str
    options: dict[str, Any] = {}  # noqa: RUF012 (it is never changed)


def cluster(
    X: Any,
    k: int | None = None,
    *,
    metric: Metric = None,
    scale: Scale | Literal["auto"] = "auto",
    missing: Missing = "raise",
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Any:
    """Cluster a table by the method that suits it, and say why.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        Numbers, times, categories or embeddings, with or without missing values.
    k : int, optional
        The number of clusters. By default it is found from the data, which takes at least 10 rows.
        It is 1 where the rows do not fall into groups.
    metric : str, metric object or function, optional
        By default cosine for sparse rows and embeddings, and otherwise Euclidean.
    scale : {"auto", "zscore", "range", "robust"} or None
        "auto" standardises the columns if their spreads differ widely and no metric is given.
    missing : {"raise", "drop"}
        Unless a metric is given or this is "drop", incomplete rows take part wherever they can.

    Returns
    -------
    Clustering
        The chosen method's own result. Its ``reason`` says what was tried and why this won, and
        ends with the call that repeats it.

    Notes
    -----
    Clusters are counted by the valleys of density between them, and bent ones are left to
    `hdbscan`. Then `mixture`, `kmeans`, `lumbermark` and `spectral` are tried, and the one that
    keeps near neighbours together best wins. Categories go to `mixture`. The manual has the whole
    rule. The choice looks at no more than 10,000 random rows; the chosen method then fits them all,
    in linear memory.

    Examples
    --------
    >>> import coterie as ct
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).normal(size=(300, 2))
    >>> ct.cluster(noise, seed=0).n_clusters
    1
    >>> result = ct.cluster(noise + np.repeat([[0, 0], [9, 0], [0, 9]], 100, axis=0), seed=0)
    >>> result.sizes
    array([100, 100, 100])
    >>> result.reason.splitlines()[-1]
    "ct.mixture(X, 3, covariance='spherical', seed=0)"
    """
    k, drawn = None if k is None else whole_number("k", k, 1), integer_seed(seed)
    seed = int(seed) if isinstance(seed, int | np.integer) else drawn % 10**6  # short, to print
    is_auto = isinstance(scale, str) and scale == "auto"
    given_scale: Any = None if is_auto else scale
    options = Options(metric, given_scale, missing, names, threads, progress)
    with without_warnings():  # the last fit gives those that matter
        reading = read(X, options, is_auto, seed)
        if k is None and reading.n < _MIN_ROWS:
            raise ValueError(
                f"X has {count(reading.n, 'row')}, too few to tell how many clusters there are; "
                f"pass k, or at least {_MIN_ROWS} rows"
            )
        shape = _shape(reading, seed) if k is None or reading.could_scale else ONE_CLOUD
        if shape == ONE_CLOUD and reading.could_scale:  # a narrow column may hold the clusters
            scaled = read(X, options._replace(scale="zscore"), False, seed)
            if (shape := _shape(scaled, seed)) != ONE_CLOUD:
                reading = scaled._replace(account=STANDARDISED)
        call = _choose(reading, k, seed) if k else _count_and_choose(reading, shape, seed, threads)
    keywords = _keywords(call, reading, missing, seed)
    arguments = [] if call.k is None else [call.k]
    result = call.method(X, *arguments, **keywords, names=names, threads=threads, progress=progress)
    lines = [reading.account, call.why]
    if reading.n > SAMPLE_SIZE:
        lines.append(f"The choice was made on {SAMPLE_SIZE:,} random rows.")
    lines += ["To repeat it:", _call_as_text(call.method, arguments, keywords, names)]
    vars(result)["reason"] = "\n".join(filter(None, lines))
    return result


def _keywords(call: Call, reading: Reading, missing: Missing, seed: int) -> dict[str, Any]:
    """Those that decide the result, and so are needed to repeat it."""
    keywords = {
        "metric": None if call.method is mixture else reading.metric,
        "scale": reading.scale,
        "missing": missing,
        **call.options,
        "seed": None if call.method in (hdbscan, lumbermark) else seed,
    }
    return {name: value for name, value in keywords.items() if value is not None}


def _call_as_text(method: Any, given: list[int], options: dict[str, Any], names: Any) -> str:
    words = ["X", *map(str, given)]
    for name, value in options.items():
        if callable(value):
            words.append(f"{name}={name}")
        elif (name, value) != ("missing", "raise"):
            words.append(f"{name}={'' if isinstance(value, str | int) else 'ct.'}{value!r}")
    if is_column_key(names):
        words.append(f"names={names if isinstance(names, str) else int(names)!r}")
    return f"ct.{method.__name__}({', '.join(words)})"


# How many clusters.


def _shape(reading: Reading, seed: int) -> Shape:
    if (sample := reading.sample) is None or sample.n < _MIN_ROWS:
        return ONE_CLOUD
    random = np.random.default_rng(seed)
    points = coordinates(sample, draw_rows(sample, SAMPLE_SIZE, random), random).smoothed
    return find_shape(sample.pool, points, seed)


def _count_and_choose(reading: Reading, shape: Shape, seed: int, threads: int | None) -> Call:
    (kind, k), codes = shape, reading.categories
    if kind == "bent" and codes is None and reading.incomplete <= _MAX_DROPPED:
        return _without_incomplete_rows(_by_density(reading), reading)
    if codes is not None and (classes := _count_classes(codes, seed, threads)) > k:
        k, found = classes, f"The categories go together in {classes} distinct patterns."
    elif kind == "arms":
        found = f"The rows lie along {k} arms that meet in the middle."
    elif k > 1:
        found = f"The rows fall into {k} groups with valleys of low density between them."
    else:
        lacks = (
            ["the density has no valley deeper than chance would give"] if reading.sample else []
        )
        if codes is not None:
            lacks.append("the categories form no distinct patterns")
        found = "There is no sign of structure, so all the rows are one cluster:\n"
        found += " and ".join(lacks) + "."
    call = _choose(reading, k, seed)
    return call._replace(why=f"{found}\n{call.why}".strip())


def _by_density(reading: Reading) -> Call:
    assert reading.sample is not None
    why = (
        "The rows lie along bent shapes, which no centre describes.\n"
        "So hdbscan followed their density. It labels the rows between the clusters -1."
    )
    sizes = hdbscan(reading.sample).sizes
    least = sizes.max(initial=0) / _NOISE_SIZE_RATIO
    if reading.n == reading.sample.n and (sizes >= least).all():
        return Call(hdbscan, None, why)
    size = max(math.ceil(least * reading.n / reading.sample.n), 2)
    options = {"min_cluster_size": size, "min_samples": default_min_samples(reading.n)}
    return Call(hdbscan, None, why, options)


def _count_classes(codes: Any, seed: int, threads: int | None) -> int:
    """By the ICL of Biernacki, Celeux and Govaert: BIC, plus a penalty for uncertain labels."""
    if codes.shape[1] < 2:
        return 1
    scores = []
    for k in range(1, _MAX_CLASSES + 1):
        try:
            fit = mixture(codes, k, kinds="nominal", n_init=4, tol=1e-4, seed=seed, threads=threads)
        except ValueError:  # there are not that many patterns
            return max(k - 1, 1)
        scores.append(fit.bic - 2 * np.log(fit.certainty).sum())
        gains = -np.diff(scores)
        if k > 1 and gains[-1] <= _MIN_CLASS_GAIN * gains[-2:-1].sum():
            return k - 1
    return _MAX_CLASSES


# Which method.


def _choose(reading: Reading, k: int, seed: int) -> Call:
    sample = reading.sample
    if sample is None or reading.categories is not None:
        why = "A mixture was fitted, as it alone weighs categories by what they tell of the groups."
        return _mixture(reading, k, why if k > 1 else "")
    if reading.incomplete > _MAX_DROPPED or (reading.incomplete and k == 1):
        why = "A mixture was fitted, as it uses incomplete rows without filling them in."
        return _mixture(reading, k, why if k > 1 else "")
    by_center: Any = kmeans if sample.metric.center else kmedoids
    center = Call(by_center, k, "")
    if by_center is kmedoids and reading.n > SAMPLE_SIZE:
        center = center._replace(options={"method": "clara"})
    if k == 1 or not (fits := _try_methods(reading, by_center, k, seed)):
        return center

    method, why = _verdict(fits, has_head_start=reading.incomplete > 0 or reading.n > _MANY_ROWS)
    if isinstance(fit := fits[method][0], MixtureResult):
        if reading.incomplete:
            return _mixture(reading, k, why)
        return Call(mixture, k, why, {"covariance": fit.covariance})
    call = center._replace(why=why) if method is by_center else Call(method, k, why)
    return _without_incomplete_rows(call, reading)


def _try_methods(
    reading: Reading, by_center: Any, k: int, seed: int
) -> dict[Any, tuple[Clustering, float]]:
    """Each method's fit to the sample and its leak, those with a model of the clusters first."""
    data = reading.sample
    assert data is not None
    if k >= data.n:
        return {}
    lists = nearest(data, min(_NEIGHBORS, data.n - 1))
    trials: dict[Any, Callable[[], Clustering]] = {}
    is_narrow = data.schema.n_columns <= _WIDEST_MIXTURE
    is_plain = isinstance(data.metric, Euclidean) and data.points is not None
    if is_plain and (is_narrow or reading.incomplete):
        options: Any = {"max_iter": _TRIAL_STEPS, "seed": seed, "threads": data.pool.size}
        options["covariance"] = "auto" if is_narrow else "spherical"
        trials[mixture] = lambda: mixture(data.rows, k, **options)
    if not reading.incomplete:
        trials[by_center] = lambda: by_center(data, k, seed=seed)
    trials[lumbermark] = lambda: lumbermark(data, k)
    if reading.n * max(k, 10) <= _LARGEST_EMBEDDING and importlib.util.find_spec("scipy"):
        few = usual_n_neighbors(data.n)
        nodes = nodes_from_neighbors(data, lists[0][:, :few], lists[1][:, :few], SHARPNESS)
        trials[spectral] = lambda: fit_spectral(nodes, k, integer_seed(seed))
    links, fits = Links.of(*lists), {}
    for number, (method, trial) in enumerate(trials.items()):
        data.pool.report_progress("trying methods", number, len(trials))
        with contextlib.suppress(ValueError):  # it cannot make k clusters of these rows
            fit = trial()
            fits[method] = fit, links.leak(fit.labels[~fit.dropped])
    return fits


def _verdict(fits: dict[Any, tuple[Clustering, float]], has_head_start: bool) -> tuple[Any, str]:
    """The method that leaks least, or one with a model if that is nearly as good.

    A model draws smoother borders than a graph does. It has a head start where the graph methods
    would drop incomplete rows, or take far longer.
    """
    least = min(fits, key=lambda method: fits[method][1])
    shares = ", ".join(f"{method.__name__} {leak:.1%}" for method, (_, leak) in fits.items())
    tried = (
        "Each method was judged by the share of its worst cluster's neighbours that lie outside it:"
        f"\n{shares}."
    )
    for method, (fit, leak) in fits.items():
        if method is least or method in (lumbermark, spectral):
            break
        if leak <= _LEAK_TOLERANCE * fits[least][1]:
            if compare(fit.labels, fits[least][0].labels).adjusted_rand > _SAME_CLUSTERS:
                ground = f"has nearly the clusters of {least.__name__}, with smoother borders"
            elif has_head_start and least in (lumbermark, spectral):
                ground = f"comes close to {least.__name__}, and is better suited to fit every row"
            else:
                continue
            return method, f"{tried}\nOf these, {method.__name__} {ground}."
    return least, f"{tried}\nNone does better than {least.__name__}."


def _mixture(reading: Reading, k: int, why: str) -> Call:
    is_wide = reading.sample is not None and reading.sample.schema.n_columns > _WIDEST_MIXTURE
    return Call(mixture, k, why, {"covariance": "spherical"} if is_wide else {})


def _without_incomplete_rows(call: Call, reading: Reading) -> Call:
    if not reading.incomplete:
        return call
    why = f"{call.why}\nIt cannot use the incomplete rows, which are labelled -1."
    return call._replace(why=why, options=call.options | {"missing": "drop"})

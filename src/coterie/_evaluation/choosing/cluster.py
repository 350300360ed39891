"""Clustering without naming a method, in the three steps that docs/cluster.md describes.

1. `reading.py` picks the metric and the scale, and draws a sample.
2. `shapes.py` counts the clusters in its numeric columns, and this file those in its categories.
3. `choose_method.py` tries the methods on it.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ..._core.checks import whole_number, without_warnings
from ..._core.display import count
from ..._core.seeds import integer_seed
from ..._core.types import Floats, Missing, ProgressOption, Scale, Seed
from ..._input import Metric, Options
from ..._input.names_and_weights import is_column_key
from ..._methods.density.hdbscan import hdbscan
from ..._methods.density.lumbermark import lumbermark
from ..._methods.mixtures.mixture import mixture
from .choose_method import MAX_DROPPED, Call, choose_method, hdbscan_call
from .coordinates import coordinates, draw_rows
from .reading import SAMPLE_SIZE, STANDARDIZED, Reading, read
from .shapes import ONE_CLOUD, Shape, find_shape

_MIN_ROWS = 10
_MAX_CLASSES = 20
# Another latent class must gain this share of what the last one did, since real columns are never
# quite independent within a class.
_MIN_CLASS_GAIN = 0.1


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
    if k is not None:
        k = whole_number("k", k, 1)
    seed = _printable_seed(seed)
    chooses_scale = isinstance(scale, str) and scale == "auto"
    given_scale: Any = None if chooses_scale else scale
    options = Options(metric, given_scale, missing, names, threads, progress)

    with without_warnings():  # the last fit gives those that matter
        reading = read(X, options, chooses_scale, seed)
        if k is None and reading.n < _MIN_ROWS:
            raise ValueError(
                f"X has {count(reading.n, 'row')}, too few to tell how many clusters there are; "
                f"pass k, or at least {_MIN_ROWS} rows"
            )
        shape = _shape(reading, seed) if k is None or reading.could_scale else ONE_CLOUD
        if shape == ONE_CLOUD and reading.could_scale:  # a narrow column may hold the clusters
            scaled = read(X, options._replace(scale="zscore"), False, seed)
            if (shape := _shape(scaled, seed)) != ONE_CLOUD:
                reading = scaled._replace(why=STANDARDIZED)

        why_k = ""
        suits_hdbscan = reading.categories is None and reading.incomplete_share <= MAX_DROPPED
        if k is None and shape.kind == "bent" and suits_hdbscan:
            call = hdbscan_call(reading)
        else:
            if k is None:
                k, why_k = _count_clusters(reading, shape, seed, threads)
            call = choose_method(reading, k, seed)

    keywords = _keywords(call, reading, missing, seed)
    arguments = [] if call.k is None else [call.k]
    result = call.method(X, *arguments, **keywords, names=names, threads=threads, progress=progress)
    lines = [reading.why, why_k, call.why]
    if reading.exceeds_sample:
        lines.append(f"The choice was made on {SAMPLE_SIZE:,} random rows.")
    lines += ["To repeat it:", _call_as_text(call, keywords, names)]
    vars(result)["reason"] = "\n".join(filter(None, lines))
    return result


def _printable_seed(seed: Seed) -> int:
    """The user's integer, or else a short one, since the reason prints it."""
    drawn = integer_seed(seed)  # also checks it
    return int(seed) if isinstance(seed, int | np.integer) else drawn % 10**6


def _shape(reading: Reading, seed: int) -> Shape:
    if (sample := reading.sample) is None or sample.n < _MIN_ROWS:
        return ONE_CLOUD
    random = np.random.default_rng(seed)
    points = coordinates(sample, draw_rows(sample, SAMPLE_SIZE, random), random).jittered
    return find_shape(sample.pool, points, seed)


def _count_clusters(
    reading: Reading, shape: Shape, seed: int, threads: int | None
) -> tuple[int, str]:
    """The number of clusters, and the evidence for it in words."""
    (kind, k), codes = shape, reading.categories
    if codes is not None and (n_classes := _count_latent_classes(codes, seed, threads)) > k:
        return n_classes, f"The categories go together in {n_classes} distinct patterns."
    if kind == "arms":
        return k, f"The rows lie along {k} arms that meet in the middle."
    if k > 1:
        return k, f"The rows fall into {k} groups with valleys of low density between them."
    findings = []
    if reading.sample is not None:
        findings.append("the density has no valley deeper than chance would give")
    if codes is not None:
        findings.append("the categories form no distinct patterns")
    evidence = " and ".join(findings)
    return 1, f"There is no sign of structure, so all the rows are one cluster:\n{evidence}."


def _count_latent_classes(codes: Floats, seed: int, threads: int | None) -> int:
    """Add classes while they lower the ICL: BIC plus a penalty for uncertain labels.

    The criterion is that of Biernacki, Celeux and Govaert.
    """
    if codes.shape[1] < 2:
        return 1
    last_icl, last_gain = 0.0, 0.0
    for k in range(1, _MAX_CLASSES + 1):
        try:
            fit = mixture(codes, k, kinds="nominal", n_init=4, tol=1e-4, seed=seed, threads=threads)
        except ValueError:  # there are not that many patterns
            return max(k - 1, 1)
        icl = fit.bic - 2 * np.log(fit.certainty).sum()
        if k > 1:
            if last_icl - icl <= _MIN_CLASS_GAIN * last_gain:
                return k - 1
            last_gain = last_icl - icl
        last_icl = icl
    return _MAX_CLASSES


def _keywords(call: Call, reading: Reading, missing: Missing, seed: int) -> dict[str, Any]:
    """The keywords that decide the result, and so are needed to repeat it."""
    keywords = {
        "metric": None if call.method is mixture else reading.metric,
        "scale": reading.scale,
        "missing": None if missing == "raise" else missing,
        **call.options,
        "seed": None if call.method in (hdbscan, lumbermark) else seed,
    }
    return {name: value for name, value in keywords.items() if value is not None}


def _call_as_text(call: Call, keywords: dict[str, Any], names: Any) -> str:
    words = ["X"] if call.k is None else ["X", str(call.k)]
    for name, value in keywords.items():
        if callable(value):  # the user's own metric, which has no text
            words.append(f"{name}={name}")
        elif isinstance(value, str | int):
            words.append(f"{name}={value!r}")
        else:  # a metric object
            words.append(f"{name}=ct.{value!r}")
    if is_column_key(names):
        words.append(f"names={names if isinstance(names, str) else int(names)!r}")
    return f"ct.{call.method.__name__}({', '.join(words)})"

"""k-means, spherical k-means and k-medians."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ... import _native
from ..._core.checks import one_of, real_number, whole_number
from ..._core.seeds import seed_stream
from ..._core.types import Missing, ProgressOption, Scale, Seed
from ..._input import Options
from .assignment import fitted_fields
from .effort import EFFORTS, Plan
from .limits import SizeLimits
from .problem import MAX_ITER, make_problem
from .result import KMeansResult
from .starts import read_init


def kmeans(
    X: Any,
    k: int,
    *,
    effort: Literal["quick", "normal", "thorough"] = "normal",
    min_size: int | None = None,
    max_size: int | None = None,
    metric: str | None = None,
    init: Any = "k-means++",
    n_init: int = 1,
    refine: bool | None = None,
    update: Literal["batch", "incremental"] = "batch",
    empty: Literal["farthest", "split"] = "farthest",
    trim: float = 0.0,
    max_iter: int = MAX_ITER,
    tol: float | None = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> KMeansResult:
    """Partition the rows around k centres.

    One Euclidean column is solved exactly, with the centres in rising order, unless ``init``,
    ``trim`` or a size limit stands in the way.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        n rows of d numeric columns. Sparse rows are never made dense.
    k : int
        The number of clusters. None comes out empty.
    effort : {"normal", "quick", "thorough"}
        How long to search. "quick" is for the centres of an index: it trains on a sample, stops
        early and does not refine, but still labels every row by its nearest centre. "thorough"
        refines about five times as long on a large table, and thirty times on a small one.
    min_size, max_size : int, optional
        The fewest and the most rows in a cluster, whatever their weights. Each assignment is then
        the cheapest within the limits, so a row may not be at its nearest centre, as it is in
        ``predict``. They cannot be combined with ``trim`` or incremental updates.
    metric : {"euclidean", "cosine", "manhattan"}, optional
        The centres are means (the default), directions or medians. Under cosine, a row of zeros
        is at 1 from every centre: it joins cluster 0 and moves no centre.
    init : {"k-means++", "random", "hierarchical", "bisecting"} or array of shape (k, d)
        Greedy k-means++; random rows; the centres of a sample that is clustered agglomeratively;
        the leaves of bisecting k-means; or the centres themselves, in X's units.
    n_init : int
        The number of starts. The cheapest result is kept.
    refine : bool, optional
        Search on from Lloyd's local optimum: split the costliest clusters and merge the closest,
        and on a small table also try random swaps, restarts and Hartigan's single-row moves. It is
        on by default, unless ``init`` gives the centres, the effort is "quick", or ``max_iter``
        cuts the run short before 100 iterations.
    update : {"batch", "incremental"}
        Move the centres after each pass (Lloyd), or after each change of label (MacQueen), which
        is serial and much slower.
    empty : {"farthest", "split"}
        An empty cluster restarts at the row farthest from its centre: of all the rows, or of
        the costliest cluster.
    trim : float
        The share of the rows, the farthest, to leave out of every update and label -1.
    max_iter : int
        The most iterations of a run.
    tol : float, optional
        Stop once an iteration lowers the cost by no more than this share of it. With 0, run until
        no label changes. It is 1e-6 by default, but up to 1e-3 after the refinement of many long
        rows, and 3e-3 for ``effort="quick"``.

    Returns
    -------
    KMeansResult

    Notes
    -----
    The labels are those of Lloyd's plain iterations [1]_ in float64; bounds [2]_ only skip work.
    The start is from [3]_, the refinement from [4]_, [5]_ and [6]_, and trimming from [7]_. An
    iteration takes O(nkd) time at worst. Memory is about 50 bytes a row and O(kd). Rows of 96
    columns or more add a byte a value and up to 256 a row. Float16 and int8 rows are read where
    they lie, but cosine works on a copy of X.

    One column [8]_ takes a sort and a few passes of O(n log n) time, whatever k is, in linear
    memory. Size limits [9]_ add about 40 bytes a row and up to 16 for each pair of clusters.

    References
    ----------
    .. [1] S. Lloyd, "Least squares quantization in PCM", 1982.
    .. [2] G. Hamerly, "Making k-means even faster", 2010.
    .. [3] D. Arthur and S. Vassilvitskii, "k-means++: the advantages of careful seeding", 2007.
    .. [4] B. Fritzke, "Breathing k-means", 2020.
    .. [5] J. Hartigan, "Clustering algorithms", 1975.
    .. [6] P. Fränti, "Efficiency of random swap clustering", 2018.
    .. [7] J. Cuesta-Albertos, A. Gordaliza and C. Matrán, "Trimmed k-means", 1997.
    .. [8] W. Fisher, "On grouping for maximum homogeneity", 1958.
    .. [9] P. Bradley, K. Bennett and A. Demiriz, "Constrained k-means clustering", 2000.

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.kmeans([[0, 0], [0, 2], [9, 0], [9, 2]], 2, seed=0)
    >>> sorted(result.centers.tolist()), result.cost
    ([[0.0, 1.0], [9.0, 1.0]], 4.0)
    """
    k, n_init = whole_number("k", k, 1), whole_number("n_init", n_init, 1)
    max_iter = whole_number("max_iter", max_iter, 1)
    tol = None if tol is None else real_number("tol", tol, 0)
    is_quick = one_of("effort", effort, EFFORTS) == "quick"
    incremental = one_of("update", update, ("batch", "incremental")) == "incremental"
    split_empty = one_of("empty", empty, ("farthest", "split")) == "split"
    if one_of("refine", refine, (None, True, False)) is None:
        refine = isinstance(init, str) and not is_quick
    if (trim := real_number("trim", trim, 0)) >= 1:
        raise ValueError(f"trim is a share of the rows, so it must be below 1; it is {trim:g}")
    limits = SizeLimits.read(min_size, max_size)
    if limits and (trim or incremental):
        other = "trim; remove the outliers first" if trim else 'update="incremental"'
        raise ValueError(f"min_size and max_size cannot be combined with {other}")
    seeds = seed_stream(seed)
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    problem = make_problem(X, options, keeps_compact=True)
    limits.check(problem.data, k)
    is_line = problem.center == "mean" and problem.data.schema.n_columns == 1
    exact = is_line and not trim and isinstance(init, str) and init == "k-means++"
    start = read_init(problem, init, k, exact=exact, parts_copies=bool(limits))
    search = EFFORTS[effort] if refine else 0
    plan = Plan(k, max_iter, tol, incremental, split_empty, trim, 0 if exact else search)

    def run() -> _native.Model:
        if limits:  # their search starts from the best fit without them
            model = plan.fit(problem, start, seeds) if search else plan.start(problem, start, seeds)
            limits.iterate(problem.data, model, max_iter, plan.final_tol, search, next(seeds))
            return model
        return (plan.fit_quickly if is_quick and not exact else plan.fit)(problem, start, seeds)

    is_random = isinstance(start, str) or (search and (limits or not exact))
    best = min((run() for _ in range(n_init if is_random else 1)), key=lambda model: model.cost)
    if exact and limits and (np.diff(best.centers(), axis=0) < 0).any():
        best.start_at(np.sort(best.centers(), axis=0))
        limits.iterate(problem.data, best, max_iter, plan.final_tol)
    return KMeansResult(**fitted_fields(problem, best, trim), **limits._asdict())

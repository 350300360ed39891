"""k-medoids: the result, and the public function."""

from __future__ import annotations

import sys
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np

from ... import _native
from ..._core.cached import cached_property
from ..._core.checks import one_of, too_few_rows, whole_number
from ..._core.machine import new_array
from ..._core.seeds import seed_stream
from ..._core.types import Doubles, Floats, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Data, Metric, Options, Rows, prepare, prepare_new
from ..._input.table import as_array, refuse_dask
from ..._plot.plane import Plane
from ..._storage import require, within
from ..clustering import Clustering, clustering_fields
from ..row_index import FittedRows, check_fitted_rows, rows_for_predict
from .assign import assign, medoid_columns, nearest_medoids, space_for_predict
from .clara import clara, default_sample_size
from .search import Search, eligible_rows, fastest_space

_DRAWN_STARTS = ("k-medoids++", "random")
_MAX_COUNTED_ROWS = 3000  # finding the distinct ones takes all their distances


class KMedoidsResult(Clustering):
    """What `kmedoids` returns: a `Clustering` with a row of the input for each cluster.

    Attributes
    ----------
    medoids : ndarray of int
        Each cluster's medoid, as a position among the input's rows.
    cost : float
        The weighted sum of the distances from the rows to their medoids.
    cluster_costs : ndarray
        Each cluster's share of the cost.
    n_iter, n_swaps : int
        The passes over the candidates, and the swaps made, in the best run before refinement.
    converged : bool
        Whether no single swap lowers the cost (for CLARA, that of the sample).
    medoid_rows : array or None
        The medoids as the metric reads them, for `predict`. None for precomputed distances.
    """

    medoids: Annotated[Indices, "k"]
    cost: float
    cluster_costs: Annotated[Doubles, "k"]
    n_iter: int
    n_swaps: int
    converged: bool
    medoid_rows: Annotated[Rows | None, "k *"]

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row's nearest medoid; of tied ones, the first.

        After a fit with ``metric="precomputed"``, X has a row for each new point, with its
        distances to all fitted rows. A row that the fit would have dropped gets -1.
        """
        if self.medoid_rows is None:
            return np.asarray(self.transform(X).argmin(axis=1))
        assert self.schema is not None
        data = prepare_new(self.schema, X, threads, progress)
        labels, _ = nearest_medoids(*self._fitted.align(data))
        return data.expand(labels, -1)

    @cached_property
    def _fitted(self) -> FittedRows[_native.Space]:
        assert self.medoid_rows is not None
        return FittedRows(self.medoid_rows, space_for_predict)

    def transform(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Floats:
        """Each row's distance to each medoid; NaN for a dropped row. X is as in `predict`."""
        if self.medoid_rows is None:
            return medoid_columns(X, len(self.labels), self.medoids)
        assert self.schema is not None
        data = prepare_new(self.schema, X, threads, progress)
        new, fitted = self._fitted.align(data)
        out = new_array(
            (new.n, fitted.n), fitted.dtype, "{:,} x {:,} distances", "Pass blocks of rows."
        )
        _native.cdist(data.pool, new.space, fitted, out)
        return data.expand(out, np.nan)

    def _centers_on(self, plane: Plane) -> Doubles:
        return plane.points[self.medoids]

    def _facts(self) -> dict[str, object]:
        return {"cost": self.cost, "converged": self.converged}

    def _cluster_columns(self) -> dict[str, Any]:
        medoids = self.medoids if self.names is None else self.names[self.medoids]
        return {**super()._cluster_columns(), "medoid": medoids, "cost": self.cluster_costs}

    def _check(self) -> None:
        super()._check()
        require(len(self.medoids) and within(self.medoids, 0, len(self.labels)), "no such row")
        check_fitted_rows(self.medoid_rows, len(self.medoids), self.schema)


def kmedoids(
    X: Any,
    k: int,
    *,
    metric: Metric = None,
    method: Literal["fasterpam", "pam", "clara"] = "fasterpam",
    init: Any = None,
    n_init: int | None = None,
    refine: bool | None = None,
    max_iter: int | None = None,
    sample_size: int | None = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> KMedoidsResult:
    """Choose k rows so that the distances from all rows to the nearest of them have a low sum.

    Parameters
    ----------
    X : array, data frame or sparse array
        n rows, or with ``metric="precomputed"`` their square or condensed distances.
    method : {"fasterpam", "pam", "clara"}
        FasterPAM makes each swap that helps as soon as it is found, and PAM only the best of each
        pass; both end where no single swap helps. CLARA runs FasterPAM on samples, and keeps the
        medoids that serve all rows best.
    init : {"k-medoids++", "random", "build"} or k row positions, optional
        The start: "build" for PAM, else "k-medoids++". Given positions keep their order, so that
        cluster j starts from entry j. Otherwise the medoids are returned in ascending order.
    n_init : int, optional
        The number of runs, of which the best is kept: 1, or 5 samples for CLARA. A start that is
        not drawn is run once, except on samples.
    refine : bool, optional
        On a table of up to several hundred rows, search on from each run's local optimum by random
        swaps and restarts. It is on by default for FasterPAM from a drawn start.
    max_iter : int, optional
        The most passes over the candidates; by default no limit. 0 returns the start.
    sample_size : int, optional
        For CLARA; by default 40k, and at least 2,000.

    Returns
    -------
    KMedoidsResult

    Notes
    -----
    A pass takes at most n² distances, whatever k is. FasterPAM needs a few passes, and PAM one for
    each swap. A CLARA run takes a few times sample_size², and nk. Memory is linear: one packed copy
    of the rows and about 150 bytes a row. Distances that are slow to compute are kept in a matrix
    if that takes at most 128 MiB.

    References
    ----------
    Kaufman and Rousseeuw, Finding Groups in Data (1990), for PAM and CLARA. Schubert and
    Rousseeuw, Fast and eager k-medoids clustering (2021), for the pricing of swaps and FasterPAM.

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.kmedoids([[0], [1], [2], [10], [11], [15]], 2, seed=0)
    >>> result.medoids, result.labels, result.cost
    (array([1, 4]), array([0, 0, 0, 1, 1, 1]), 7.0)
    >>> result.predict([[3], [9]])
    array([0, 1])
    """
    k = whole_number("k", k, 1)
    one_of("method", method, ("fasterpam", "pam", "clara"))
    if n_init is None:
        n_init = 5 if method == "clara" else 1
    n_init = whole_number("n_init", n_init, 1)
    max_iter = sys.maxsize if max_iter is None else whole_number("max_iter", max_iter, 0)
    size = _sample_size(sample_size, method, k)
    seeds = seed_stream(seed)
    one_of("refine", refine, (None, True, False))
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    data = prepare(X, options)
    if k > data.n:
        raise _more_than_rows(k, data)
    start = _read_start(init, method, k, data)
    is_drawn = isinstance(start, str) and start in _DRAWN_STARTS
    is_eager = method != "pam"
    refine = is_drawn and is_eager if refine is None else refine
    uses_samples = size < (data.n if data.weights is None else np.count_nonzero(data.weights))
    space = data.space if uses_samples or max_iter == 0 else fastest_space(data)
    search = Search(data.pool, space, k, start, is_eager, max_iter, refine, eligible_rows(data))
    search = search.weighted(data.weights)
    if uses_samples:
        found, assignment = clara(search, data, size, islice(seeds, n_init))
    else:
        runs = map(search.run, islice(seeds, n_init if is_drawn else 1))
        assigned = ((run, assign(data, run.medoids)) for run in runs)
        found, assignment = min(assigned, key=lambda pair: pair[1].cost)
    return KMedoidsResult(
        **clustering_fields(data, assignment.labels, k),
        medoids=data.input_rows(found.medoids),
        cost=assignment.cost,
        cluster_costs=np.asarray(np.bincount(assignment.labels, assignment.costs, k), float),
        n_iter=found.n_iter,
        n_swaps=found.n_swaps,
        converged=found.converged,
        medoid_rows=rows_for_predict(data, found.medoids),
    )


def _sample_size(sample_size: int | None, method: str, k: int) -> int:
    if method == "clara":
        size = default_sample_size(k) if sample_size is None else sample_size
        return whole_number("sample_size", size, k)
    if sample_size is not None:
        raise ValueError(f'sample_size needs method="clara"; method={method!r} uses every row')
    return sys.maxsize


def _more_than_rows(k: int, data: Data) -> ValueError:
    if data.n > _MAX_COUNTED_ROWS:
        return ValueError(f"k={k} clusters need {k} distinct rows, but X has {data.n} rows in all")
    every_row = Search(data.pool, data.space, data.n, "random", True, 0).weighted(data.weights)
    return too_few_rows(k, every_row.attempt(0).n_distinct)


def _read_start(init: Any, method: str, k: int, data: Data) -> str | Indices:
    """A start's name, or the given medoids' positions among the rows that take part."""
    start = read_init(init, method, k, len(data.dropped))
    if isinstance(start, str):
        return start
    refuse_dropped(start[data.dropped[start]])
    return np.cumsum(~data.dropped, dtype=np.intp)[start] - 1


def read_init(init: Any, method: str, k: int, n: int) -> str | Indices:
    if init is None:
        return "build" if method == "pam" else "k-medoids++"
    if isinstance(init, str):
        return one_of("init", init, (*_DRAWN_STARTS, "build"))
    refuse_dask(init, "init")
    rows = as_array(init, "init")
    if rows.shape != (k,) or rows.dtype.kind not in "iu":
        raise ValueError(
            f"init must be a name, or the positions of k={k} rows as integers; it has shape "
            f"{rows.shape} and type {rows.dtype}"
        )
    if (outside := rows[(rows < 0) | (rows >= n)]).size:
        raise ValueError(f"init holds {outside[0]}, but the rows of X are 0 to {n - 1}")
    return rows


def refuse_dropped(dropped: Indices) -> None:
    if dropped.size:
        raise ValueError(f"init holds row {dropped[0]}, which is dropped for its missing values")

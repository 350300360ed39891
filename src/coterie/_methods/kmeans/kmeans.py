"""k-means, spherical k-means and k-medians."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import numpy as np

from ..._core.checks import one_of, real_number, whole_number
from ..._core.docs import parameters_as_in
from ..._core.seeds import integer_seed, seed_stream
from ..._core.types import Doubles, Floats, Indices, Missing, ProgressOption, Scale, Seed
from ..._input import Data, Options, prepare_new
from ..._input.names_and_weights import read_weights, split_names, split_weights
from ..._input.row_order import positions_in, row_keys
from .assignment import fitted_fields, has_few_entries, labels_and_distances, result_fields
from .batches import add_batch
from .centered import CenteredResult
from .edits import Editor
from .limits import SizeLimits
from .problem import MAX_ITER, Problem, make_problem
from .runs import EFFORTS, Runs
from .starts import read_init


class KMeansResult(CenteredResult):
    """What `kmeans` returns.

    `split`, `add_center`, `disperse`, `merge` and `refine` take the rows again, which keep their
    weights unless ``sample_weight`` gives others. Each changes the centres, runs up to ``max_iter``
    of Lloyd's iterations from there, within the fit's size limits, and returns a new result.

    Attributes
    ----------
    cluster_costs : ndarray of shape (k,)
        Each cluster's sum of squared distances, of 1 - cosine, or of Manhattan distances.
    distances : ndarray of shape (n,)
        From each row to its centre, in scaled units; for a trimmed row, to the nearest one.
    masses : ndarray of shape (k,)
        The weight behind each centre; for cosine, the length of the sum of its unit rows.
    trim, trim_distance : float
        The share that was trimmed, and the greatest distance that is kept.
    sample_weight : ndarray of shape (n,) or None
        The weights of the fit; 0 for a dropped row.
    min_size, max_size : int or None
        The limits of the fit.

    Examples
    --------
    >>> import coterie as ct
    >>> X = [[0], [1], [10], [11], [30], [31]]
    >>> two = ct.kmeans(X, 2, init=[[0], [30]])
    >>> three = two.split(X, seed=0)
    >>> two.cost, three.cost, three.merge(X).cost
    (101.5, 1.5, 101.5)
    >>> two.predict([[4], [25]])
    array([0, 1])
    """

    cluster_costs: Annotated[Doubles, "k"]
    distances: Annotated[Doubles, "n"]
    masses: Annotated[Doubles, "k"]
    trim: float
    trim_distance: float
    sample_weight: Annotated[Doubles | None, "n"] = None
    min_size: int | None = None
    max_size: int | None = None

    @property
    def breaks(self) -> Floats | None:
        """For one column, the k - 1 rising values midway between the centres; otherwise None."""
        if self.centers.shape[1] > 1:
            return None
        centers = np.sort(self.centers[:, 0])
        return centers[:-1] / 2 + centers[1:] / 2

    @property
    def _limits(self) -> SizeLimits:
        return SizeLimits.read(self.min_size, self.max_size)

    @property
    def total_cohesion(self) -> float | None:
        """For cosine, the sum of each row's similarity to its centre; otherwise None."""
        return float(self.masses.sum()) if self.schema.metric.center == "direction" else None

    def predict(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Indices:
        """The cluster of each row of X; -1 where the fit would drop or trim it."""
        keeps_compact = self.schema.metric.center != "direction"
        data = prepare_new(self.schema, X, threads, progress, keeps_compact=keeps_compact)
        return data.expand(self._label(self._problem_of(data)), -1)

    def _problem_of(self, data: Data) -> Problem:
        is_direct = self.trim == 0 and has_few_entries(data)
        return Problem(data, self.scaled_centers, self._kept.largest, keeps_columns=is_direct)

    def _label(self, problem: Problem) -> Indices:
        """The rule of `predict`, which a bisecting result overrides."""
        return self._nearest(problem)

    def _nearest(self, problem: Problem) -> Indices:
        if self.trim == 0 and problem.is_zero is None:
            return self._kept.label(problem)
        return labels_and_distances(problem, self._kept.assign(problem), self.trim_distance)[0]

    def update(
        self,
        X_new: Any,
        *,
        sample_weight: Any = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> KMeansResult:
        """Fold a batch into the centres, each the mean of all the rows that it has been given.

        The new result's labels, sizes and costs are the batch's. Time is O(nkd) for n new rows.

        Parameters
        ----------
        X_new : array, data frame or sparse matrix
            The batch, with the columns of the fit.
        """
        if self.schema.metric.center == "median":
            raise ValueError(
                'a median cannot be updated without its earlier rows; with metric="manhattan", '
                "call kmeans on all the rows with init=result.centers"
            )
        if self._limits:
            raise ValueError(
                "min_size and max_size cannot be kept without the earlier rows; "
                "call kmeans on all the rows with init=result.centers"
            )
        X_new, sample_weight = split_weights(X_new, sample_weight)
        data = prepare_new(self.schema, X_new, threads, progress)
        data.names, data.row_keys = split_names(X_new, None)[1], row_keys(X_new)
        problem = self._weighted_problem(data, sample_weight)
        masses = self.masses.copy()
        moved, centers = add_batch(problem, self._nearest(problem), self.scaled_centers, masses)
        kept = self._kept.with_moves(problem, moved, centers)
        assignment = kept.assign(problem)
        fields = result_fields(problem, kept.values, assignment, self.trim, self.trim_distance)
        fields["masses"] = masses
        result = KMeansResult(**fields, n_iter=1, converged=False)
        vars(result)["_kept"] = kept  # so that the next batch need not encode the centres again
        return result

    def refine(self, X: Any, *, seed: Seed = None, **options: Any) -> KMeansResult:
        """Lower the cost at the same k, by the search of ``kmeans(refine=True)``.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            The rows of the fit, matched as in `profile`.
        **options
            `sample_weight`, `max_iter`, `threads` and `progress`, as for `kmeans`.
        """
        seed = integer_seed(seed)
        return KMeansResult(**self._editor(X, **options).refine(seed))

    @parameters_as_in(refine)
    def split(
        self, X: Any, j: int | None = None, *, seed: Seed = None, **options: Any
    ) -> KMeansResult:
        """Split cluster j by 2-means; by default the one whose split lowers the cost most.

        One half keeps the number j, and the other becomes the last cluster.

        Parameters
        ----------
        j : int, optional
            The cluster to split.
        """
        j, seeds = self._read_cluster("j", j), seed_stream(seed)
        return KMeansResult(**self._editor(X, **options).split(j, seeds))

    @parameters_as_in(refine)
    def add_center(self, X: Any, **options: Any) -> KMeansResult:
        """Start a last cluster at the row that is farthest from its centre."""
        return KMeansResult(**self._editor(X, **options).add_center())

    @parameters_as_in(refine)
    def disperse(self, X: Any, j: int | None = None, **options: Any) -> KMeansResult:
        """Send cluster j's rows to the others; by default those that raise the cost least.

        Later clusters' numbers fall by one.

        Parameters
        ----------
        j : int, optional
            The cluster to remove.
        """
        j = self._read_cluster("j", j, removes_one=True)
        return KMeansResult(**self._editor(X, **options).disperse(j))

    @parameters_as_in(refine)
    def merge(
        self, X: Any, a: int | None = None, b: int | None = None, **options: Any
    ) -> KMeansResult:
        """Join clusters a and b; where one or both are left open, as raises the cost least.

        The union takes the lower number, and the numbers above the higher one fall by one.

        Parameters
        ----------
        a, b : int, optional
            The clusters to join.
        """
        a, b = self._read_cluster("a", a, removes_one=True), self._read_cluster("b", b)
        if a is not None and a == b:
            raise ValueError(f"a and b must be different clusters; both are {a}")
        return KMeansResult(**self._editor(X, **options).merge(a, b))

    def _read_cluster(self, name: str, j: int | None, removes_one: bool = False) -> int | None:
        if removes_one and self.n_clusters == 1:
            raise ValueError("there is only 1 cluster, and it must stay")
        return None if j is None else whole_number(name, j, 0, self.n_clusters - 1)

    def _editor(
        self,
        X: Any,
        *,
        sample_weight: Any = None,
        max_iter: int = MAX_ITER,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Editor:
        max_iter = whole_number("max_iter", max_iter, 0)
        X, sample_weight = split_weights(X, sample_weight)
        data = prepare_new(self.schema, X, threads, progress)
        if len(data.dropped) == len(self.labels):  # the fit's own rows keep names and weights
            positions = positions_in(self, X)
            data.names = None if self.names is None else self.names[positions]
            if sample_weight is None and self.sample_weight is not None:
                sample_weight = self.sample_weight[positions]
        else:
            data.names = split_names(X, None)[1]
        data.row_keys = row_keys(X, self.schema.hash_table(X) if self.schema.columns else None)
        problem = self._weighted_problem(data, sample_weight)
        return Editor(problem, self.scaled_centers, self.trim, self._limits, max_iter)

    def _weighted_problem(self, data: Data, sample_weight: Any) -> Problem:
        weights = read_weights(sample_weight, len(data.dropped), data.dropped)
        data.weights = weights if data.n else None
        return Problem(data, self.scaled_centers, self._kept.largest)

    def _facts(self) -> dict[str, object]:
        cohesion = {} if self.total_cohesion is None else {"total cohesion": self.total_cohesion}
        return super()._facts() | cohesion

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "cost": self.cluster_costs}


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
    start = read_init(problem, init, k, splits_copies=bool(limits))
    budget = EFFORTS[effort] if refine else 0
    runs = Runs(
        problem, seeds, k, max_iter, tol, incremental, split_empty, trim, limits, budget, is_quick
    )
    is_one_column = problem.center == "mean" and problem.data.schema.n_columns == 1
    if is_one_column and not trim and isinstance(init, str) and init == "k-means++":
        model = runs.best_of_one_column(start, n_init)
    else:
        model = runs.best(start, n_init)
    return KMeansResult(**fitted_fields(problem, model, trim), **limits._asdict())

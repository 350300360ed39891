"""The result of a flat clustering, which each method extends."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._core.arrays import cluster_totals
from .._core.checks import one_of, whole_number
from .._core.display import count
from .._core.result import Result
from .._core.threads import make_pool
from .._core.types import Axes, Doubles, Flags, Indices, ProgressOption
from .._describing.columns import Columns
from .._describing.explain.explanation import Explanation, explain
from .._describing.profile import profile
from .._describing.projection import project
from .._input import Data, Schema
from .._input.row_order import RowKeys, in_fit_order
from .._plot.clusters import draw_clusters
from .._plot.outlines import Outline
from .._plot.plane import Plane
from .._plot.style import axes
from .._storage import require, within

_MAX_NAMED_ROWS, _MAX_NAMES = 60, 500  # in a picture: by default, and at all


class Clustering(Result):
    """A flat clustering. ``np.asarray(result)`` gives its labels.

    Attributes
    ----------
    labels : ndarray of int
        Each input row's cluster, from 0. Noise and dropped rows have -1.
    sizes : ndarray of int
        The number of rows in each cluster.
    dropped : ndarray of bool
        The rows that missing values kept out of the fit.
    names : ndarray or None
        The rows' names.
    schema : Schema or None
        The metric, columns and scaling of the fit.
    reason : str or None
        From `cluster`: what it tried, why it chose this, and in the last line the call to repeat.
    """

    labels: Annotated[Indices, "n"]
    sizes: Annotated[Indices, "k"]
    dropped: Annotated[Flags, "n"]
    names: Annotated[NDArray[Any] | None, "n"]
    schema: Schema | None
    reason: str | None = None
    _row_keys: RowKeys | None = None

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.sizes)

    @property
    def is_noise(self) -> Flags:
        """The rows that are in no cluster. Dropped rows are not noise."""
        return (self.labels < 0) & ~self.dropped

    @property
    def kinds(self) -> dict[Hashable, str] | None:
        """The kind that the fit gave each column, by name or position."""
        return None if self.schema is None else self.schema.kinds

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.labels, dtype) if copy else np.asarray(self.labels, dtype)

    def profile(self, table: Any, *, detail: bool = False) -> Any:
        """Describe each cluster beside the whole, in the table's own units.

        Parameters
        ----------
        table : data frame or array
            The rows of the fit, with any columns, fitted or not. After a fit on a frame they may
            be in another order, and are matched by their values or else by a pandas index.
        detail : bool
            Add each column's spread (``"x sd"``), its difference from the whole table in that
            table's standard deviations (``"x vs all"``), and what ``"stands out"``, in words.

        Returns
        -------
        data frame of the table's kind, or a dict of columns for an array
            A row for each cluster, one for any noise, and ``"all"``. It gives the size, the mean of
            each column of numbers or times, and the commonest value of any other column with its
            share. Missing values are skipped.

        Examples
        --------
        >>> import coterie as ct
        >>> table = {"age": [23, 25, 31, 58, 61, 64], "visits": [1, 3, 2, 2, 1, 3]}
        >>> ct.agglomerative(table).cut(2).profile(table, detail=True)
        cluster  size  stands out    age  age sd  age vs all  visits  visits sd  visits vs all
              0     3     low age  26.33   4.163     -0.8998       2          1              0
              1     3    high age     61       3      0.8998       2          1              0
            all     6              43.67   19.26           0       2     0.8944              0
        """
        one_of("detail", detail, (True, False))
        columns, is_noise = self._columns_of(table), self.is_noise
        titles = [*range(self.n_clusters), *(["noise"] if is_noise.any() else [])]
        return profile(columns, np.where(is_noise, self.n_clusters, self.labels), titles, detail)

    def explain(
        self,
        table: Any,
        *,
        max_leaves: int | None = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Explanation:
        """Describe each cluster by a short rule, in the table's own columns and units.

        The rules are the leaves of a small threshold tree, as proposed by Dasgupta, Frost,
        Moshkovitz and Rashtchian (2020). It is grown from the labels alone, by Gini's impurity, so
        it suits every method. After one sort of each column, time is O(nd) for each level of the
        tree. Memory is about 16 bytes for each value, also of a sparse matrix's zeros.

        Parameters
        ----------
        table : data frame or array
            The rows of the fit, matched as in `profile`, with any columns: numbers, times and
            categories, complete or not, fitted or not. Names and ids are passed over.
        max_leaves : int, optional
            The most leaves of the tree, each of which is a clause of a rule. By default a leaf is
            added only if it puts right about 5% of a cluster.

        Examples
        --------
        >>> import coterie as ct
        >>> table = {"age": [23, 25, 31, 58, 61, 64], "visits": [1, 3, 2, 2, 1, 3]}
        >>> ct.agglomerative(table).cut(2).explain(table).rules
        ('age <= 40', 'age > 40')
        """
        if max_leaves is not None:
            max_leaves = whole_number("max_leaves", max_leaves, 1)
        pool, columns = make_pool(threads, progress), self._columns_of(table)
        return explain(pool, columns, self.labels, self.n_clusters, ~self.dropped, max_leaves)

    def plot(
        self,
        X: Any,
        columns: Sequence[Hashable] | None = None,
        *,
        outline: Outline = "auto",
        show_names: bool | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the clusters, and their centres if the method has any. Returns the axes.

        Parameters
        ----------
        X : data frame or array
            The rows of the fit, matched as in `profile`, or their distances.
        columns : two names or positions
            Any two columns of X. By default the fit's own if it had at most two, and else the
            leading principal components of the rows as the fit scaled them.
        outline : {"auto", "hull", "ellipse", None}
            What to draw around each cluster: its convex hull, or the ellipse that holds 95% of a
            Gaussian. By default a mixture has ellipses, and other clusters have hulls unless those
            would cover other clusters, as around rings.
        show_names : bool, optional
            Whether to write the rows' names beside them. By default, for up to 60 rows whose names
            are not numbers. It takes up to 500, and leaves out a name for which there is no room.
        """
        one_of("outline", outline, ("auto", "hull", "ellipse", None))
        plane = project(in_fit_order(self, X), self.schema, columns, self._is_unit_free())
        n = len(plane.points)
        self._check_length(n, "X")
        if one_of("show_names", show_names, (None, True, False)) is None:
            is_few = n <= _MAX_NAMED_ROWS and self.names is not None
            show_names = is_few and np.asarray(self.names).dtype.kind not in "iuf"
        elif show_names and n > _MAX_NAMES:
            raise ValueError(f"show_names takes at most {_MAX_NAMES} rows, and X has {n:,}")
        names = (np.arange(n) if self.names is None else self.names) if show_names else None
        if outline == "auto" and not plane.is_continuous:
            outline = None
        if ax is None:
            ax = axes(None, (7.2, 4.8) if self.n_clusters <= 20 and names is None else (9, 6.5))
            plane.keep_shapes(ax)
        self._draw(ax, plane, outline=outline, names=names)
        plane.label(ax)
        return ax

    def _is_unit_free(self) -> bool:
        """Whether the method finds the same clusters in any units of the columns."""
        return False

    def _columns_of(self, table: Any) -> Columns:
        columns = Columns(in_fit_order(self, table), self.schema, "table")
        self._check_length(columns.n, "table")
        return columns

    def _check_length(self, n: int, argument: str) -> None:
        if n != len(self.labels):
            raise ValueError(
                f"{argument} has {count(n, 'row')}, but the clustering has {len(self.labels):,}"
            )

    def _centers_on(self, plane: Plane) -> Doubles | None:
        """Where a picture marks the clusters. By default at their `centers`, if they have any."""
        return plane.place(self.centers) if hasattr(self, "centers") else None

    def _draw(self, ax: Axes, plane: Plane, **options: Any) -> None:
        centers = self._centers_on(plane)
        points = np.where(self.dropped[:, np.newaxis], np.nan, plane.points)
        draw_clusters(ax, points, self.labels, centers=centers, is_whole=plane.is_whole, **options)

    def _count_dropped(self) -> int:
        return int(self.dropped.sum())

    def _extent(self) -> list[str]:
        n, n_dropped = len(self.labels), self._count_dropped()
        left_out = {"noise": n - n_dropped - int(self.sizes.sum()), "dropped": n_dropped}
        counts = [count(n, "row"), count(self.n_clusters, "cluster")]
        return counts + [f"{size:,} {word}" for word, size in left_out.items() if size]

    def _shown(self) -> tuple[str, dict[str, object], dict[str, Any], str]:
        title, facts, table, note = super()._shown()
        facts.pop("reason", None)
        return title, facts, table, "\n".join(filter(None, [note, self.reason]))

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes}

    def _check(self) -> None:
        if isinstance(self.labels, np.ndarray):  # and not a Dask array
            k = len(self.sizes)
            require(within(self.labels, -1, k), f"a label is outside -1 to {k - 1}")
            require((cluster_totals(self.labels, k) == self.sizes).all(), "wrong sizes")


def input_fields(data: Data) -> dict[str, Any]:
    """What a clustering or a tree records of the input."""
    return dict(dropped=data.dropped, names=data.names, schema=data.schema, _row_keys=data.row_keys)


def clustering_fields(data: Data, labels: Indices, k: int) -> dict[str, Any]:
    """The fields of a `Clustering`, from the labels of the rows that took part."""
    has_noise = labels.min(initial=0) < 0
    sizes = cluster_totals(labels, k) if has_noise else np.bincount(labels, minlength=k)
    return {"labels": data.expand(labels, -1), "sizes": sizes, **input_fields(data)}


def input_fields_of(result: Any) -> dict[str, Any]:
    """The `input_fields` of a result, for another of the same rows."""
    return {name: getattr(result, name) for name in ("dropped", "names", "schema", "_row_keys")}

"""The result of hierarchical clustering."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ... import _native
from ..._core.arrays import expand
from ..._core.checks import one_of, real_number, whole_number
from ..._core.machine import new_array, require_memory
from ..._core.result import Result
from ..._core.threads import make_pool
from ..._core.types import Axes, Doubles, Flags, Indices, ProgressOption
from ..._describing.columns import Columns, fitted_columns
from ..._describing.projection import project
from ..._input import Data, Metric, Options, Schema, prepare, prepare_new
from ..._input.names_and_weights import check_names, read_names
from ..._input.row_order import RowKeys, in_fit_order
from ..._plot.heatmap import draw_heatmap
from ..._plot.trees import draw_dendrogram, draw_nested
from ..clustering import Clustering, input_fields, input_fields_of
from ..standardize import standardize as z_scores
from .heatmap import as_square, column_tree, heatmap_values, read_annotations
from .links import layout, read_links
from .newick import newick

MAX_NESTED = 500


class Tree(Result):
    """A hierarchy. ``Tree(Z)`` takes SciPy's linkage matrix, and ``np.asarray(tree)`` gives it.

    Parameters
    ----------
    linkage : array of shape (n - 1, 4)
        The merges, as SciPy writes them.
    names : sequence, optional
        The rows' names.
    dropped, method, schema : optional
        What a fit records; see the attributes.

    Attributes
    ----------
    linkage : ndarray of shape (n - 1, 4)
        Row i joins two nodes into node n + i, and gives its height and size. The leaves, 0 to
        n - 1, are the rows that took part.
    names : ndarray or None
        The input rows' names.
    dropped : ndarray of bool
        The input rows that missing values kept out of the tree.
    method : str or None
        The linkage, or the divisive method.
    schema : Schema or None
        The metric, columns and scaling of the fit.

    Examples
    --------
    >>> import coterie as ct
    >>> tree = ct.Tree([[0, 2, 1.0, 2], [1, 3, 4.0, 3]], names=["a", "b", "c"])
    >>> tree.cut(height=2).labels
    array([0, 1, 0])
    >>> tree.to_newick()
    '(b:4.0,(a:1.0,c:1.0):3.0);'
    """

    linkage: Annotated[Doubles, "* 4"]
    names: Annotated[NDArray[Any] | None, "n"]
    dropped: Annotated[Flags, "n"]
    method: str | None
    schema: Schema | None
    _row_keys: RowKeys | None = None

    def __init__(
        self,
        linkage: Any,
        *,
        names: Any = None,
        dropped: Any = None,
        method: str | None = None,
        schema: Schema | None = None,
        _row_keys: RowKeys | None = None,
    ) -> None:
        links = read_links(linkage)
        dropped = np.zeros(len(links) + 1, bool) if dropped is None else np.array(dropped, bool)
        if dropped.ndim != 1 or np.count_nonzero(~dropped) != len(links) + 1:
            raise ValueError(f"dropped must be flags that leave {len(links) + 1} rows")
        names = None if names is None else read_names(names)
        check_names(names, len(dropped))
        self._set_fields(
            linkage=links,
            names=names,
            dropped=dropped,
            method=method,
            schema=schema,
            _row_keys=_row_keys,
        )

    def _set_fields(self, **fields: Any) -> None:
        vars(self).update(fields)
        self.__post_init__()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.linkage, dtype) if copy else np.asarray(self.linkage, dtype)

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name.rstrip("_") in ("labels", "n_clusters", "sizes"):
                raise AttributeError(
                    f"a Tree has no {name} until it is cut: use .cut(k=3).{name.rstrip('_')}"
                )
            return object.__getattribute__(self, name)

    @property
    def n_leaves(self) -> int:
        """The number of rows that took part."""
        return len(self.linkage) + 1

    @property
    def heights(self) -> Doubles:
        """The height of each merge, in order. Centroid and median heights can fall."""
        return self.linkage[:, 2]

    @property
    def order(self) -> Indices:
        """The leaves as the dendrogram shows them from left to right, as rows of the input."""
        return np.flatnonzero(~self.dropped)[layout(self.linkage).order]

    @property
    def coefficient(self) -> float:
        """The agglomerative or divisive coefficient: near 1 where the structure is strong.

        It is the mean over rows of 1 - (the height at which the row first merges) / (the greatest
        height), and NaN if that height is 0.
        """
        top = self.heights.max(initial=0)
        if not top:
            return math.nan
        n_leaves_joined = sum(child < self.n_leaves for child in self.linkage.T[:2])
        return float(1 - np.sum(self.heights / top * n_leaves_joined) / self.n_leaves)

    def cut(self, k: int | None = None, *, height: float | None = None) -> Clustering:
        """A flat clustering, numbered by first appearance. Give one of the two arguments.

        Parameters
        ----------
        k : int
            Undo the last k - 1 merges. This gives k clusters, also where heights tie or fall.
        height : float
            Keep the merges at or below this height, unless they rest on one above it.
        """
        leaves = self._leaf_labels(k, height)
        labels = expand(leaves, self.dropped, -1)
        return Clustering(labels=labels, sizes=np.bincount(leaves), **input_fields_of(self))

    def cophenetic(self, *, threads: int | None = None) -> Doubles:
        """The height at which each pair of leaves is joined, condensed as by `pdist`."""
        n = self.n_leaves
        out: Any = new_array(
            (n * (n - 1) // 2,),
            "float64",
            f"The cophenetic distances of {n:,} rows",
            "cophenetic_correlation needs no matrix.",
        )
        _native.cophenetic(make_pool(threads, None), self.linkage, out)
        return out

    def cophenetic_correlation(
        self,
        X: Any,
        *,
        metric: Metric = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> float:
        """Pearson's correlation of the rows' distances with the heights that join them.

        X is the input of the fit, and is read with the fit's metric and scale unless `metric` is
        given. The result is NaN if the distances or the heights are all equal. Time is O(n²d), and
        memory is linear.
        """
        data = self._read_leaves(X, metric, threads, progress)
        return _native.cophenetic_correlation(data.pool, self.linkage, data.space)

    def ordered(
        self,
        X: Any,
        *,
        metric: Metric = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Tree:
        """The same tree, with its branches turned so that similar rows stand side by side.

        Of all the orders of the leaves that the tree allows, this has the least sum of distances
        between successive rows (Bar-Joseph, Gifford and Jaakkola, 2001). X is the input of the fit,
        and is read with the fit's metric and scale unless `metric` is given. Time is O(n³), and
        memory is 8n² bytes.

        Examples
        --------
        >>> import coterie as ct
        >>> X = [[10], [0], [13], [1]]
        >>> ct.agglomerative(X).ordered(X).order
        array([1, 3, 0, 2])
        """
        data = self._read_leaves(X, metric, threads, progress)
        require_memory(
            8 * data.n**2, f"The best order of {data.n:,} leaves", "Order a tree of fewer rows."
        )
        links = self.linkage.copy()
        _native.order_leaves(data.pool, data.space, links)
        return Tree(links, method=self.method, **input_fields_of(self))

    def to_newick(self) -> str:
        """The tree in Newick format. A branch is as long as the heights at its ends differ."""
        return newick(self.linkage, list(map(str, self._leaf_names())))

    def plot(
        self,
        k: int | None = None,
        *,
        height: float | None = None,
        max_leaves: int = 60,
        orientation: Literal["top", "right"] = "top",
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the dendrogram, with the rows' names.

        Parameters
        ----------
        k, height
            The cut that colours it. By default, that in the widest gap among the top merges.
        max_leaves : int
            A larger tree shows only its last merges, and the sizes of the clusters below them.
        orientation : {"top", "right"}
            The side on which the root is.
        """
        max_leaves = whole_number("max_leaves", max_leaves, 2)
        upright = one_of("orientation", orientation, ("top", "right")) == "top"
        tree, labels = layout(self.linkage), self._shown_labels(k, height)
        return draw_dendrogram(ax, tree, self._leaf_names(), labels, height, max_leaves, upright)

    def plot_heatmap(
        self,
        X: Any,
        k: int | None = None,
        *,
        height: float | None = None,
        annotate: Hashable | list[Hashable] = None,
        standardize: bool | None = None,
        cluster_columns: bool = True,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw a table in colours, with this tree beside its rows and another above its columns.

        Parameters
        ----------
        X : data frame or array
            The rows of the fit. If it has the fit's columns, those are drawn, and else all.
            A category is a column of 0 and 1, and missing values are grey.
        k, height
            The cut that is marked, as in `plot`.
        annotate : column name or list of names, optional
            Columns of X with a few categories, such as known classes, to show as coloured strips.
        standardize : bool, optional
            Whether to show each column's z-scores. By default, unless the fit took exactly these
            columns as numbers, without a `scale`.
        cluster_columns : bool
            Whether to order the columns by their own tree: average linkage of the values shown.

        Examples
        --------
        >>> import coterie as ct
        >>> X = [[1, 200, 3], [2, 210, 4], [9, 800, 1], [8, 790, 0]]
        >>> ax = ct.agglomerative(X, scale="zscore").ordered(X).plot_heatmap(X, 2)
        """
        one_of("standardize", standardize, (None, True, False))
        one_of("cluster_columns", cluster_columns, (True, False))
        tree, labels, schema = layout(self.linkage), self._shown_labels(k, height), self.schema
        X = in_fit_order(self, X)
        if schema and schema.metric.is_precomputed and np.ndim(X) == 1:
            X = as_square(X)
        fitted = schema and fitted_columns(schema, X)
        table = Columns(X if fitted is None else fitted, schema)
        if table.n != len(self.dropped):
            raise ValueError(f"X has {table.n} rows, but the tree {len(self.dropped)}")
        values, names = heatmap_values(table, ~self.dropped)
        if standardize is None:
            standardize = not schema or fitted is None or bool(schema.scaling or schema.coding)
        values = z_scores(values) if standardize else values
        column_dendrogram = None
        if schema and schema.metric.is_precomputed and values.shape == (self.n_leaves,) * 2:
            column_dendrogram, names = tree, list(self._leaf_names())
        elif cluster_columns and len(names) > 1:
            column_dendrogram = column_tree(values)
        annotations = []
        if annotate is not None:
            annotations = read_annotations(Columns(X, None), annotate, ~self.dropped)
        rows, columns = (tree, self._leaf_names(), labels), (column_dendrogram, names)
        return draw_heatmap(ax, values, rows, columns, annotations, standardize)

    def plot_nested(self, X: Any, *, ax: Axes | None = None) -> Axes:
        """Draw the rows of a small set on a plane, with a ring around each cluster.

        Up to 16 rows, the rings are numbered in the order of the merges. Rows of more than two
        columns are laid on their principal components. A tree of precomputed distances takes any
        coordinates.
        """
        if self.n_leaves > MAX_NESTED:
            raise ValueError(
                f"plot_nested draws at most {MAX_NESTED} rows, and this tree has "
                f"{self.n_leaves:,}; use plot(), or cut(k).plot(X)"
            )
        has_columns = self.schema is not None and not self.schema.metric.is_precomputed
        plane = project(in_fit_order(self, X), self.schema if has_columns else None)
        if len(plane.points) != len(self.dropped):
            raise ValueError(f"X has {len(plane.points)} rows, but the tree {len(self.dropped)}")
        ax = draw_nested(ax, self.linkage, self._leaf_names(), plane.points[~self.dropped])
        plane.label(ax)
        return ax

    def _read_leaves(
        self, X: Any, metric: Metric, threads: int | None, progress: ProgressOption
    ) -> Data:
        X = in_fit_order(self, X)
        if metric is not None or self.schema is None:
            missing: Any = "drop" if self.dropped.any() else "raise"
            data = prepare(X, Options(metric, None, missing, None, threads, progress))
        elif self.schema.metric.is_precomputed:
            data = prepare(X, Options("precomputed", threads=threads, progress=progress))
        else:
            data = prepare_new(self.schema, X, threads, progress)
        if data.n != self.n_leaves:
            raise ValueError(f"X has {data.n} rows, but the tree has {self.n_leaves} leaves")
        return data

    def _leaf_labels(self, k: int | None, height: float | None) -> Indices:
        if (k is None) == (height is None):
            raise ValueError("a cut needs either k or height, and not both")
        n_links = self.n_leaves - (1 if k is None else whole_number("k", k, 1, self.n_leaves))
        is_infinite = isinstance(height, float | np.floating) and height == math.inf
        limit = math.inf if height is None or is_infinite else real_number("height", height)
        labels = np.empty(self.n_leaves, np.intp)
        _native.tree_cut(make_pool(1, None), self.linkage, n_links, limit, labels)
        return labels

    def _shown_labels(self, k: int | None, height: float | None) -> Indices:
        return self._leaf_labels(self._default_k() if k is None and height is None else k, height)

    def _leaf_names(self) -> NDArray[Any]:
        return np.flatnonzero(~self.dropped) if self.names is None else self.names[~self.dropped]

    def _default_k(self) -> int:
        """The k, up to 7, at which the next height falls by the greatest ratio."""
        top = self.heights[:-8:-1]
        top = top[top > 0]
        return 2 + int(np.argmin(top[1:] / top[:-1])) if len(top) > 1 else 1 + len(top)

    def _facts(self) -> dict[str, object]:
        facts = {
            "leaves": self.n_leaves,
            "method": self.method,
            "metric": self.schema and self.schema.metric.name,
            "height": float(self.heights.max(initial=0)),
            "coefficient": self.coefficient,
        }
        return {name: value for name, value in facts.items() if value is not None}


def fitted_tree(links: Doubles, data: Data, method: str) -> Tree:
    """A `Tree` of links that the engine has just made, which need neither a check nor a copy."""
    tree = Tree.__new__(Tree)
    tree._set_fields(linkage=links, method=method, **input_fields(data))
    return tree

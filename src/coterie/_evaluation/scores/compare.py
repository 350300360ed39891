"""A clustering against known classes, or against another clustering."""

from __future__ import annotations

import math
from typing import Annotated, Any, overload

import numpy as np
from numpy.typing import NDArray

from ... import _native
from ..._core.arrays import unique_counts
from ..._core.cached import cached_property
from ..._core.display import Heading, count
from ..._core.machine import require_memory
from ..._core.result import Result
from ..._core.threads import make_pool
from ..._core.types import Axes, Doubles, Flags, Indices
from ..._input.labels import Coded, keep_groups
from ..._input.names_and_weights import read_weights
from ..._input.row_order import positions_in
from ..._methods.hierarchy.tree import Tree
from ..._plot.scores import draw_table
from .partition import encode_labels

_MAX_CLASSES_SHOWN, _MAX_GROUPS_DRAWN = 8, 50


class Comparison(Result):
    """How clusters agree with classes. The measures and the matrices are built on access.

    Attributes
    ----------
    clusters, classes : ndarray
        The distinct labels on each side, sorted. A missing label comes last, as None.
    sizes, class_sizes : ndarray of int
        Their numbers of rows, by weight.
    cells : ndarray of shape (3, m)
        The row, the column and the count of each cell of `table` that is not zero.
    """

    clusters: Annotated[NDArray[Any], "k"]
    classes: Annotated[NDArray[Any], "c"]
    sizes: Annotated[Indices, "k"]
    class_sizes: Annotated[Indices, "c"]
    cells: Annotated[Indices, "* *"]

    @property
    def table(self) -> Indices:
        """The number of rows in each cluster and class."""
        return self._matrix(self.cells[2])

    @property
    def precision(self) -> Doubles:
        """The share of each cluster that is in each class."""
        return self._matrix(self._precisions)

    @property
    def recall(self) -> Doubles:
        """The share of each class that is in each cluster, shaped like `table`."""
        return self._matrix(self._recalls)

    @property
    def f(self) -> Doubles:
        """The harmonic mean of `precision` and `recall`."""
        return self._matrix(self._fs)

    @property
    def class_f(self) -> Doubles:
        """Each class's best F."""
        return _greatest(self.cells[1], self._fs)

    @property
    def f_measure(self) -> float:
        """The mean of `class_f`, weighted by size."""
        return float(np.average(self.class_f, weights=self.class_sizes))

    @property
    def cluster_entropy(self) -> Doubles:
        """The entropy of the classes within each cluster, in bits."""
        terms = self._precisions * np.log2(1 / self._precisions)
        return np.bincount(self.cells[0], terms).astype(float)

    @property
    def entropy(self) -> float:
        """The mean of `cluster_entropy`, weighted by size."""
        return float(np.average(self.cluster_entropy, weights=self.sizes))

    @property
    def cluster_purity(self) -> Doubles:
        """The share of each cluster that is in its commonest class."""
        return _greatest(self.cells[0], self._precisions)

    @property
    def purity(self) -> float:
        """The mean of `cluster_purity`, weighted by size."""
        return float(_greatest(self.cells[0], self.cells[2]).sum() / self.sizes.sum())

    @cached_property
    def pairs(self) -> tuple[int, int, int, int]:
        """The pairs together in neither, only in a cluster, only in a class, and in both."""
        both, in_cluster, in_class = map(
            _count_pairs, (self.cells[2], self.sizes, self.class_sizes)
        )
        neither = math.comb(int(self.sizes.sum()), 2) - in_cluster - in_class + both
        return neither, in_cluster - both, in_class - both, both

    @property
    def rand(self) -> float:
        """The share of pairs on which the two sides agree."""
        f00, f01, f10, f11 = self.pairs
        return (f00 + f11) / sum(self.pairs) if f01 or f10 else 1.0

    @property
    def adjusted_rand(self) -> float:
        """The Rand index, moved and scaled so that chance gives 0 (Hubert and Arabie, 1985)."""
        f00, f01, f10, f11 = self.pairs
        most = (f00 + f01) * (f01 + f11) + (f00 + f10) * (f10 + f11)
        return 2 * (f00 * f11 - f01 * f10) / most if f01 or f10 else 1.0

    @property
    def jaccard(self) -> float:
        """The share that are together on both sides, of the pairs that are on either."""
        _, f01, f10, f11 = self.pairs
        return f11 / (f01 + f10 + f11) if f01 or f10 else 1.0

    @property
    def gamma(self) -> float:
        """Hubert's: the correlation over pairs of sharing a cluster with sharing a class.

        NaN if a side is one group or all singletons.
        """
        f00, f01, f10, f11 = self.pairs
        spread = (f00 + f01) * (f10 + f11) * (f00 + f10) * (f01 + f11)
        covariance = f00 * f11 - f01 * f10
        return math.copysign(math.sqrt(covariance**2 / spread), covariance) if spread else math.nan

    @property
    def vi(self) -> float:
        """The variation of information, in nats (Meilă, 2007)."""
        surprises = np.log(1 / (self._precisions * self._recalls))
        return float(np.average(surprises, weights=self.cells[2]))

    @property
    def nmi(self) -> float:
        """The mutual information over the mean of the two sides' entropies."""
        if len(self.sizes) == 1 or len(self.class_sizes) == 1:
            return 1.0 if len(self.sizes) == len(self.class_sizes) else 0.0
        shares = np.concatenate([self.sizes, self.class_sizes]) / self.sizes.sum()
        both_entropies = -float(np.sum(shares * np.log(shares)))
        return max(0.0, 1 - self.vi / both_entropies)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the table, for the 50 largest clusters and classes. Returns the axes."""
        rows, columns = (
            np.sort(np.argsort(-sizes, kind="stable")[:_MAX_GROUPS_DRAWN])
            for sizes in (self.sizes, self.class_sizes)
        )
        i, j, counts = self.cells[:, np.isin(self.cells[0], rows) & np.isin(self.cells[1], columns)]
        table = np.zeros((len(rows), len(columns)), int)
        table[np.searchsorted(rows, i), np.searchsorted(columns, j)] = counts
        title = f"Adjusted Rand index {self.adjusted_rand:.3f}"
        return draw_table(ax, table, self.clusters[rows], self.classes[columns], title)

    @property
    def _precisions(self) -> Doubles:
        return self.cells[2] / self.sizes[self.cells[0]]

    @property
    def _recalls(self) -> Doubles:
        return self.cells[2] / self.class_sizes[self.cells[1]]

    @property
    def _fs(self) -> Doubles:
        return 2 * self.cells[2] / (self.sizes[self.cells[0]] + self.class_sizes[self.cells[1]])

    def _matrix(self, values: NDArray[Any]) -> NDArray[Any]:
        shape = len(self.clusters), len(self.classes)
        what = f"A table of {shape[0]:,} clusters by {shape[1]:,} classes"
        require_memory(8 * math.prod(shape), what, "Its cells that are not zero are in .cells.")
        matrix = np.zeros(shape, values.dtype)
        matrix[self.cells[0], self.cells[1]] = values
        return matrix

    def _extent(self) -> list[str]:
        classes = f"{len(self.classes):,} {'class' if len(self.classes) == 1 else 'classes'}"
        return [count(self.sizes.sum(), "row"), count(len(self.clusters), "cluster"), classes]

    def _facts(self) -> dict[str, object]:
        names = "purity entropy f_measure rand adjusted_rand jaccard gamma nmi vi"
        return {name: getattr(self, name) for name in names.split()}

    def _cluster_columns(self) -> dict[Any, Any]:
        counts: dict[Any, Any] = {"size": self.sizes}
        if len(self.classes) <= _MAX_CLASSES_SHOWN:
            counts = dict(zip(map(Heading, self.classes), self.table.T, strict=True))
        return {
            "cluster": self.clusters,
            **counts,
            "purity": self.cluster_purity,
            "entropy": self.cluster_entropy,
        }

    def _note(self) -> str:
        has_noise = any(-1 in side.tolist() for side in (self.clusters, self.classes))
        return "The rows labelled -1 (noise or dropped) count as one group." if has_noise else ""


class TreeComparison(Result):
    """How well each class is matched by some node of a tree.

    Attributes
    ----------
    classes, class_sizes : ndarray
        The distinct classes, sorted, and their numbers of rows.
    nodes : ndarray of int
        Each class's best node, numbered as in the linkage matrix; -1 if the tree dropped its rows.
    class_f : ndarray
        That node's F.
    """

    classes: Annotated[NDArray[Any], "c"]
    class_sizes: Annotated[Indices, "c"]
    nodes: Annotated[Indices, "c"]
    class_f: Annotated[Doubles, "c"]

    @property
    def f_measure(self) -> float:
        """The mean of `class_f`, weighted by size."""
        return float(np.average(self.class_f, weights=self.class_sizes))

    def _facts(self) -> dict[str, object]:
        return {"f_measure": self.f_measure}

    def _table(self) -> dict[str, Any]:
        return {
            "class": self.classes,
            "size": self.class_sizes,
            "node": self.nodes,
            "f": self.class_f,
        }


@overload
def compare(labels: Tree, classes: Any) -> TreeComparison: ...
@overload
def compare(labels: Any, classes: Any, *, sample_weight: Any = None) -> Comparison: ...
def compare(labels: Any, classes: Any, *, sample_weight: Any = None) -> Comparison | TreeComparison:
    """Measure how well clusters agree with true classes, or with other clusters.

    Parameters
    ----------
    labels : array, clustering or Tree
        One label of any hashable type a row. Noise (-1) counts as one group here, and so do the
        missing labels. For a tree, each class is matched with its best node.
    classes : array or clustering
        Likewise, for the same rows. They go by position, unless a pandas series has the index of
        the other side's fit in another order.
    sample_weight : array of whole numbers, optional
        So many copies of each row. Not for a tree.

    Returns
    -------
    Comparison, or TreeComparison for a tree

    Notes
    -----
    The measures are those of Tan, Steinbach and Kumar, *Introduction to Data Mining*, chapter 8.
    Time is O(n log n), or O(n log² n) for a tree. Memory is linear, however many groups there are.

    Examples
    --------
    >>> import coterie as ct
    >>> result = ct.compare([0, 0, 1, 1], ["cat", "cat", "cat", "dog"])
    >>> result.table
    array([[2, 0],
           [1, 1]])
    >>> result.purity, result.entropy
    (0.75, 0.5)
    """
    if isinstance(labels, Tree):
        if sample_weight is not None:
            raise TypeError(
                "sample_weight does not apply to a tree; cut it first, as in tree.cut(k=3)"
            )
        return _compare_tree(labels, _classes_of_rows(classes, labels, len(labels.dropped)))
    by_cluster = _groups(labels, "labels")
    by_class = _classes_of_rows(classes, labels, len(by_cluster.codes))
    weights = read_weights(sample_weight, len(by_cluster.codes))
    if weights is not None:
        _check_counts(weights)
        kept = weights > 0
        by_cluster, by_class = _only_rows(by_cluster, kept), _only_rows(by_class, kept)
        weights = weights[kept]
    keys = by_cluster.codes * len(by_class.groups) + by_class.codes  # positions in the table
    distinct, counts = unique_counts(keys)
    if weights is not None:
        counts = np.bincount(np.searchsorted(distinct, keys), weights).astype(np.intp)
    rows, columns = np.divmod(distinct, len(by_class.groups))
    return Comparison(
        clusters=by_cluster.groups,
        classes=by_class.groups,
        sizes=np.bincount(rows, counts).astype(np.intp),
        class_sizes=np.bincount(columns, counts).astype(np.intp),
        cells=np.array([rows, columns, counts]),
    )


def _check_counts(weights: Doubles) -> None:
    if (is_fraction := weights % 1 != 0).any():
        row = is_fraction.argmax()
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row}, but compare counts rows and pairs, so "
            "it takes whole numbers. Scale them up and round them"
        )
    if not 0 < weights.sum() <= 1e15:
        raise ValueError(f"sample_weight must add up to 1 to 1e15, not {weights.sum():.3g}")


def _count_pairs(sizes: Indices) -> int:
    exact = sizes if sizes.sum() < 2**31 else sizes.astype(object)  # int64 could overflow
    return int(exact @ (exact - 1)) // 2


def _only_rows(coded: Coded, kept: Flags) -> Coded:
    """The flagged rows, without the groups that are then empty."""
    codes, groups = coded.codes[kept], coded.groups
    return keep_groups(Coded(codes, groups), np.bincount(codes, minlength=len(groups)) > 0)


def _classes_of_rows(classes: Any, labels: Any, n: int) -> Coded:
    """The classes in the row order of `labels`. Rows are reordered only if one side is a fit."""
    codes, groups = _groups(classes, "classes")
    if len(codes) != n:
        raise ValueError(f"classes has {len(codes):,} entries, but labels has {n:,}")
    has_fit = isinstance(labels, Result) or isinstance(classes, Result)
    return Coded(codes[positions_in(classes, labels)] if has_fit else codes, groups)


def _groups(labels: Any, argument: str) -> Coded:
    """The labels as codes. Missing labels form one more group."""
    codes, groups = encode_labels(labels, argument)
    if not len(codes):
        raise ValueError(f"{argument} is empty")
    if codes.min() >= 0:
        return Coded(codes, groups)
    codes = np.where(codes < 0, len(groups), codes)
    return Coded(codes, np.append(groups.astype(object), np.array([None])))


def _compare_tree(tree: Tree, classes: Coded) -> TreeComparison:
    sizes = np.bincount(classes.codes)
    nodes, scores = np.full(len(sizes), -1), np.zeros(len(sizes))
    children = tree.linkage[:, :2].astype(np.intp, "C")
    _native.best_nodes(
        make_pool(1, None), children, classes.codes[~tree.dropped], sizes, nodes, scores
    )
    return TreeComparison(classes=classes.groups, class_sizes=sizes, nodes=nodes, class_f=scores)


def _greatest(groups: Indices, values: NDArray[Any]) -> NDArray[Any]:
    greatest = np.zeros(groups.max() + 1, values.dtype)
    np.maximum.at(greatest, groups, values)
    return greatest

"""What `Clustering.explain` returns."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from ... import _native
from ..._core.display import cell, count
from ..._core.result import Result
from ..._core.types import Doubles, Flags, Indices
from ..._input.columns import Column
from ..._input.frames import is_pandas
from ..._input.table import Table, named_cells, open_rows
from ..._plot.rules import draw_rules
from ..._storage import require
from ..columns import Columns
from .conditions import Condition, Feature
from .growth import Node, ThresholdTree, read_features

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED, _MOST_DRAWN = 20, 100  # rules; leaves


class Explanation(Result):
    """Rules that describe the clusters, from `Clustering.explain`.

    No row meets two rules. Shares count the rows of the fit, except those that it dropped.

    Attributes
    ----------
    rules : tuple of str
        Each cluster's rule, as ``pandas.DataFrame.query`` reads it; or "every row", or "no row".
    noise_rule : str or None
        The rule for noise, if the tree has a leaf for it.
    accuracy : float
        The share of the rows that the rules give their own label.
    precision, recall : ndarray
        By cluster: the share of the rule's rows that are in the cluster, and the share of the
        cluster's rows that meet the rule.
    distinguishing : tuple of tuples
        By cluster, the names of the columns that set it apart, strongest first.
    separations : ndarray of shape (k, len(columns))
        From 0 to 1: the most by which one range of a column, or a list of up to five of its
        categories, holds a greater share of the cluster than of the other rows.
    columns : tuple
        The names of the columns that were considered.
    sizes : ndarray of int
        The number of rows in each cluster.
    """

    rules: tuple[str, ...]
    noise_rule: str | None
    accuracy: float
    precision: Annotated[Doubles, "k"]
    recall: Annotated[Doubles, "k"]
    distinguishing: tuple[tuple[Hashable, ...], ...]
    separations: Annotated[Doubles, "k d"]
    columns: tuple[Hashable, ...]
    sizes: Annotated[Indices, "k"]
    _nodes: tuple[Node, ...]
    _features: tuple[Feature | None, ...]  # None where no rule tests the column
    _n_columns: int  # of the table, considered or not

    @property
    def n_leaves(self) -> int:
        """The number of leaves of the tree. A cluster's rule has a clause for each of its own."""
        return (len(self._nodes) + 1) // 2

    def predict(self, table: Any) -> Indices:
        """The cluster whose rule each row meets, or -1 for noise and rows that meet none.

        Parameters
        ----------
        table : data frame or array
            Any rows. Named columns are matched by name, and only those in the rules are needed.
        """
        n, columns = self._tested_columns(table)
        numbers = {j: f.read(columns[j]) for j, f in enumerate(self._features) if f}
        labels, reached = np.full(n, -1, np.intp), [np.arange(n)]
        for node in self._nodes:
            if condition := node.condition:
                rows = reached[node.depth - 1]
                values = numbers[condition.feature].take(rows)
                reached[node.depth :] = [rows[condition.holds(values)]]
            if node.label is not None:
                labels[reached[-1]] = node.label
        return labels

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the tree, with a bar for the rows of each leaf. Returns the axes."""
        if self.n_leaves > _MOST_DRAWN:
            raise ValueError(
                f"plot draws at most {_MOST_DRAWN} leaves, and this tree has {self.n_leaves:,}; "
                f"read .rules, or explain with max_leaves={_MOST_DRAWN}"
            )
        lines = [
            (n.depth, _text([n.condition], self._features), n.label, n.size, n.n_right)
            for n in self._nodes
        ]
        return draw_rules(ax, lines, f"The rules label {self.accuracy:.1%} of the rows rightly")

    def _tested_columns(self, table: Any) -> tuple[int, dict[int, Column]]:
        tested = {j: feature for j, feature in enumerate(self._features) if feature}
        is_named = any(not isinstance(name, int) for name in self.columns)
        if is_named and is_pandas(table) and table.ndim == 1 and self._n_columns > 1:
            table = named_cells(table)  # one row
        source = open_rows(table, "table")
        if isinstance(source, Table) and source.names and is_named and self._n_columns > 1:
            if not tested:
                return source.n, {}
            source = source.select_named(tuple(feature.name for feature in tested.values()))
            return source.n, dict(zip(tested, source.columns, strict=True))
        columns = Columns(table, None, "table")
        if source.n_columns != self._n_columns:
            found = count(source.n_columns, "column")
            raise ValueError(f"table has {found} where {self._n_columns} are expected")
        names = getattr(source, "names", None) or ()
        return columns.n, {
            j: columns.at(names.index(f.name) if f.name in names else f.position)
            for j, f in tested.items()
        }

    def _extent(self) -> list[str]:
        return [count(len(self.sizes), "cluster"), f"{self.accuracy:.1%} of rows labelled rightly"]

    def _facts(self) -> dict[str, object]:
        return {}

    def _cluster_columns(self) -> dict[str, Any]:
        strongest = [cell(names[0]) if names else "" for names in self.distinguishing]
        shares = {"precision": self.precision.round(3), "recall": self.recall.round(3)}
        return {"size": self.sizes, **shares, "set apart by": strongest}

    def _note(self) -> str:
        lines = [f"{j}: {rule}" for j, rule in enumerate(self.rules[:_MOST_PRINTED])]
        if len(self.rules) > _MOST_PRINTED:
            lines.append(f"and {len(self.rules) - _MOST_PRINTED:,} more in .rules")
        return "\n".join([*lines, f"noise: {self.noise_rule}"] if self.noise_rule else lines)

    def _check(self) -> None:
        k, d = self.separations.shape
        require(len(self.rules) == len(self.distinguishing) == k, f"it has not {k} rules")
        require(len(self.columns) == len(self._features) == d, f"it has not {d} columns")
        require(self._nodes and all(isinstance(n, Node) for n in self._nodes), "it has no tree")
        tested = {node.condition.feature for node in self._nodes if node.condition}
        known = {j for j, feature in enumerate(self._features) if isinstance(feature, Feature)}
        require(tested == known, "its rules test other columns than it has")


def explain(
    pool: _native.ThreadPool,
    table: Columns,
    labels: Indices,
    k: int,
    rows: Flags,
    fitted: Container[Hashable],
    max_leaves: int | None,
) -> Explanation:
    """For the flagged rows of the table. `fitted` names the columns that were clustered."""
    features, columns = read_features(table, rows, fitted)
    labels = np.where(labels < 0, k, labels)[rows].astype(np.intp)
    tree = ThresholdTree(pool, features, columns, labels, k)
    nodes = tree.grow(max_leaves)

    clauses: list[list[str]] = [[] for _ in range(k + 1)]  # noise is last, at -1
    matched, right = np.zeros((2, k + 1))
    for label, leaf, conditions in _leaves(nodes):
        clauses[label].append(_text(conditions, features))
        matched[label] += leaf.size
        right[label] += leaf.n_right
    rules = [" or ".join(f"({c})" if len(own) > 1 else c for c in own) for own in clauses]

    tested = {node.condition.feature for node in nodes if node.condition}
    names, sizes = tuple(feature.name for feature in features), tree.sizes[:k]
    separations = np.ascontiguousarray(tree.separations.T[:k].round(12))
    with np.errstate(divide="ignore", invalid="ignore"):
        # Kuiper's statistic passes this by chance in about one column in a hundred.
        least = np.clip(2 * np.sqrt(1 / sizes + 1 / (len(labels) - sizes)), 0.2, 0.9)
        precision, recall = right[:k] / matched[:k], right[:k] / sizes
    return Explanation(
        rules=tuple(rule or "no row" for rule in rules[:k]),
        noise_rule=rules[k] or None,
        accuracy=float(right.sum() / len(labels)),
        precision=precision,
        recall=recall,
        distinguishing=tuple(
            tuple(names[j] for j in np.argsort(-own, kind="stable")[: np.sum(own >= bar)].tolist())
            for own, bar in zip(separations, least, strict=True)
        ),
        separations=separations,
        columns=names,
        sizes=sizes.astype(np.intp),
        _nodes=tuple(nodes),
        _features=tuple(feature if j in tested else None for j, feature in enumerate(features)),
        _n_columns=len(table.names),
    )


def _leaves(nodes: list[Node]) -> Iterator[tuple[int, Node, list[Condition | None]]]:
    """Each with its label, and the last condition on each column on the way to it."""
    path: list[Condition | None] = []
    for node in nodes:
        path[node.depth :] = [node.condition]
        if node.label is not None:
            yield node.label, node, [*{c.feature: c for c in path if c}.values()]


def _text(conditions: list[Condition | None], features: Any) -> str:
    return " and ".join(c.text(features[c.feature]) for c in conditions if c) or "every row"

"""What `Clustering.explain` returns."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Annotated, Any

import numpy as np

from ... import _native
from ..._core.display import cell, count
from ..._core.result import Result
from ..._core.types import Axes, Doubles, Flags, Indices
from ..._input.columns import Column
from ..._input.frames import is_pandas
from ..._input.table import Table, check_width, named_cells, open_rows
from ..._plot.rules import draw_rules
from ..._storage import require
from ..columns import Columns
from .clauses import Clause, clauses_by_label, rule_text, simplified
from .conditions import Condition
from .features import Feature, read_features
from .growth import Node, ThresholdTree

_MAX_PRINTED, _MAX_DRAWN = 20, 100  # rules; leaves
_NO_LEAF = -2


class Explanation(Result):
    """Rules that describe the clusters, from `Clustering.explain`.

    Shares count the rows of the fit, except those that it dropped. Each of them meets one rule.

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
        categories, holds a greater share of the cluster than of the other rows. A range with two
        ends fits a few rows by chance, so it loses half of sqrt(1 / size + 1 / other rows).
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
    _clauses: tuple[tuple[Clause, ...], ...]  # by cluster, and then for noise
    _features: tuple[Feature | None, ...]  # None where no rule tests the column
    _n_columns: int  # of the table, considered or not

    @property
    def n_leaves(self) -> int:
        """The number of leaves of the tree. Each is one cluster's, or is for noise."""
        return (len(self._nodes) + 1) // 2

    def predict(self, table: Any) -> Indices:
        """The cluster whose rule each row meets, or -1 for a row that meets none.

        A new row may meet several rules, and then the tree decides.

        Parameters
        ----------
        table : data frame or array
            Any rows. Named columns are matched by name, and only those in the tree are needed.
        """
        n, columns = self._tested_columns(table)
        numbers = {j: f.read(columns[j]) for j, f in enumerate(self._features) if f}

        def meeting(rows: Indices, condition: Condition) -> Indices:
            return rows[condition.holds(numbers[condition.feature].take(rows))]

        labels, reached = np.full(n, _NO_LEAF, np.intp), [np.arange(n)]
        for node in self._nodes:
            if node.condition:
                reached[node.depth :] = [meeting(reached[node.depth - 1], node.condition)]
            if node.label is not None:
                labels[reached[-1]] = node.label
        # A missing value can stop a row at a test of the tree that its simplified rule lacks.
        if len(left := np.flatnonzero(labels == _NO_LEAF)):
            labels[left] = -1
            for label, rule in reversed([*enumerate(self._clauses[:-1])]):
                for clause in rule:
                    labels[functools.reduce(meeting, clause, left)] = label
        return labels

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw the tree, with a bar for the rows of each leaf. Returns the axes."""
        if self.n_leaves > _MAX_DRAWN:
            raise ValueError(
                f"plot draws at most {_MAX_DRAWN} leaves, and this tree has {self.n_leaves:,}; "
                f"read .rules, or explain with max_leaves={_MAX_DRAWN}"
            )
        lines = [
            (n.depth, self._text(n.condition), n.label, n.size, n.n_right) for n in self._nodes
        ]
        return draw_rules(ax, lines, f"The rules label {self.accuracy:.1%} of the rows rightly")

    def _text(self, condition: Condition | None) -> str:
        feature = condition and self._features[condition.feature]
        return condition.text(feature) if condition and feature else "every row"

    def _tested_columns(self, table: Any) -> tuple[int, dict[int, Column]]:
        """The number of rows, and the column of each feature that a rule tests."""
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
        check_width(source, self._n_columns, "table")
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
        lines = [f"{j}: {rule}" for j, rule in enumerate(self.rules[:_MAX_PRINTED])]
        if len(self.rules) > _MAX_PRINTED:
            lines.append(f"and {len(self.rules) - _MAX_PRINTED:,} more in .rules")
        return "\n".join([*lines, "noise: any other row"] if self.noise_rule else lines)

    def _check(self) -> None:
        k, d = self.separations.shape
        lengths = {len(self.rules), len(self.distinguishing), len(self._clauses) - 1}
        require(lengths == {k}, f"it has not {k} rules")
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
    max_leaves: int | None,
) -> Explanation:
    """Explain the labels of the flagged rows of the table."""
    features, columns = read_features(table, rows)
    labels = np.where(labels < 0, k, labels)[rows].astype(np.intp)
    tree = ThresholdTree(pool, features, columns, labels, k)
    nodes = tree.grow(max_leaves)
    rules = simplified(clauses_by_label(nodes, k), columns)

    matched, right = np.zeros((2, k + 1))  # noise is last, at -1
    for node in nodes:
        if node.label is not None:
            matched[node.label] += node.size
            right[node.label] += node.n_right

    tested = {node.condition.feature for node in nodes if node.condition}
    names, sizes = tuple(feature.name for feature in features), tree.sizes[:k]
    separations = np.ascontiguousarray(tree.separations.T[:k].round(12))
    with np.errstate(divide="ignore", invalid="ignore"):
        # A column's separation exceeds this by chance about once in twenty times.
        thresholds = np.clip(1.4 * np.sqrt(1 / sizes + 1 / (len(labels) - sizes)), 0.2, 0.95)
        precision, recall = right[:k] / matched[:k], right[:k] / sizes
    distinguishing = []
    for own, threshold in zip(separations, thresholds, strict=True):
        strongest = np.argsort(-own, kind="stable")[: np.count_nonzero(own >= threshold)]
        distinguishing.append(tuple(names[j] for j in strongest.tolist()))
    return Explanation(
        rules=tuple(rule_text(rule, features) for rule in rules[:k]),
        noise_rule=rule_text(rules[k], features) if rules[k] else None,
        accuracy=float(right.sum() / len(labels)),
        precision=precision,
        recall=recall,
        distinguishing=tuple(distinguishing),
        separations=separations,
        columns=names,
        sizes=sizes.astype(np.intp),
        _nodes=tuple(nodes),
        _clauses=tuple(map(tuple, rules)),
        _features=tuple(feature if j in tested else None for j, feature in enumerate(features)),
        _n_columns=len(table.names),
    )

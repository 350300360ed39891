"""Grows a threshold tree for given labels, and prunes it."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from ... import _native
from ..._core.machine import require_memory
from ..._core.types import Doubles, Flags, Indices
from ..._input.columns import FEW_ROWS, Column
from ..._input.floats import Numbers
from ..._input.guards import is_named_like_id
from ..._input.text import column_numbers
from ..._storage import Record
from ..columns import Columns
from .conditions import Condition, Feature, bound_between

_MAX_ROWS = 2**30  # that C's cells can number
_LEAF_PRICE = 0.05  # by default a leaf must put right this share of an average cluster
_ROW_WEIGHT = 16  # in an average cluster. Weights are whole, so that their sums are exact
_TRIED_LEAVES = 6  # for each label, before pruning


class Node(Record):
    """A node of the tree. Nodes are listed depth first, from the root."""

    depth: int
    condition: Condition | None  # with those of its ancestors on the same column
    label: int | None  # of a leaf
    size: int
    n_right: int  # the rows with the label that it would give as a leaf


@dataclass
class _Branch:
    first: int  # its range in the sorted columns
    node: Node
    error: float
    conditions: dict[int, Condition]  # by feature
    children: list[_Branch] = field(default_factory=list)


def read_features(table: Columns, rows: Flags) -> tuple[list[Feature], list[Numbers]]:
    """All but the columns of collections, and those of names or ids that were not clustered."""
    what = f"The sorted columns of a table of {table.n:,} x {len(table.names):,}"
    require_memory(16 * table.n * len(table.names), what, "Pass fewer columns.")
    if table.n >= _MAX_ROWS:
        raise ValueError(f"table has {table.n:,} rows, and rules take fewer than {_MAX_ROWS:,}")
    if repeated := [name for name, n in Counter(table.names).items() if n > 1]:
        raise ValueError(f"table has two columns named {repeated[0]!r}, so a rule would be unclear")
    features, columns, takes_all = [], [], rows.all()
    for position, (name, column) in enumerate(zip(table.names, table, strict=True)):
        if column.holds_collections:
            continue
        numbers, categories = _numbers_or_codes(column)
        if table.fitted[position] or not _identifies_rows(name, numbers, categories is not None):
            features.append(
                Feature(name=name, position=position, categories=categories, times=numbers.times)
            )
            columns.append(numbers if takes_all else numbers.take(rows))
    if not features:
        raise ValueError("table has only names, ids or collections, of which no rule can be made")
    return features, columns


def _numbers_or_codes(column: Column) -> tuple[Numbers, tuple[object, ...] | None]:
    if column.levels is None:
        return column_numbers(column), None
    return Numbers(np.where(column.values < 0, np.nan, column.values)), tuple(column.levels)


def _identifies_rows(name: Hashable, numbers: Numbers, is_categorical: bool) -> bool:
    n = len(numbers.values)
    if n <= FEW_ROWS or not (is_categorical or is_named_like_id(name)):
        return False
    if is_categorical:
        return bool(np.fmax.reduce(numbers.values) + 1 >= 0.95 * n)
    return len(np.unique(_sort_keys(numbers))) >= 0.95 * n


def _sort_keys(numbers: Numbers) -> Doubles:
    """Times and 64-bit integers are measured from a middle value, to keep their last digits."""
    values = numbers.values.astype(float, copy=False)
    if numbers.low_digits is None or np.isnan(values).all():
        return values
    return values - np.floor(np.nanmedian(values)) + numbers.low_digits


class ThresholdTree:
    """Labels are from 0 to k, which stands for noise."""

    def __init__(
        self,
        pool: _native.ThreadPool,
        features: list[Feature],
        columns: list[Numbers],
        labels: Indices,
        k: int,
    ) -> None:
        self.pool, self.features, self.columns, self.labels = pool, features, columns, labels
        self.cells = np.empty((len(columns), len(labels), 2), np.uint32)
        for j, column in enumerate(columns):
            _native.sort_column(pool, _sort_keys(column), labels, self.cells[j])
            pool.report_progress("sorting columns", j + 1, len(columns))
        is_categorical = np.array([feature.categories is not None for feature in features])
        self.table = _native.SortedTable(self.cells, is_categorical, k + 1)

        self.sizes = np.bincount(labels, minlength=k + 1).astype(float)
        self.separations = np.empty((len(columns), k + 1))
        self.table.separations(pool, self.sizes, self.separations)

        # Half of the weight is shared equally by the rows and half by the clusters, so that a
        # small cluster gets a rule too. Noise counts as an average cluster's rows do.
        self.average_size = self.sizes[:k].sum() / max(np.count_nonzero(self.sizes[:k]), 1)
        self.weights = np.round(_ROW_WEIGHT / 2 * (1 + self.average_size / self.sizes.clip(1)))
        self.weights[k] = _ROW_WEIGHT

    def grow(self, max_leaves: int | None) -> list[Node]:
        """Splits the leaf that gains most, again and again."""
        # One row does not earn a leaf, unless it is much of a cluster.
        in_rows = max(_LEAF_PRICE * self.average_size, min(1.5, 0.4 * self.average_size))
        price = 0 if max_leaves else in_rows * _ROW_WEIGHT
        most = max_leaves or _TRIED_LEAVES * int(np.count_nonzero(self.sizes))
        branches: list[_Branch] = []
        waiting: list[tuple[float, int, int, list[int], bool]] = []

        def add(first: int, rows: Indices, depth: int, path: list[Condition]) -> _Branch:
            counts = np.bincount(self.labels[rows], minlength=len(self.sizes))
            totals = counts * self.weights
            label = int(totals.argmax())
            node = Node(
                depth=depth,
                condition=path[-1] if path else None,
                label=label if label < len(counts) - 1 else -1,
                size=len(rows),
                n_right=int(counts[label]),
            )
            error = totals.sum() - totals[label]
            branches.append(_Branch(first, node, error, {c.feature: c for c in path}))
            if error > price:
                gain, *split = self.table.best_split(
                    self.pool, first, len(rows), self.weights, totals
                )
                if gain > 1e-12 * totals.sum():
                    heapq.heappush(waiting, (-gain, len(branches) - 1, *split))  # type: ignore[misc]
            return branches[-1]

        add(0, np.arange(len(self.labels)), 0, [])
        goes_left = np.empty(len(self.labels), bool)
        for n_leaves in range(1, most):
            if not waiting:
                break
            _, index, j, edge_rows, missing_go_left = heapq.heappop(waiting)
            branch = branches[index]
            first, size, path = branch.first, branch.node.size, [*branch.conditions.values()]
            rows = self.cells[j, first : first + size, 0].astype(np.intp)
            values = self.columns[j].take(rows)
            edges = self.columns[j].take(np.array(edge_rows))
            halves = self._halves(branch, j, values, edges, missing_go_left)
            # The rows go where the printed condition sends them.
            goes_left[rows] = is_left = halves[0].holds(values)
            self.table.split_node(self.pool, first, size, goes_left)
            for half, own in zip(halves, (rows[is_left], rows[~is_left]), strict=True):
                branch.children.append(add(first, own, branch.node.depth + 1, [*path, half]))
                first += len(own)
            self.pool.report_progress("growing the tree", n_leaves, most - 1)
        return _pruned(branches, price)

    def _halves(
        self, branch: _Branch, j: int, values: Numbers, edges: Numbers, missing_go_left: bool
    ) -> tuple[Condition, Condition]:
        """The conditions for a split, from the values of the rows that C names."""
        categories = self.features[j].categories
        whole = branch.conditions.get(j)
        if categories is None:
            return (whole or Condition(feature=j)).at_threshold(
                None if np.isnan(edges.values[1]) else bound_between(edges),
                missing_go_left if np.isnan(values.values).any() else None,
            )
        whole = whole or Condition(feature=j, codes=(), negated=True)
        allowed = whole.holds(Numbers(np.append(np.arange(len(categories)), np.nan)))
        is_listed = np.zeros_like(allowed)
        is_listed[np.nan_to_num(edges.values, nan=-1).astype(int)] = True
        has_missing = bool(np.isnan(self.columns[j].values).any())
        return (
            whole.by_categories(is_listed, has_missing),
            whole.by_categories(allowed & ~is_listed, has_missing),
        )


def _pruned(branches: list[_Branch], price: float) -> list[Node]:
    """The subtree with the least error plus a price for each leaf (Breiman et al., 1984)."""
    for branch in reversed(branches):  # children come after their parents
        below = sum(child.error for child in branch.children) + price
        if branch.children and below < branch.error:
            branch.error = below
        else:
            branch.children = []
    nodes, pending = [], branches[:1]
    while pending:
        branch = pending.pop()
        nodes.append(replace(branch.node, label=None) if branch.children else branch.node)
        pending += reversed(branch.children)
    return nodes

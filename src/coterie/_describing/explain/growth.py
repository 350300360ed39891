"""Grows a threshold tree for given labels, and prunes it."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ... import _native
from ..._core.types import Doubles, Indices
from ..._input.floats import Numbers
from ..._storage import Record
from .bounds import bound_between
from .conditions import Condition
from .features import Feature, sort_keys

_LEAF_PRICE = 0.05  # by default a leaf must put right this share of an average cluster
_ROW_WEIGHT = 16  # in an average cluster. Weights are whole, so that their sums are exact
_LEAVES_PER_LABEL = 6  # by default, before pruning


class Node(Record):
    """A node of the tree. Nodes are listed depth first, from the root."""

    depth: int
    condition: Condition | None  # it includes those of its ancestors on the same column
    label: int | None  # of a leaf
    size: int
    n_right: int  # the rows with the label that it would give as a leaf


@dataclass
class _Branch:
    """A node while the tree grows."""

    first: int  # where its rows start in each sorted column
    node: Node
    error: float  # the weight of the rows that it labels wrongly
    conditions: dict[int, Condition]  # on the way to it, by feature
    children: list[_Branch] = field(default_factory=list)


class ThresholdTree:
    """A decision tree that predicts the labels. They are from 0 to k, where k stands for noise."""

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
            _native.sort_column(pool, sort_keys(column), labels, self.cells[j])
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
        """Split the leaf that gains most, again and again, and then prune."""
        # One row does not earn a leaf, unless it is much of a cluster.
        price_in_rows = max(_LEAF_PRICE * self.average_size, min(1.5, 0.4 * self.average_size))
        price = 0 if max_leaves else price_in_rows * _ROW_WEIGHT
        max_leaves = max_leaves or _LEAVES_PER_LABEL * int(np.count_nonzero(self.sizes))
        branches: list[_Branch] = []
        heap: list[tuple[float, int, list[Any]]] = []  # minus the gain, the branch, its best split

        def add(branch: _Branch, totals: Doubles) -> None:
            branches.append(branch)
            if branch.error > price:
                gain, *split = self.table.best_split(
                    self.pool, branch.first, branch.node.size, self.weights, totals
                )
                if gain > 1e-12 * totals.sum():
                    heapq.heappush(heap, (-gain, len(branches) - 1, split))

        add(*self._leaf(0, np.arange(len(self.labels)), 0, None, {}))
        goes_left = np.empty(len(self.labels), bool)
        for n_leaves in range(1, max_leaves):
            if not heap:
                break
            _, index, (j, edge_rows, missing_go_left) = heapq.heappop(heap)
            parent = branches[index]
            first, size, depth = parent.first, parent.node.size, parent.node.depth + 1
            rows = self.cells[j, first : first + size, 0].astype(np.intp)
            values = self.columns[j].take(rows)
            edges = self.columns[j].take(np.array(edge_rows))
            halves = self._halves(parent, j, values, edges, missing_go_left)
            # The rows go where the printed condition sends them.
            goes_left[rows] = is_left = halves[0].holds(values)
            self.table.split_node(self.pool, first, size, goes_left)
            for half, own in zip(halves, (rows[is_left], rows[~is_left]), strict=True):
                add(*self._leaf(first, own, depth, half, parent.conditions | {j: half}))
                first += len(own)
            parent.children = branches[-2:]
            self.pool.report_progress("growing the tree", n_leaves, max_leaves - 1)
        return _pruned(branches, price)

    def _leaf(
        self,
        first: int,
        rows: Indices,
        depth: int,
        condition: Condition | None,
        conditions: dict[int, Condition],
    ) -> tuple[_Branch, Doubles]:
        """A leaf for these rows, which takes their heaviest label; and each label's weight."""
        counts = np.bincount(self.labels[rows], minlength=len(self.sizes))
        totals = counts * self.weights
        label = int(totals.argmax())
        node = Node(
            depth=depth,
            condition=condition,
            label=label if label < len(counts) - 1 else -1,
            size=len(rows),
            n_right=int(counts[label]),
        )
        return _Branch(first, node, totals.sum() - totals[label], conditions), totals

    def _halves(
        self, branch: _Branch, j: int, values: Numbers, edges: Numbers, missing_go_left: bool
    ) -> tuple[Condition, Condition]:
        """The two conditions of a split of feature j, whose `values` are those of the branch.

        `edges` has the two values around the threshold, or the categories that go left.
        """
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

"""The graph that a fit clusters: the user's own, or that of the rows' nearest neighbours."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _native
from ..._core.arrays import row_blocks
from ..._core.checks import whole_number
from ..._core.types import Doubles, Indices
from ..._input import Data, Options, prepare
from ..._input.graph import read_graph, refuse_unannounced_graph
from ..._input.names_and_weights import check_names, split_names
from ..._input.row_order import RowKeys, row_keys
from ..._input.stored_distances import every_entry
from ..neighbor_clustering import fields_with_rows
from ..neighbors import nearest, stored_nearest


class Nodes(NamedTuple):
    """A graph, and how its nodes stand for the input's rows. Copies of a row share one node."""

    pool: _native.ThreadPool
    graph: _native.Graph
    data: Data | None = None  # None for the user's own graph
    n_neighbors: int | None = None
    first_rows: Indices | None = None  # of each node
    # Only if some row has copies:
    row_nodes: Indices | None = None  # each row's node
    counts: Doubles | None = None  # each node's number of rows
    loops: Doubles | None = None  # the weight of the links among those rows
    # Only for the user's own graph:
    names: Any = None
    row_keys: RowKeys | None = None

    def by_row(self, values: Any) -> Any:
        """Spread one value for each node over the prepared rows."""
        return values if self.row_nodes is None else values[self.row_nodes]

    def result_fields(self, labels: Indices) -> dict[str, Any]:
        """The fields of a `GraphClustering`, from the nodes' labels."""
        fields = {"n_neighbors": self.n_neighbors}
        if self.data is not None:
            return fields | fields_with_rows(self.data, self.by_row(labels), 0)
        return fields | {
            "labels": labels,
            "sizes": np.bincount(labels),
            "dropped": np.zeros(len(labels), bool),
            "names": self.names,
            "schema": None,
            "_row_keys": self.row_keys,
            "_rows": None,
        }


def usual_n_neighbors(n: int) -> int:
    """About log n neighbours keep a region of n random rows connected (Brito et al., 1997).

    More than that join clusters that nearly touch. Fewer than 5 give no steady local scale.
    """
    return max(5, int(math.log2(n)))


def prepare_nodes(X: Any, options: Options, n_neighbors: int | None, sharpness: float) -> Nodes:
    if n_neighbors is not None:
        n_neighbors = whole_number("n_neighbors", n_neighbors, 1)
    if isinstance(options.metric, str) and options.metric == "affinity":
        if options.scale is not None:
            raise ValueError('scale does not apply with metric="affinity"; leave it out')
        _, pool = options._replace(metric=None).check()
        keys = row_keys(X)
        X, names = split_names(X, options.names)
        graph = read_graph(pool, X, "X")
        check_names(names, graph.n)
        return Nodes(pool, graph, names=names, row_keys=keys)

    if options.metric is None:
        refuse_unannounced_graph(X)
    data = prepare(X, options, allows_infinity=True)
    k = min(n_neighbors or usual_n_neighbors(data.n), max(data.n - 1, 1))
    if data.graph is None:
        return nodes_from_neighbors(data, *nearest(data, k), sharpness)
    rows, distances = stored_nearest(data.pool, [data.graph], k, is_square=True)
    return nodes_from_neighbors(data, rows, distances.astype(float, copy=False), sharpness)


def nodes_from_neighbors(data: Data, rows: Indices, distances: Doubles, sharpness: float) -> Nodes:
    """Build the graph from the lists that `nearest` gives for the rows of `data`.

    A link as long as the local mean distance has the weight exp(-sharpness).
    """
    n_neighbors, row_nodes, counts, loops = rows.shape[1], None, None, None
    first_copies = _first_copies(rows, distances)
    first_rows = np.flatnonzero(first_copies == np.arange(data.n))
    if len(first_rows) < data.n:
        # Merge copies into one node, or they would fill each other's lists and be cut off.
        numbers = np.full(data.n + 1, -1)  # the last is for no row
        numbers[first_rows] = np.arange(len(first_rows))
        row_nodes = numbers[first_copies]
        counts = np.bincount(row_nodes).astype(float)
        rows, distances = numbers[rows[first_rows]], distances[first_rows]
        if data.graph is None:
            _complete_lists(data, first_rows, rows, distances)
        # Where other rows are too few to fill a list, copies do, with links of full weight.
        loops = counts * np.minimum(counts - 1, (rows < 0).sum(axis=1))
    if rows.min() < 0:  # the engine wants a short list padded with the node itself
        rows = np.where(rows < 0, np.arange(len(rows))[:, np.newaxis], rows)
    lists = np.ascontiguousarray(rows), np.ascontiguousarray(distances)
    graph = _native.Graph.from_neighbors(data.pool, *lists, sharpness, counts)
    return Nodes(data.pool, graph, data, n_neighbors, first_rows, row_nodes, counts, loops)


def _first_copies(rows: Indices, distances: Doubles) -> Indices:
    """The lowest row at distance 0 from each. With missing values, it may have a lower one."""
    own = np.arange(len(rows))
    first = np.where(distances[:, 0] == 0, np.minimum(rows[:, 0], own), own)
    while (first[first] != first).any():
        first = first[first]
    return first


def _complete_lists(data: Data, first_rows: Indices, rows: Indices, distances: Doubles) -> None:
    """Refill the lists that lost entries when copies were merged, searching only `first_rows`."""
    k, short = rows.shape[1] + 1, np.flatnonzero((rows < 0).any(axis=1))
    if not len(short):
        return
    if data.metric.is_precomputed:
        parts = (first_rows[short[block]] for block in row_blocks(len(short), len(first_rows)))
        blocks = (every_entry(data.distances(part, data, first_rows)) for part in parts)
        found = stored_nearest(data.pool, blocks, k)
    else:
        found = nearest(data.subset(first_rows), k, data.subset(first_rows[short]))
    rows[short], distances[short] = (lists[:, 1:] for lists in found)  # after the row itself

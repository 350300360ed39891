"""SciPy's linkage matrix: row i joins two nodes into node n + i, and gives its height and size."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._types import Doubles, Flags, Indices


def read_links(Z: Any) -> Doubles:
    """A checked copy. C indexes with it."""
    try:
        links = np.asarray(Z).astype(float, "C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise ValueError("a linkage matrix must be an array of real numbers") from error
    if links.ndim != 2 or links.shape[1] != 4:
        raise ValueError(f"a linkage matrix has n - 1 rows and 4 columns, not shape {links.shape}")

    def require(valid: Flags, rule: str) -> None:
        if not valid.all():
            row = np.argwhere(~valid)[0, 0]
            raise ValueError(f"row {row} of the linkage matrix is {links[row].tolist()}; {rule}")

    n, ids, heights = len(links) + 1, links[:, :2], links[:, 2]
    exists = (ids >= 0) & (ids < np.arange(n, 2 * n - 1)[:, np.newaxis]) & (ids == np.floor(ids))
    require(exists, f"it may join only leaves, 0 to {n - 1}, and the nodes of earlier rows")
    joined = children(links)
    require(np.bincount(joined.ravel())[joined] == 1, "a node may be joined only once")
    require((heights >= 0) & (heights < np.inf), "a height is finite and not negative")
    sizes = np.concatenate([np.ones(n), np.nan_to_num(links[:, 3]).clip(0, n + 1)])
    require(sizes[joined].sum(axis=1) == links[:, 3], "a size is the sum of its parts' sizes")
    return links


def children(links: Doubles) -> Indices:
    return links[:, :2].astype(np.intp)


def node_heights(links: Doubles) -> Doubles:
    return np.concatenate([np.zeros(len(links) + 1), links[:, 2]])


def parent_heights(links: Doubles) -> Doubles:
    """By node. The root has its own."""
    heights = node_heights(links)
    heights[children(links)] = links[:, 2:3]
    return heights


def node_starts(links: Doubles) -> Indices:
    """The position of each node's first leaf in the dendrogram."""
    starts = np.empty(2 * len(links) + 1, np.intp)
    _native.tree_starts(links, starts)
    return starts

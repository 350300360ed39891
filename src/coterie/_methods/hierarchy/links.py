"""SciPy's linkage matrix: row i joins two nodes into node n + i, and gives its height and size."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._core.threads import make_pool
from ..._core.types import Doubles
from ..._plot.trees import Dendrogram


def read_links(Z: Any) -> Doubles:
    """A copy of a linkage matrix, checked because the engine uses its entries as indices."""
    try:
        links = np.asarray(Z).astype(float, "C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise ValueError("a linkage matrix must be an array of real numbers") from error
    if links.ndim != 2 or links.shape[1] != 4:
        raise ValueError(f"a linkage matrix has n - 1 rows and 4 columns, not shape {links.shape}")
    fault, row = _native.tree_check(make_pool(1, None), links)
    if fault:
        rule = (
            f"it may join only leaves, 0 to {len(links)}, and the nodes of earlier rows",
            "a node may be joined only once",
            "a height is finite and not negative",
            "a size is the sum of its parts' sizes",
        )[fault - 1]
        raise ValueError(f"row {row} of the linkage matrix is {links[row].tolist()}; {rule}")
    return links


def layout(links: Doubles) -> Dendrogram:
    starts = np.empty(2 * len(links) + 1, np.intp)  # the position of each node's first leaf
    _native.tree_starts(make_pool(1, None), links, starts)
    return Dendrogram(links, starts)

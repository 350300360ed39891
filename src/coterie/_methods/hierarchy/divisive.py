"""Trees built from the top down."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ... import _native
from ..._core.checks import one_of
from ..._core.types import Missing, ProgressOption, Scale
from ..._input import Metric, Options, prepare
from ..distances import stored_space
from .tree import Tree, fitted_tree

CHEAP_PAIR_WORK = 136  # that of 128 dense columns
MAX_STORED_BYTES = 1 << 29


def divisive(
    X: Any,
    *,
    metric: Metric = None,
    method: Literal["diana", "mst"] = "diana",
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Tree:
    """Split clusters in two until each row stands alone.

    Parameters
    ----------
    X : array or data frame
        n rows of d columns, or their distances.
    method : {"diana", "mst"}
        DIANA splits the widest cluster, at the height of its diameter: the row that is farthest
        from the others on average starts a splinter group, which rows join for as long as any is
        nearer to it than to the rest. ``"mst"`` cuts the longest edge of the minimum spanning
        tree, and so gives the tree of single linkage.

    Returns
    -------
    Tree
        Its merges are the splits, from the last to the first.

    Notes
    -----
    DIANA is from Kaufman and Rousseeuw (1990), and has the heights of R's ``diana``. Splitting m
    rows takes O(m²d) time, so even splits take O(n²d) in all. Memory is linear, but costly
    distances (a function, or many columns) are stored if they take at most 512 MiB.

    Examples
    --------
    >>> import coterie as ct
    >>> ct.divisive([[0], [1], [4], [9]]).heights
    array([1., 4., 9.])
    """
    one_of("method", method, ("diana", "mst"))
    options = Options(metric, scale, missing, names, threads, progress)
    data = prepare(X, options)
    links = np.empty((data.n - 1, 4))
    if method == "mst":
        _native.link_single(data.pool, data.space, links)
    else:
        is_costly = data.space.pair_work > CHEAP_PAIR_WORK  # DIANA reads each pair several times
        space = stored_space(data, MAX_STORED_BYTES) if is_costly else data.space
        _native.diana(data.pool, space, links)
    return fitted_tree(links, data, method)

"""Trees built from the top down."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from .. import _native
from .._checks import one_of
from .._input import Metric, prepare
from .._team import ProgressOption
from .._types import Missing, Scale
from .tree import Tree, fitted_tree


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
    metric, scale, missing, names, threads, progress
        The common keywords.

    Returns
    -------
    Tree
        Its merges are the splits, from the last to the first.

    Notes
    -----
    DIANA is from Kaufman and Rousseeuw (1990), and has the heights of R's ``diana``. Splitting m
    rows takes O(m²d) time, so even splits take O(n²d) in all. Memory is linear.

    Examples
    --------
    >>> import coterie as ct
    >>> ct.divisive([[0], [1], [4], [9]]).heights
    array([1., 4., 9.])
    """
    one_of("method", method, ("diana", "mst"))
    data = prepare(
        X,
        metric=metric,
        scale=scale,
        missing=missing,
        names=names,
        threads=threads,
        progress=progress,
    )
    links = np.empty((data.n - 1, 4))
    (_native.diana if method == "diana" else _native.link_single)(data.team, data.space, links)
    return fitted_tree(links, data, method)

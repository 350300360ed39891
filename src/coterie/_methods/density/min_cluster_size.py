"""Choosing HDBSCAN's `min_cluster_size` from the clusters that each size selects."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._core.types import Flags, Indices
from .condensed_tree import SIZES_PER_DOUBLING, Hierarchy, Selection

Selections: TypeAlias = dict[int, NDArray[Any]]  # for each min_cluster_size, its clusters

_MIN_EVIDENCE = 1.5  # times log n: the evidence that a clump in even noise seldom reaches
_MIN_COVERAGE = 0.95  # the share of the clustered rows that finer clusters must still hold
_MIN_PILES = 5  # so many clusters born at the least distance are a sign of rounded values
_SPECK_RATIO = 10  # a speck is so many times smaller than every significant cluster


def choose_min_cluster_size(hierarchy: Hierarchy, rule: Selection) -> int:
    """Take the size whose clusters persist over the most sizes, and then adjust it.

    It is lowered to keep small clusters that are significant, and raised to leave out specks.
    """
    n = hierarchy.n
    selections = _above_rounding(hierarchy.selections_by_size(rule), hierarchy.least_share)
    lifetimes = _lifetimes(selections)
    best = max(selections, key=lambda size: (selections[size]["size"] * lifetimes[size]).sum())
    persistent = {
        size: clusters
        for size, clusters in selections.items()
        if (lifetimes[size] >= SIZES_PER_DOUBLING).all()
    }
    finest = _finest_significant(persistent, best, selections[best], n)
    return _without_specks(selections, finest, n)


def _above_rounding(selections: Selections, step: float) -> Selections:
    """Leave out the sizes that select piles of copies, unless no other size finds clusters.

    Rounding puts rows in such piles, one `step` apart.
    """
    coarse = {
        size: clusters
        for size, clusters in selections.items()
        if np.count_nonzero(np.isclose(clusters["birth"] * step, 1)) < _MIN_PILES
    }
    return coarse if any(len(clusters) > 1 for clusters in coarse.values()) else selections


def _lifetimes(selections: Selections) -> dict[int, Indices]:
    """The number of sizes that select each cluster.

    Chance clumps are selected only over a narrow range, as each step up in size removes some.
    A real cluster stays from where its clumps are gone up to its own size.
    """
    keys = {size: clusters[["size", "birth"]].tolist() for size, clusters in selections.items()}
    counts = Counter(key for chosen in keys.values() for key in set(chosen))
    return {size: np.array([counts[key] for key in keys[size]], np.intp) for size in keys}


def _finest_significant(persistent: Selections, size: int, chosen: NDArray[Any], n: int) -> int:
    """The size, up to `size`, that gives the most significant clusters over about the same rows.

    A small cluster adds little to a size's score, however plainly it stands apart.
    """
    counts = {size: int(_is_significant(chosen, n).sum())}
    for other, clusters in persistent.items():
        covers = clusters["size"].sum() >= _MIN_COVERAGE * chosen["size"].sum()
        if other < size and covers and _is_significant(clusters, n).all():
            counts[other] = len(clusters)
    return max(counts, key=counts.__getitem__)


def _without_specks(selections: Selections, size: int, n: int) -> int:
    """The least size, from `size` up, that leaves out the tiny clumps of background noise."""
    sizes = selections[size]["size"]
    significant = sizes[_is_significant(selections[size], n)]
    if len(significant) < 2:
        return size
    n_kept = np.count_nonzero(_SPECK_RATIO * sizes >= significant.min())
    matching = (other for other in selections if other >= size and len(selections[other]) == n_kept)
    return next(matching, size)


def _is_significant(clusters: NDArray[Any], n: int) -> Flags:
    """Whether each cluster stands out more than the clumps that even noise forms.

    Its rows times the log of their mean lambda over that of its birth is, up to a factor, a log
    likelihood ratio against even noise. The best of n chance clumps reaches about log n.
    """
    sizes = clusters["size"]
    with np.errstate(divide="ignore", invalid="ignore"):  # a separate piece is born at 0
        evidence = sizes * np.log1p(clusters["stability"] / sizes / clusters["birth"])
    return ~(evidence < _MIN_EVIDENCE * math.log(n))  # NaN counts as significant

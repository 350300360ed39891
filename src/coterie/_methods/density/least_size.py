"""Choosing HDBSCAN's `min_cluster_size` from the clusters that each size selects."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._core.types import Flags, Indices
from .condensed_tree import SIZES_PER_DOUBLING, Hierarchy, Selection

Selections: TypeAlias = dict[int, NDArray[Any]]  # by rising size, rows of the condensed tree

CHANCE = 1.5  # times log n: the evidence that a clump in even noise seldom reaches
COVERAGE = 0.95  # the share of the clustered rows that finer clusters must still hold
LATTICE = 5  # so many piles of copies that part at the least distance are a sign of rounding
SPECK = 10  # a speck is so many times smaller than every clear cluster


def choose_least_size(hierarchy: Hierarchy, rule: Selection) -> int:
    """The most persistent size, lowered to keep small clear clusters, or raised to lose specks."""
    n = hierarchy.n
    found = _above_rounding(hierarchy.selections_by_size(rule), hierarchy.least_share)
    lifetimes = _lifetimes(found)
    best = max(found, key=lambda size: (found[size]["size"] * lifetimes[size]).sum())
    lasting = {size: found[size] for size in found if (lifetimes[size] >= SIZES_PER_DOUBLING).all()}
    return _without_specks(found, _finest_clear(lasting, best, found[best], n), n)


def _above_rounding(found: Selections, step: float) -> Selections:
    """Rounded rows lie in piles, a step apart. Sizes that select those are only a last resort."""
    coarse = {
        size: clusters
        for size, clusters in found.items()
        if np.count_nonzero(np.isclose(clusters["birth"] * step, 1)) < LATTICE
    }
    return coarse if any(len(clusters) > 1 for clusters in coarse.values()) else found


def _lifetimes(found: Selections) -> dict[int, Indices]:
    """The number of sizes that select each cluster.

    Chance clumps are selected only over a narrow range, as each step up in size removes some.
    A real cluster stays from where its clumps are gone up to its own size.
    """
    keys = {size: clusters[["size", "birth"]].tolist() for size, clusters in found.items()}
    counts = Counter(key for chosen in keys.values() for key in set(chosen))
    return {size: np.array([counts[key] for key in keys[size]], np.intp) for size in keys}


def _finest_clear(lasting: Selections, size: int, chosen: NDArray[Any], n: int) -> int:
    """A small cluster adds little to a size's score, however plainly it stands apart."""
    counts = {size: int(_is_clear(chosen, n).sum())}
    for other, clusters in lasting.items():
        covers = clusters["size"].sum() >= COVERAGE * chosen["size"].sum()
        if other < size and covers and _is_clear(clusters, n).all():
            counts[other] = len(clusters)
    return max(counts, key=counts.__getitem__)


def _without_specks(found: Selections, size: int, n: int) -> int:
    """Background noise forms tiny clumps beside the real clusters."""
    sizes = found[size]["size"]
    clear = sizes[_is_clear(found[size], n)]
    if len(clear) < 2:
        return size
    n_kept = np.count_nonzero(SPECK * sizes >= clear.min())
    return next((other for other in found if other >= size and len(found[other]) == n_kept), size)


def _is_clear(clusters: NDArray[Any], n: int) -> Flags:
    """Whether each cluster stands out more than the clumps that even noise forms.

    Its rows times the log of their mean lambda over that of its birth is, up to a factor, a log
    likelihood ratio against even noise. The best of n chance clumps reaches about log n.
    """
    sizes = clusters["size"]
    with np.errstate(divide="ignore", invalid="ignore"):  # a separate piece is born at 0
        evidence = sizes * np.log1p(clusters["stability"] / sizes / clusters["birth"])
    return ~(evidence < CHANCE * math.log(n))

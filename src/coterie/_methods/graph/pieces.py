"""Grouping the connected pieces of a graph that has more of them than there are to be clusters.

Every grouping cuts no edge, so the eigenvectors cannot choose among them.
"""

from __future__ import annotations

import numpy as np

from ..._core.arrays import row_blocks
from ..._core.sorting import argsort
from ..._core.types import Doubles, Indices
from ..._input import Data
from .nodes import Nodes

_MAX_PIECES_TO_MERGE, _SAMPLED_ROWS = 256, 1024


def group_pieces(nodes: Nodes, pieces: Indices, k: int) -> Indices:
    """Each piece's group, from 0 to k - 1."""
    sizes = np.bincount(pieces, nodes.counts).astype(float)
    ranked = argsort(-sizes)
    groups = np.full(len(sizes), k - 1)
    data, firsts = nodes.data, nodes.firsts
    if data is None or firsts is None or data.graph is not None:
        groups[ranked[:k]] = np.arange(k)  # nothing says which are near, so the largest stay apart
        return groups
    # Merging takes cubic time. So it is among the pieces of some evenly spaced nodes, and each
    # other piece joins the nearest of those.
    is_merged = np.full(len(sizes), len(sizes) <= _MAX_PIECES_TO_MERGE)
    is_merged[ranked[:k]] = is_merged[pieces[:: len(pieces) // _MAX_PIECES_TO_MERGE + 1]] = True
    merged, others = np.flatnonzero(is_merged), np.flatnonzero(~is_merged)
    count = min(max(_SAMPLED_ROWS // len(merged), 1), int(np.bincount(pieces).max()))
    samples = firsts[_sample(pieces, count)]
    targets = samples[merged]
    groups[merged] = _merge(_gaps(data, targets, targets), sizes[merged], k)
    for block in row_blocks(len(others), targets.size):
        closest = _gaps(data, samples[others[block], :1], targets).argmin(axis=1)
        groups[others[block]] = groups[merged[closest]]
    return groups


def _sample(pieces: Indices, count: int) -> Indices:
    """`count` evenly spaced nodes of each piece. A small piece repeats some."""
    sizes = np.bincount(pieces)[:, np.newaxis]
    starts = sizes.cumsum(axis=0) - sizes
    return argsort(pieces)[starts + sizes * np.arange(count) // count]


def _gaps(data: Data, samples: Indices, others: Indices) -> Doubles:
    """The least distance between two sets of rows, for each row of `samples` and of `others`."""
    distances = data.distances(samples.ravel(), data, others.ravel())
    return distances.reshape(*samples.shape, *others.shape).min(axis=(1, 3))


def _merge(gaps: Doubles, sizes: Doubles, k: int) -> Indices:
    """Merge pieces by Ward's cost, taking the gap between two for the distance of their centres.

    So near pieces join first, and a few far rows do not keep a cluster to themselves.
    """
    groups, is_left = np.arange(len(sizes)), np.ones(len(sizes), bool)
    gaps = gaps.clip(max=1e300)  # pieces that are infinitely far apart join last
    for _ in range(len(sizes) - k):
        costs = gaps / np.sqrt(np.add.outer(1 / sizes, 1 / sizes))
        is_pair = np.triu(np.outer(is_left, is_left), 1)
        kept, gone = divmod(int(np.where(is_pair, costs, np.inf).argmin()), len(sizes))
        gaps[kept] = gaps[:, kept] = np.minimum(gaps[kept], gaps[gone])
        sizes[kept] += sizes[gone]
        groups[groups == gone], is_left[gone] = kept, False
    return (is_left.cumsum() - 1)[groups]

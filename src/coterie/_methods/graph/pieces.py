"""Grouping the connected pieces of a graph that has more of them than there are to be clusters.

Every grouping cuts no edge, so the eigenvectors cannot choose among them.
"""

from __future__ import annotations

import numpy as np

from ..._core.arrays import renumber_kept, row_blocks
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
    data, first_rows = nodes.data, nodes.first_rows
    if data is None or first_rows is None or data.graph is not None:
        groups[ranked[:k]] = np.arange(k)  # nothing says which are near, so the largest stay apart
        return groups
    # Merging takes cubic time. So it is among the pieces of some evenly spaced nodes, and each
    # other piece joins the nearest of those.
    is_merged = np.full(len(sizes), len(sizes) <= _MAX_PIECES_TO_MERGE)
    is_merged[ranked[:k]] = True
    is_merged[pieces[:: len(pieces) // _MAX_PIECES_TO_MERGE + 1]] = True
    merged, others = np.flatnonzero(is_merged), np.flatnonzero(~is_merged)
    count = min(max(_SAMPLED_ROWS // len(merged), 1), int(np.bincount(pieces).max()))
    samples = first_rows[_sample(pieces, count)]
    targets = samples[merged]
    groups[merged] = _merge(_least_distances(data, targets, targets), sizes[merged], k)
    for block in row_blocks(len(others), targets.size):
        closest = _least_distances(data, samples[others[block], :1], targets).argmin(axis=1)
        groups[others[block]] = groups[merged[closest]]
    return groups


def _sample(pieces: Indices, count: int) -> Indices:
    """`count` evenly spaced nodes of each piece. A small piece repeats some."""
    sizes = np.bincount(pieces)[:, np.newaxis]
    starts = sizes.cumsum(axis=0) - sizes
    return argsort(pieces)[starts + sizes * np.arange(count) // count]


def _least_distances(data: Data, samples: Indices, others: Indices) -> Doubles:
    """The least distance between two sets of rows, for each row of `samples` and of `others`."""
    distances = data.distances(samples.ravel(), data, others.ravel())
    return distances.reshape(*samples.shape, *others.shape).min(axis=(1, 3))


def _merge(distances: Doubles, sizes: Doubles, k: int) -> Indices:
    """Merge pieces by Ward's cost, with their least distance in place of that of their centres.

    So near pieces join first, and a few far rows do not keep a cluster to themselves.
    """
    groups, is_left = np.arange(len(sizes)), np.ones(len(sizes), bool)
    distances = distances.clip(max=1e300)  # pieces that are infinitely far apart join last
    for _ in range(len(sizes) - k):
        costs = distances / np.sqrt(np.add.outer(1 / sizes, 1 / sizes))
        is_pair = np.triu(np.outer(is_left, is_left), 1)
        kept, gone = divmod(int(np.where(is_pair, costs, np.inf).argmin()), len(sizes))
        distances[kept] = distances[:, kept] = np.minimum(distances[kept], distances[gone])
        sizes[kept] += sizes[gone]
        groups[groups == gone] = kept
        is_left[gone] = False
    return renumber_kept(groups, is_left)

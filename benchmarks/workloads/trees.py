from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs, colours, patches
from ..workload import Workload


def total(heights: Any, *data: Any) -> float:
    return float(np.sum(heights))


def merging(name: str, about: str, data: Callable[[], Any], *peers: str) -> Workload:
    """`name` is tree-<linkage>-<input>, and an input called matrix is precomputed."""
    _, linkage, kind = name.split("-")
    metric = "precomputed" if kind == "matrix" else None
    known = {
        "matrix": ("fastcluster", lambda peer, X: peer.linkage(X, linkage)[:, 2]),
        "vector": ("fastcluster", lambda peer, X: peer.linkage_vector(X, linkage)[:, 2]),
        "scipy": ("scipy.cluster.hierarchy", lambda peer, X: peer.linkage(X, linkage)[:, 2]),
        "mst": ("quitefastmst", lambda peer, X: peer.mst_euclid(X)[0]),
    }
    return Workload(
        name,
        about,
        lambda: (data(),),
        lambda X: ct.agglomerative(X, linkage, metric=metric).heights,
        total,
        dict(known[peer] for peer in peers),
    )


def distances() -> Any:
    return ct.pdist(patches(12_000, 4))


def some_colours() -> Any:
    return colours()[::5][:50_000].copy()


WORKLOADS = [
    merging("tree-average-matrix", "distances of 12,000 rows", distances, "matrix", "scipy"),
    merging("tree-centroid-matrix", "distances of 12,000 rows", distances, "matrix", "scipy"),
    merging("tree-complete-points", "12,000 x 64", lambda: patches(12_000, 8), "matrix", "scipy"),
    merging("tree-ward-wide", "15,000 x 64", lambda: patches(15_000, 8), "matrix", "scipy"),
    merging("tree-ward-tall", "50,000 x 3", some_colours, "vector"),
    merging("tree-ward-million", "1,000,000 x 3", lambda: blobs(1_000_000, 3, 50, 4)),
    merging("tree-centroid-tall", "50,000 x 3", some_colours, "vector"),
    merging("tree-single-wide", "15,000 x 64", lambda: patches(15_000, 8), "vector"),
    merging("tree-single-tall", "273,280 x 3", colours, "mst"),
    Workload(
        "tree-diana",
        "10,000 x 16",
        lambda: (patches(10_000, 4),),
        lambda X: ct.divisive(X).heights,
        total,
    ),
]

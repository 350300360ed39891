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


def image() -> tuple[Any, Any]:
    from sklearn.feature_extraction.image import grid_to_graph

    return colours().reshape(427, 640, 3)[:426:2, ::2].reshape(-1, 3), grid_to_graph(
        213, 320
    ).tocsr()


def with_tree() -> tuple[Any, Any]:
    X = patches(3000, 8)
    return X, ct.agglomerative(X, "average").linkage


def path_length(order: Any, X: Any, links: Any) -> float:
    return float(np.linalg.norm(np.diff(X[order], axis=0), axis=1).sum())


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
        "tree-average-cosine",
        "10,000 x 384 in 500 blobs, float32",
        lambda: (blobs(10_000, 384, 500, 0.5, np.float32),),
        lambda X: ct.agglomerative(X, "average", metric="cosine").heights,
        total,
        {"fastcluster": lambda peer, X: peer.linkage(X, "average", "cosine")[:, 2]},
    ),
    Workload(
        "tree-ward-image",
        "adjacent pixels of 213 x 320",
        image,
        lambda X, graph: ct.agglomerative(X, connectivity=graph).heights,
        total,
        {
            "sklearn.cluster": lambda peer, X, graph: peer.ward_tree(
                X, connectivity=graph, return_distance=True
            )[4]
        },
    ),
    Workload(
        "tree-order",
        "the best order of 3,000 leaves",
        with_tree,
        lambda X, links: ct.Tree(links).ordered(X).order,
        path_length,
        {
            "scipy.cluster.hierarchy": lambda peer, X, links: peer.leaves_list(
                peer.optimal_leaf_ordering(links, X)
            )
        },
    ),
    Workload(
        "tree-diana",
        "10,000 x 16",
        lambda: (patches(10_000, 4),),
        lambda X: ct.divisive(X).heights,
        total,
    ),
]

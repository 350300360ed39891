from __future__ import annotations

from typing import Any

import numpy as np

import coterie as ct

from ..inputs import patches
from ..workload import Workload


def total(distances: Any, *data: Any) -> float:
    return float(np.sum(distances, dtype=float))


def against_scipy(name: str, metric: Any, n: int, d: int, /, **options: Any) -> Workload:
    """`options` are SciPy's for the same metric."""
    return Workload(
        f"pdist-{name}-{d}",
        f"{n:,} x {d}",
        lambda: (np.random.default_rng(0).random((n, d)),),
        lambda X: ct.pdist(X, metric=metric),
        total,
        {"scipy.spatial.distance": lambda scipy, X: scipy.pdist(X, **{"metric": metric} | options)},
    )


WORKLOADS = [
    Workload(
        "pdist",
        "Euclidean, 8,000 x 64",
        lambda: (patches(8000, 8),),
        ct.pdist,
        total,
        {"scipy.spatial.distance": lambda scipy, X: scipy.pdist(X)},
    ),
    Workload(
        "cdist-euclidean",
        "5,000 x 5,000 x 256, float32; the peers are inexact",
        lambda: tuple(patches(10_000, 16, np.float32).reshape(2, 5000, -1)),
        ct.cdist,
        total,
        {
            "sklearn.metrics": lambda sklearn, X, Y: sklearn.pairwise_distances(X, Y),
            "faiss": lambda faiss, X, Y: np.sqrt(D := faiss.pairwise_distances(X, Y), out=D),
        },
    ),
    Workload(
        "cdist-manhattan",
        "5,000 x 5,000 x 64",
        lambda: tuple(patches(10_000, 8).reshape(2, 5000, -1)),
        lambda X, Y: ct.cdist(X, Y, metric="manhattan"),
        total,
        {
            "sklearn.metrics": lambda sklearn, X, Y: sklearn.pairwise_distances(
                X, Y, "l1", n_jobs=-1
            )
        },
    ),
    *(
        against_scipy(name, name, n, d)
        for name in ("canberra", "braycurtis", "jensenshannon")
        for n, d in ((4000, 8), (1000, 256))
    ),
    *(
        against_scipy(f"minkowski-{kind}", ct.Minkowski(p), n, d, metric="minkowski", p=p)
        for kind, p in (("whole", 3), ("fractional", 1.5))
        for n, d in ((4000, 8), (1000, 256))
    ),
    against_scipy("mahalanobis", "mahalanobis", 4000, 8),
    against_scipy("mahalanobis", "mahalanobis", 400, 256),
    Workload(
        "pdist-bits",
        "4,000 rows of 256 bits; the time includes packing them",
        lambda: (np.random.default_rng(0).random((4000, 256)) < 0.5,),
        lambda X: ct.pdist(np.packbits(X, axis=1), metric=ct.Bits()),
        total,
        {"scipy.spatial.distance": lambda scipy, X: scipy.pdist(X, "hamming")},
    ),
]

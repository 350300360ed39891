from __future__ import annotations

from typing import Any

import numpy as np

import coterie as ct

from ..inputs import patches
from ..workload import Workload


def total(distances: Any, *data: Any) -> float:
    return float(np.sum(distances, dtype=float))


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
]

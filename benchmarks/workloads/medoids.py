from __future__ import annotations

from typing import Any

import coterie as ct

from ..inputs import blobs, patches
from ..workload import Workload


def cost_in_matrix(medoids: Any, D: Any) -> float:
    return float(D[medoids].min(axis=0).sum())


def cost_in_rows(medoids: Any, X: Any) -> float:
    return float(ct.cdist(X, X[medoids]).min(axis=1).sum())


def peer_on_matrix(kmedoids: Any, D: Any, k: int = 20) -> Any:
    """At its best: on one thread, and transposed, which suits its order of access."""
    return kmedoids.fasterpam(D.T, k, random_state=0, n_cpu=1).medoids


def peer_on_rows(kmedoids: Any, X: Any) -> Any:
    from sklearn.metrics import pairwise_distances

    return peer_on_matrix(kmedoids, pairwise_distances(X), 50)


WORKLOADS = [
    Workload(
        "kmedoids-matrix",
        "FasterPAM, 8,000 x 8,000 distances, k=20",
        lambda: (ct.cdist(patches(8000, 8)),),
        lambda D: ct.kmedoids(D, 20, metric="precomputed", seed=0).medoids,
        cost_in_matrix,
        {"kmedoids": peer_on_matrix},
    ),
    Workload(
        "kmedoids-points",
        "FasterPAM, 20,000 x 8, k=50, distances included",
        lambda: (blobs(20_000, 8, 50, spread=2),),
        lambda X: ct.kmedoids(X, 50, seed=0).medoids,
        cost_in_rows,
        {"kmedoids": peer_on_rows},
    ),
    Workload(
        "kmedoids-pam",
        "BUILD and best swaps, 4,000 x 4,000 distances, k=20",
        lambda: (ct.cdist(patches(4000, 8)),),
        lambda D: ct.kmedoids(D, 20, metric="precomputed", method="pam").medoids,
        cost_in_matrix,
        {"kmedoids": lambda kmedoids, D: kmedoids.fastpam1(D.T, 20, init="build").medoids},
    ),
    Workload(
        "kmedoids-clara",
        "CLARA, 1,000,000 x 8, k=50",
        lambda: (blobs(1_000_000, 8, 50, spread=2),),
        lambda X: ct.kmedoids(X, 50, method="clara", seed=0).medoids,
        cost_in_rows,
    ),
]

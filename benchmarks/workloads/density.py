from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs, colours, patches
from ..workload import Workload

MIN_SAMPLES = 10


def clustered_rows(labels: Any, *data: Any) -> float:
    return float(np.count_nonzero(np.asarray(labels) >= 0))


def dbscan(
    name: str,
    about: str,
    rows: Callable[[], Any],
    eps: float,
    peers: str,
    metric: str = "euclidean",
) -> Workload:
    def like_sklearn(module: Any, X: Any) -> Any:
        return module.DBSCAN(eps, min_samples=MIN_SAMPLES, metric=metric, n_jobs=-1).fit_predict(X)

    known = {
        "sklearn.cluster": like_sklearn,
        "sklearnex.cluster": like_sklearn,
        # Misses neighbours above two dimensions.
        "dbscan": lambda module, X: module.DBSCAN(X, eps=eps, min_samples=MIN_SAMPLES)[0],
    }
    return Workload(
        f"dbscan-{name}",
        about,
        lambda: (rows(),),
        lambda X: ct.dbscan(X, eps, MIN_SAMPLES, metric=metric).labels,
        clustered_rows,
        {peer: known[peer] for peer in peers.split()},
    )


def sklearn_k_distances(neighbors: Any, X: Any) -> Any:
    search = neighbors.NearestNeighbors(n_neighbors=MIN_SAMPLES, n_jobs=-1).fit(X)
    return search.kneighbors(X)[0][:, -1]


WORKLOADS = [
    dbscan("plane", "1,000,000 x 2 in 50 blobs", lambda: blobs(10**6, 2, 50, 20), 0.1, "dbscan"),
    dbscan("plane-10m", "10,000,000 x 2 in 50 blobs", lambda: blobs(10**7, 2, 50, 20), 0.1, ""),
    dbscan("colours", "273,280 colours", colours, 0.01, "dbscan sklearn.cluster"),
    dbscan(
        "table",
        "100,000 x 8 in 20 blobs",
        lambda: blobs(100_000, 8, 20, 4),
        1.5,
        "dbscan sklearn.cluster",
    ),
    dbscan(
        "wide",
        "40,000 patches x 64",
        lambda: patches(40_000, 8),
        0.25,
        "sklearn.cluster sklearnex.cluster",
    ),
    dbscan(
        "cosine",
        "10,000 x 384 in 50 blobs, float32, where nothing can be pruned",
        lambda: blobs(10_000, 384, 50, 1, np.float32),
        0.455,
        "sklearn.cluster",
        "cosine",
    ),
    Workload(
        "k-distance",
        "273,280 colours",
        lambda: (colours(),),
        lambda X: ct.k_distance(X, MIN_SAMPLES).distances,
        lambda distances, X: float(distances.sum()),
        {"sklearn.neighbors": sklearn_k_distances},
    ),
]

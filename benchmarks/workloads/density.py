from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs, colours, patches
from ..sentences import sentences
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


def hdbscan(name: str, about: str, rows: Callable[[], Any]) -> Workload:
    return Workload(
        f"hdbscan-{name}",
        f"{about}; the peer builds only the tree",
        lambda: (rows(),),
        lambda X: ct.hdbscan(X, 25, min_samples=MIN_SAMPLES).tree.heights,
        lambda heights, X: float(heights.sum(dtype=float)),
        {"quitefastmst": lambda peer, X: peer.mst_euclid(X, M=MIN_SAMPLES - 1)[0]},
    )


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
    hdbscan("plane", "500,000 x 2 in 50 blobs", lambda: blobs(500_000, 2, 50, 20)),
    hdbscan("reduced", "200,000 x 5 in 100 blobs", lambda: blobs(200_000, 5, 100, 6)),
    hdbscan("table", "30,000 x 16 in 20 blobs", lambda: blobs(30_000, 16, 20, 2)),
    hdbscan("sentences", "10,000 sentences x 384", lambda: sentences(10_000)),
    Workload(
        "hdbscan-default",
        "200,000 x 2 in 50 blobs, with the size chosen from the data",
        lambda: (blobs(200_000, 2, 50, 50),),
        lambda X: ct.hdbscan(X).labels,
        clustered_rows,
    ),
    Workload(
        "optics",
        "10,000 x 2 in 10 blobs",
        lambda: (blobs(10_000, 2, 10, 8),),
        lambda X: ct.optics(X, MIN_SAMPLES).core_distances,
        lambda distances, X: float(distances.sum()),
        {
            "sklearn.cluster": lambda peer, X: (
                peer.OPTICS(min_samples=MIN_SAMPLES).fit(X).core_distances_
            )
        },
    ),
    Workload(
        "lumbermark",
        "200,000 x 2, k=50",
        lambda: (blobs(200_000, 2, 50, 50),),
        lambda X: ct.lumbermark(X, 50).sizes,
        lambda sizes, X: float(sizes.max()),
    ),
    Workload(
        "dbcv",
        "10,000 x 16 in 10 clusters",
        lambda: (X := blobs(10_000, 16, 10, 4), ct.kmeans(X, 10, seed=0).labels),
        ct.dbcv,
        lambda score, *data: score,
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

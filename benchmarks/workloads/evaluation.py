from __future__ import annotations

from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs
from ..workload import Workload


def labelled(n: int, d: int, k: int) -> tuple[Any, Any]:
    return blobs(n, d, k, 1.0), np.random.default_rng(3).integers(k, size=n)


def itself(answer: float, *data: Any) -> float:
    return float(answer)


def silhouette(name: str, n: int, d: int, k: int, metric: str) -> Workload:
    return Workload(
        name,
        f"{n:,} x {d} in {k} clusters",
        lambda: labelled(n, d, k),
        lambda X, labels: ct.silhouette(X, labels, metric=metric).mean,
        itself,
        {"sklearn.metrics": lambda sklearn, X, y: sklearn.silhouette_score(X, y, metric=metric)},
    )


def evaluate(X: Any, labels: Any) -> float | None:
    result = ct.evaluate(X, labels)
    repr(result)  # reads the measures that are built on access
    return result.silhouette


def choose_k_by_hand(cluster: Any, X: Any) -> float:
    from sklearn.metrics import silhouette_score

    fits = [cluster.KMeans(k, random_state=0).fit(X) for k in range(1, 16)]
    return max(silhouette_score(X, fit.labels_) for fit in fits[1:])


def cluster(name: str, n: int) -> Workload:
    return Workload(
        name,
        f"the method and k chosen from the data, {n:,} x 10 in 10 clusters",
        lambda: (blobs(n, 10, 10, 1.0),),
        lambda X: ct.cluster(X, seed=0).n_clusters,
        itself,
    )


WORKLOADS = [
    silhouette("silhouette-euclidean", 30_000, 16, 10, "euclidean"),
    silhouette("silhouette-cosine", 20_000, 256, 50, "cosine"),
    Workload(
        "evaluate",
        "every measure, on the data of silhouette-euclidean",
        lambda: labelled(30_000, 16, 10),
        evaluate,
        itself,
    ),
    Workload(
        "choose-k",
        "k-means, the silhouette and the gap for k = 1 to 15, 20,000 x 16",
        lambda: (blobs(20_000, 16, 10, 1.0),),
        lambda X: np.nanmax(ct.choose_k(X, range(1, 16), seed=0).silhouettes),
        itself,
        {"sklearn.cluster": choose_k_by_hand},
    ),
    cluster("cluster-small", 5000),
    cluster("cluster-large", 1_000_000),
    Workload(
        "stability",
        "100 resamples of k-means, 20,000 x 16 in 10 clusters",
        lambda: (blobs(20_000, 16, 10, 1.0),),
        lambda X: ct.stability(X, lambda rows: ct.kmeans(rows, 10, seed=0), seed=0).jaccard.mean(),
        itself,
    ),
    Workload(
        "compare",
        "the adjusted Rand index of 1,000,000 rows, 100,000 clusters by 1,000 classes",
        lambda: tuple(np.random.default_rng(3).integers([[100_000], [1000]], size=(2, 1_000_000))),
        lambda labels, classes: ct.compare(labels, classes).adjusted_rand,
        itself,
        {"sklearn.metrics": lambda sklearn, a, b: sklearn.adjusted_rand_score(a, b)},
    ),
]

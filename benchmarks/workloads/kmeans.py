from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs, colours, patches
from ..sentences import sentences
from ..workload import Workload

STEPS = 30


def sse(labels: Any, X: Any, *start: Any) -> float:
    labels, X = np.ravel(labels), np.asarray(X, float)
    clusters = (X[labels == j] for j in np.unique(labels))
    return float(sum(((rows - rows.mean(axis=0)) ** 2).sum() for rows in clusters))


def started(X: Any, k: int) -> tuple[Any, Any]:
    start = X[np.random.default_rng(3).permutation(X.shape[0])[:k]]
    return X, start if isinstance(X, np.ndarray) else start.toarray()


def scikit_lloyd(cluster: Any, X: Any, start: Any) -> Any:
    return cluster.KMeans(len(start), init=start, n_init=1, max_iter=STEPS, tol=0).fit_predict(X)


def faiss_lloyd(faiss: Any, X: Any, start: Any) -> Any:
    rows = X.astype(np.float32, copy=False)
    fit = faiss.Kmeans(X.shape[1], len(start), niter=STEPS, max_points_per_centroid=len(X))
    fit.train(rows, init_centroids=start.astype(np.float32))
    return fit.index.search(rows, 1)[1]


def approximate_lloyd(superkmeans: Any, X: Any, start: Any) -> Any:
    options = {"sampling_fraction": 1.0, "early_termination": False, "hierarchical": False}
    fit = superkmeans.SuperKMeans(*start.shape, iters=STEPS, **options)
    return fit.assign_training_points(X, fit.train(X))


def lloyd(name: str, about: str, rows: Callable[[], Any], k: int, **peers: Any) -> Workload:
    return Workload(
        f"kmeans-{name}",
        f"{STEPS} steps, {about}, k={k}",
        lambda: started(rows(), k),
        lambda X, start: ct.kmeans(X, k, init=start, max_iter=STEPS, tol=0).labels,
        sse,
        {"sklearn.cluster": scikit_lloyd, "faiss": faiss_lloyd, **peers},
    )


def default_call(name: str, about: str, rows: Callable[[], Any], k: int) -> Workload:
    return Workload(
        f"kmeans-{name}",
        f"default call, {about}, k={k}",
        lambda: (rows(),),
        lambda X: ct.kmeans(X, k, seed=0).labels,
        sse,
        {"sklearn.cluster": lambda cluster, X: cluster.KMeans(k, random_state=0).fit_predict(X)},
    )


def default_on_sentences(name: str, n: int, k: int, effort: Any, **peers: Any) -> Workload:
    return Workload(
        f"kmeans-{name}",
        f'effort="{effort}", against default calls, {n:,} sentences x 384, k={k:,}',
        lambda: (sentences(n), k),
        lambda X, k: ct.kmeans(X, k, effort=effort, seed=0).labels,
        sse,
        peers,
    )


def faiss_by_default(faiss: Any, X: Any, k: int) -> Any:
    fit = faiss.Kmeans(X.shape[1], k)
    fit.train(X)
    return fit.index.search(X, 1)[1]


def superkmeans_by_default(superkmeans: Any, X: Any, k: int) -> Any:
    fit = superkmeans.SuperKMeans(k, X.shape[1])
    return fit.assign(X, fit.train(X))


def documents(n: int, vocabulary: int, topics: int) -> Any:
    """TF-IDF of 80 common words and 40 of the row's topic, each drawn by Zipf's law."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    rng = np.random.default_rng(4)
    words = (vocabulary ** rng.random((n, 120))).astype(int)
    words[:, 80:] += rng.integers(vocabulary, size=topics)[rng.integers(topics, size=(n, 1))]
    entries = np.arange(n).repeat(120), words.ravel() % vocabulary
    return TfidfTransformer().fit_transform(csr_array((np.ones(words.size), entries)))


def membership_matrix(labels: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def cosine_cost(labels: Any, X: Any, start: Any) -> float:
    sums = (membership_matrix(labels) @ X).toarray()
    return float(X.shape[0] - np.linalg.norm(sums, axis=1).sum())


def scipy_spherical(sparse: Any, X: Any, centers: Any) -> Any:
    """No library offers this, so the peer is the loop that a user would write."""
    labels = np.argmax(X @ centers.T, axis=1)
    for _ in range(STEPS):
        sums = (membership_matrix(labels) @ X).toarray()
        moved = np.argmax(X @ (sums.T / np.linalg.norm(sums, axis=1)), axis=1)
        if (moved == labels).all():
            break
        labels = moved
    return labels


def scikit_fuzzy(skfuzzy: Any, X: Any, start: Any) -> Any:
    closeness = 1 / (ct.cdist(start, X, metric="sqeuclidean") + 1e-100)
    fit = skfuzzy.cmeans(X.T, len(start), 2, 0, STEPS + 1, init=closeness / closeness.sum(axis=0))
    return fit[1].argmax(axis=0)


def ckmeans_labels(ckmeans: Any, X: Any, k: int) -> Any:
    return np.searchsorted([part[-1] for part in ckmeans.ckmeans(X[:, 0], k)], X[:, 0])


def one_column(name: str, n: int, k: int) -> Workload:
    return Workload(
        f"kmeans-{name}",
        f"the optimum for {n:,} values, k={k}",
        lambda: (np.random.default_rng(0).lognormal(size=(n, 1)), k),
        lambda X, k: ct.kmeans(X, k).labels,
        sse,
        {"ckmeans": ckmeans_labels},
    )


def equal_sizes(name: str, n: int, d: int, k: int, **peers: Any) -> Workload:
    return Workload(
        f"kmeans-{name}",
        f"equal sizes, {n:,} x {d}, k={k}",
        lambda: (blobs(n, d, 12, 1), k),
        lambda X, k: ct.kmeans(X, k, max_size=n // k, seed=0).labels,
        sse,
        peers,
    )


def constrained_labels(package: Any, X: Any, k: int) -> Any:
    size = len(X) // k
    return package.KMeansConstrained(k, size, size, n_init=1, random_state=0).fit_predict(X)


WORKLOADS = [
    lloyd("pixels", "273,280 x 3", colours, 64),
    lloyd("table", "1,000,000 x 16", lambda: blobs(1_000_000, 16, 10, 0.7), 10),
    lloyd("patches", "200,000 x 64, float32", lambda: patches(200_000, 8, "f"), 256),
    lloyd(
        "wide",
        "40,000 x 768, float32",
        lambda: patches(40_000, 16, "f", colour=True),
        512,
        superkmeans=approximate_lloyd,
    ),
    lloyd(
        "noise",
        "60,000 x 128, no structure",
        lambda: blobs(60_000, 128, 1, 0, "f"),
        256,
        superkmeans=approximate_lloyd,
    ),
    lloyd(
        "sentences",
        "60,000 sentences x 384",
        lambda: sentences(60_000),
        1024,
        superkmeans=approximate_lloyd,
    ),
    default_on_sentences("topics", 50_000, 256, "normal", faiss=faiss_by_default),
    default_on_sentences("index", 100_000, 1024, "quick", superkmeans=superkmeans_by_default),
    default_call("default", "100,000 x 8", lambda: blobs(100_000, 8, 100, 3), 100),
    default_call("small", "300 x 4", lambda: blobs(300, 4, 3, 3), 3),
    one_column("line", 1_000_000, 16),
    equal_sizes("balanced", 20_000, 16, 20, k_means_constrained=constrained_labels),
    equal_sizes("territories", 50_000, 2, 500),
    Workload(
        "kmeans-documents",
        "cosine, 50,000 x 30,000 sparse, k=50",
        lambda: started(documents(50_000, 30_000, 50), 50),
        lambda X, start: (
            ct.kmeans(X, 50, metric="cosine", init=start, max_iter=STEPS, tol=0).labels
        ),
        cosine_cost,
        {"scipy.sparse": scipy_spherical},
    ),
    Workload(
        "kmeans-bisecting",
        "200,000 x 64, float32, k=64",
        lambda: (patches(200_000, 8, "f"),),
        lambda X: ct.bisecting_kmeans(X, 64, n_trials=1, refine=False, seed=0).labels,
        sse,
        {
            "sklearn.cluster": lambda cluster, X: (
                cluster.BisectingKMeans(64, random_state=0).fit(X).labels_
            )
        },
    ),
    Workload(
        "fuzzy-cmeans",
        f"up to {STEPS} steps, 100,000 x 16, k=10",
        lambda: started(blobs(100_000, 16, 10, 4), 10),
        lambda X, start: ct.fuzzy_cmeans(X, 10, init=start, max_iter=STEPS, tol=0).labels,
        sse,
        {"skfuzzy": scikit_fuzzy},
    ),
]

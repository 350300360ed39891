"""Times the calls in which a peer is faster, or nearly so: ``python -m benchmarks.losses``."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import coterie as ct

from .inputs import blobs
from .workloads.kmeans import documents

Case = tuple[str, Callable[[], object], Callable[[], object]]


def distances() -> Iterator[Case]:
    from scipy.spatial.distance import cdist

    few, many, long = blobs(31, 3, 3, 4.0), blobs(100_000, 16, 8, 4.0), blobs(2, 100_000, 2, 4.0)
    for name, X, Y, metric in [
        ("31 x 3 against 3", few, few[:3], "euclidean"),
        ("one against many", many[:1], many, "euclidean"),
        ("one against many, Fortran order", many[:1], np.asfortranarray(many), "euclidean"),
        ("one against many, cosine", many[:1], many, "cosine"),
        ("one long pair", long[:1], long[1:], "euclidean"),
    ]:
        yield f"cdist, {name}", partial(ct.cdist, X, Y, metric=metric), partial(cdist, X, Y, metric)


def trees() -> Iterator[Case]:
    import fastcluster
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.image import grid_to_graph

    for n in 20, 200, 1000:
        X = blobs(n, 8, 1, 0.0)
        D = ct.pdist(X)
        yield (
            f"Ward, {n} rows",
            partial(ct.agglomerative, X),
            partial(fastcluster.linkage_vector, X, "ward"),
        )
        yield (
            f"single, distances of {n} rows",
            partial(ct.agglomerative, D, "single", metric="precomputed"),
            partial(fastcluster.linkage, D, "single"),
        )
    X, grid = blobs(40_000, 3, 1, 0.0), grid_to_graph(200, 200)
    yield (
        "single, on a grid",
        partial(ct.agglomerative, X, "single", connectivity=grid),
        partial(AgglomerativeClustering(linkage="single", connectivity=grid).fit, X),
    )


def sparse_rows() -> Iterator[Case]:
    from sklearn.cluster import BisectingKMeans, KMeans
    from sklearn.metrics import pairwise_distances

    X = documents(20_000, 30_000, 20)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # for the peer
    unsorted = X[:, np.random.default_rng(0).permutation(X.shape[1])]
    yield "sparse cdist", partial(ct.cdist, X, X[:1]), partial(pairwise_distances, X, X[:1])
    for name, k, rows in ("sorted", 3, X), ("sorted", 20, X), ("unsorted", 20, unsorted):
        ours, theirs = ct.kmeans(rows[:3000], k, seed=0), KMeans(k, random_state=0).fit(rows[:3000])
        yield (
            f"sparse predict, {name}, k={k}",
            partial(ours.predict, rows),
            partial(theirs.predict, rows),
        )
    yield (
        "sparse bisecting, one trial, unrefined",
        partial(ct.bisecting_kmeans, X, 20, n_trials=1, refine=False, seed=0),
        partial(BisectingKMeans(20, random_state=0).fit, X),
    )


def long_rows() -> Iterator[Case]:
    import faiss
    from sklearn.cluster import BisectingKMeans

    X = blobs(2000, 784, 10, 4.0)
    fit, peer = partial(ct.bisecting_kmeans, X, 10, seed=0), BisectingKMeans(10, random_state=0)
    yield "bisecting", fit, partial(peer.fit, X)
    yield (
        "bisecting, one trial, unrefined",
        partial(fit, n_trials=1, refine=False),
        partial(peer.fit, X),
    )
    X = blobs(100_010, 128, 1, 0.0, np.float32)
    yield (
        "neighbors, 10 queries",
        partial(ct.neighbors, X[10:], 10, query=X[:10]),
        partial(faiss.knn, X[:10], X[10:], 10),
    )


def best_time(call: Callable[[], object]) -> float:
    time.sleep(0.2)  # a peer's threads spin for a while after its call
    times: list[float] = []
    end = time.perf_counter() + 0.2
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    print(f"{'milliseconds':42}{'coterie':>10}{'peer':>10}")
    for cases in distances, trees, sparse_rows, long_rows:
        for name, ours, theirs in cases():
            print(
                f"{name:42}{best_time(ours) * 1e3:10.4g}{best_time(theirs) * 1e3:10.4g}", flush=True
            )


if __name__ == "__main__":
    main()

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

import coterie as ct

from ..inputs import blobs, colours
from ..workload import Workload


def unweighted(indices: Any) -> Any:
    n, k = indices.shape
    links = sparse.csr_array((np.ones(n * k), indices.ravel(), np.arange(n + 1) * k), shape=(n, n))
    return links.maximum(links.T).tocsr()


def with_hubs(n: int) -> Any:
    """Most links go to a few low nodes."""
    return unweighted((n * np.random.default_rng(0).random((n, 5)) ** 4).astype(int))


def modularity(labels: Any, graph: Any) -> float:
    labels, edges = np.asarray(labels), graph.tocoo()
    is_loop = edges.row == edges.col
    tails, heads = labels[edges.row[~is_loop]], labels[edges.col[~is_loop]]
    return float(np.mean(tails == heads) - np.sum((np.bincount(tails) / len(tails)) ** 2))


def igraph_leiden(igraph: Any, graph: Any) -> Any:
    """Its time includes that of building its own graph."""
    edges = np.column_stack(sparse.triu(graph, 1).nonzero())
    return igraph.Graph(graph.shape[0], edges).community_leiden("modularity").membership


def leiden(name: str, about: str, graph: Callable[[], Any]) -> Workload:
    return Workload(
        f"leiden-{name}",
        about,
        lambda: (graph(),),
        lambda graph: ct.leiden(graph, metric="affinity", seed=0).labels,
        modularity,
        {"igraph": igraph_leiden},
    )


def effective_clusters(labels: Any, *data: Any) -> float:
    return float(1 / np.sum((np.bincount(labels) / len(labels)) ** 2))


def spectral(name: str, about: str, rows: Callable[[], Any], k: int) -> Workload:
    def sklearn_spectral(cluster: Any, X: Any) -> Any:
        """With LOBPCG where the default solver's factorisation would take many minutes."""
        solver = "lobpcg" if X.shape[1] > 3 else "arpack"
        options = {"affinity": "nearest_neighbors", "n_jobs": -1, "random_state": 0}
        return cluster.SpectralClustering(k, eigen_solver=solver, **options).fit_predict(X)

    return Workload(
        f"spectral-{name}",
        about,
        lambda: (rows(),),
        lambda X: ct.spectral(X, k, seed=0).labels,
        effective_clusters,
        {"sklearn.cluster": sklearn_spectral},
    )


WORKLOADS = [
    leiden(
        "blobs",
        "the neighbour graph of 200,000 x 6 in 40 overlapping blobs",
        lambda: unweighted(ct.neighbors(blobs(200_000, 6, 40, 2.5)).indices),
    ),
    leiden(
        "colours",
        "the neighbour graph of 273,280 colours",
        lambda: unweighted(ct.neighbors(colours()).indices),
    ),
    leiden("hubs", "a graph of 200,000 nodes with hubs", lambda: with_hubs(200_000)),
    Workload(
        "leiden-rows",
        "50,000 x 50 in 30 blobs, float32",
        lambda: (blobs(50_000, 50, 30, 1, np.float32),),
        lambda X: ct.leiden(X, seed=0).labels,
        effective_clusters,
    ),
    spectral("table", "50,000 x 10 in 10 blobs", lambda: blobs(50_000, 10, 10, 1.5), 10),
    spectral("plane", "50,000 x 2 in 10 blobs", lambda: blobs(50_000, 2, 10, 5), 10),
]

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs, patches
from ..sentences import sentences
from ..workload import Workload

K = 15


def total(distances: Any, *data: Any) -> float:
    return float(distances.sum(dtype=float))


def flat_search(faiss: Any, X: Any, query: Any, k: int) -> Any:
    squares, _ = faiss.knn(query.astype("f", copy=False), X.astype("f", copy=False), k)
    return np.sqrt(np.abs(squares))


PEERS: dict[str, Callable[..., Any]] = {
    "quitefastmst": lambda peer, X: peer.knn_euclid(X, K)[0],
    "faiss": lambda faiss, X: flat_search(faiss, X, X, K + 1)[:, 1:],
}


def own_rows(name: str, about: str, rows: Callable[[], Any], peer: str) -> Workload:
    return Workload(
        f"neighbors-{name}",
        f"{K} nearest, {about}",
        lambda: (rows(),),
        lambda X: ct.neighbors(X, K).distances,
        total,
        {peer: PEERS[peer]},
    )


def queries(name: str, count: int) -> Workload:
    return Workload(
        f"neighbors-{name}",
        f"{K} nearest of 90,000 sentences x 384, for {count:,} more",
        lambda: tuple(np.split(sentences(90_000 + count), [90_000])),
        lambda X, query: ct.neighbors(X, K, query=query).distances,
        total,
        {"faiss": lambda faiss, X, query: flat_search(faiss, X, query, K)},
    )


def flat_range_search(faiss: Any, X: Any) -> Any:
    """It gives each pair both ways, and each row with itself."""
    index = faiss.IndexFlatIP(X.shape[1])
    index.add(X)
    return (len(index.range_search(X, 0.85)[1]) - len(X)) / 2


WORKLOADS = [
    own_rows("plane", "1,000,000 x 2", lambda: blobs(10**6, 2, 50, 20), "quitefastmst"),
    own_rows("table", "100,000 x 8", lambda: blobs(100_000, 8, 20, 4), "quitefastmst"),
    own_rows("patches", "50,000 x 64", lambda: patches(50_000, 8), "faiss"),
    own_rows("sentences", "50,000 sentences x 384", lambda: sentences(50_000), "faiss"),
    queries("queries", 5000),
    queries("one-query", 1),
    Workload(
        "pairs-within",
        "a cosine of 0.85 or more, 50,000 sentences x 384",
        lambda: (sentences(50_000),),
        lambda X: len(ct.pairs_within(X, 0.15, metric="cosine").rows),
        lambda count, X: count,
        {"faiss": flat_range_search},
    ),
]

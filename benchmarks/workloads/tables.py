"""Mixed columns, flags and sparse rows."""

from __future__ import annotations

from typing import Any

import numpy as np

import coterie as ct

from ..workload import Workload
from .distances import total


def customers(n: int) -> tuple[Any, Any]:
    """Six numeric and six categorical columns around eight segments; and as the peers need them."""
    import pandas as pd

    rng = np.random.default_rng(3)
    segments = rng.integers(8, size=n)
    table = pd.DataFrame(rng.normal(size=(8, 6))[segments] + rng.normal(size=(n, 6)))
    for count in 2, 3, 4, 6, 10, 25:
        typical, stray = rng.integers(count, size=8)[segments], rng.integers(count, size=n)
        table[table.shape[1]] = np.where(rng.random(n) < 0.6, typical, stray).astype(str)
    table = table.rename(columns=str)
    text = table.columns[6:]
    return table.astype(dict.fromkeys(text, "category")), table.astype(dict.fromkeys(text, object))


def word_counts(n: int) -> tuple[Any]:
    """Documents of 120 words, drawn from 30,000 by Zipf's law."""
    from scipy import sparse

    chances = 1 / np.arange(1, 30_001)
    words = np.random.default_rng(4).choice(len(chances), 120 * n, p=chances / chances.sum())
    return (sparse.csr_array((np.ones(len(words)), (np.arange(len(words)) // 120, words))),)


def prototype_cost(labels: Any, table: Any, _: Any) -> float:
    clusters = table.groupby(np.asarray(labels))
    numbers, categories = table.columns[:6], table.columns[6:]
    squares = (table[numbers] - clusters[numbers].transform("mean")) ** 2
    matches = clusters[categories].agg(lambda column: column.value_counts().max())
    return float(squares.to_numpy().sum() + 6 * len(table) - matches.to_numpy(int).sum())


def numkong_jaccard(numkong: Any, X: Any, Y: Any) -> Any:
    panel = numkong.dots_pack(np.packbits(Y, axis=1), dtype="uint1")
    return np.asarray(numkong.jaccards_packed(np.packbits(X, axis=1), panel))


def kmodes_labels(kmodes: Any, _: Any, table: Any) -> Any:
    model = kmodes.KPrototypes(8, gamma=1, n_init=1, random_state=0)
    return model.fit_predict(table, categorical=list(range(6, 12)))


WORKLOADS = [
    Workload(
        "cdist-gower",
        "4,000 x 4,000 x 12 mixed columns",
        lambda: customers(4000),
        lambda table, _: ct.cdist(table, metric="gower"),
        total,
        {
            "gower": lambda gower, _, table: gower.gower_matrix(
                table, cat_features=np.arange(12) > 5
            )
        },
    ),
    Workload(
        "cdist-jaccard",
        "4,000 x 4,000 x 1,024 flags",
        lambda: tuple(np.random.default_rng(5).random((2, 4000, 1024)) < 0.1),
        lambda X, Y: ct.cdist(X, Y, metric="jaccard"),
        total,
        {"numkong": numkong_jaccard},
    ),
    Workload(
        "cdist-sparse",
        "cosine, 4,000 x 4,000 documents",
        lambda: word_counts(4000),
        lambda X: ct.cdist(X, metric="cosine"),
        total,
        {"sklearn.metrics": lambda sklearn, X: sklearn.pairwise_distances(X, metric="cosine")},
    ),
    Workload(
        "kprototypes",
        "one start, 10,000 x 12 mixed columns, k = 8",
        lambda: customers(10_000),
        lambda table, _: ct.kprototypes(table, 8, alpha=0.5, scale=None, n_init=1, seed=0),
        prototype_cost,
        {"kmodes.kprototypes": kmodes_labels},
    ),
]

from __future__ import annotations

import io
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs
from ..workload import Workload


def clustered(n: int, d: int, k: int) -> tuple[Any, ct.Clustering]:
    X = blobs(n, d, k, 4.0)
    return X, ct.kmeans(X, k, effort="quick", seed=0)


def wide_with_gaps() -> tuple[Any, ct.Clustering]:
    import pandas as pd

    X, result = clustered(500, 10_000, 5)
    return pd.DataFrame(X).mask(np.random.default_rng(0).random(X.shape) < 0.05), result


def with_tree() -> tuple[Any, ct.Tree]:
    X = blobs(20_000, 50, 10, 4.0)
    return X, ct.agglomerative(X)


def cart_accuracy(tree: Any, X: Any, result: ct.Clustering) -> float:
    fit = tree.DecisionTreeClassifier(max_leaf_nodes=30, random_state=0).fit(X, result.labels)
    return float(fit.score(X, result.labels))


def png_size(ax: Any) -> int:
    import matplotlib.pyplot as plt

    ax.figure.savefig(file := io.BytesIO(), format="png")
    plt.close(ax.figure)
    return file.tell()


def itself(answer: float, *data: Any) -> float:
    return float(answer)


WORKLOADS = [
    Workload(
        "explain",
        "rules of 30 leaves for 20 clusters of 200,000 x 10",
        lambda: clustered(200_000, 10, 20),
        lambda X, result: result.explain(X, max_leaves=30).accuracy,
        itself,
        {"sklearn.tree": cart_accuracy},
    ),
    Workload(
        "profile-wide",
        "a detailed profile of a pandas frame of 500 x 10,000 with gaps",
        wide_with_gaps,
        lambda frame, result: result.profile(frame, detail=True).shape[1],
        itself,
    ),
    Workload(
        "plot-million",
        "25 clusters of 1,000,000 x 10, drawn and written as a PNG",
        lambda: clustered(1_000_000, 10, 25),
        lambda X, result: png_size(result.plot(X)),
        itself,
    ),
    Workload(
        "plot-heatmap",
        "a heat map of 20,000 x 50, drawn and written as a PNG",
        with_tree,
        lambda X, tree: png_size(tree.plot_heatmap(X, 10)),
        itself,
    ),
]

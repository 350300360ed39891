"""Draw every method on every shape of cluster, with its time, for "Choosing a method".

python docs/grid.py
"""

from __future__ import annotations

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from draw import DOCS, save
from sklearn.datasets import make_blobs, make_circles, make_moons

import coterie as ct

N = 1500
COLORS = np.array(["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288"])

GIVEN_K: dict[str, Callable[..., Any]] = {
    "kmeans": partial(ct.kmeans, seed=0),
    "bisecting_kmeans": partial(ct.bisecting_kmeans, seed=0),
    "fuzzy_cmeans": partial(ct.fuzzy_cmeans, seed=0),
    "kmedoids": partial(ct.kmedoids, seed=0),
    "mixture": partial(ct.mixture, seed=0),
    "Ward's linkage": lambda X, k: ct.agglomerative(X, "ward").cut(k),
    "average linkage": lambda X, k: ct.agglomerative(X, "average").cut(k),
    "complete linkage": lambda X, k: ct.agglomerative(X, "complete").cut(k),
    "single linkage": lambda X, k: ct.agglomerative(X, "single").cut(k),
    "divisive": lambda X, k: ct.divisive(X).cut(k),
    "spectral": partial(ct.spectral, seed=0),
    "lumbermark": ct.lumbermark,
}
FINDS_K: dict[str, Callable[..., Any]] = {
    "dbscan": ct.dbscan,
    "hdbscan": ct.hdbscan,
    "optics": partial(ct.optics, min_samples=20, min_cluster_size=N // 10),
    "leiden": partial(ct.leiden, seed=0),
    "cluster": partial(ct.cluster, seed=0),
}


def shapes() -> dict[str, tuple[Any, int]]:
    """Simulated rows, and the number of clusters to ask for."""
    rng = np.random.default_rng(0)
    blobs = partial(make_blobs, centers=[[0, 0], [8, 1], [3, 7]], random_state=0)
    moons = make_moons(N, noise=0.06, random_state=0)[0]
    scattered = rng.uniform([-1.5, -1], [2.5, 1.5], (N // 10, 2))
    stripes = rng.normal(size=(N, 2)) * [3, 0.35] + np.tile(
        [[0, 0], [1, 2.4], [-1, 4.8]], (N // 3, 1)
    )
    return {
        "Round": (blobs(N)[0], 3),
        "Stretched": (stripes @ [[0.8, 0.6], [-0.6, 0.8]], 3),
        "Unequal": (blobs([1100, 300, 100], cluster_std=[2, 0.8, 0.3])[0], 3),
        "Rings": (make_circles(N, noise=0.05, factor=0.45, random_state=0)[0], 2),
        "Curved, with noise": (np.vstack([moons[len(scattered) :], scattered]), 2),
        "No clusters": (rng.uniform(size=(N, 2)), 3),
    }


def draw_cell(ax: Any, X: Any, fit: Callable[[], Any]) -> None:
    result = fit()
    milliseconds = 1000 * min(timeit.repeat(fit, number=1, repeat=3))
    _, first, labels = np.unique(result.labels, return_index=True, return_inverse=True)
    rank = np.argsort(np.argsort(np.where(result.labels[first] < 0, N, first)))
    colors = np.where(result.labels < 0, "#BBBBBB", COLORS[rank[labels] % len(COLORS)])
    ax.scatter(*X.T, s=2, c=colors, linewidths=0)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color("#DDDDDD")
    time = f"{milliseconds:.0f}" if milliseconds >= 10 else f"{milliseconds:.1f}"
    ax.set_xlabel(f"k = {result.n_clusters}, {time} ms", fontsize=8, labelpad=2)


def draw_grid(name: str, methods: dict[str, Callable[..., Any]], gives_k: bool) -> None:
    columns = shapes()
    size = 9, 1.15 * len(methods) + 0.3
    figure, axes = plt.subplots(len(methods), len(columns), figsize=size, layout="constrained")
    for line, (title, method) in zip(axes, methods.items(), strict=True):
        for ax, (X, k) in zip(line, columns.values(), strict=True):
            draw_cell(ax, X, partial(method, X, k) if gives_k else partial(method, X))
        line[0].set_ylabel(title, rotation=0, ha="right", va="center")
    for ax, title in zip(axes[0], columns, strict=True):
        ax.set_title(title, fontsize=10)
    save(figure, DOCS / "pictures" / name, dpi=100)


if __name__ == "__main__":
    draw_grid("grid-given-k.png", GIVEN_K, gives_k=True)
    draw_grid("grid-finds-k.png", FINDS_K, gives_k=False)

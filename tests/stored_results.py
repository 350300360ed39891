"""A small result of each type. Running this file writes them to stored/format-N, once a format."""

import functools
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import coterie as ct

FOLDER = Path(__file__).parent / "stored"

TABLE = pd.DataFrame(
    {
        "x": [0, 1, 2, 1, 10, 11, 12, 11, 30, np.nan],
        "y": [0, 100, 0, 50, 900, 800, 900, 850, 0, 0],
        "colour": ["red", "red", None, "red", "blue", "blue", "blue", "red", "green", "red"],
        "size": pd.Categorical(list("SSMSLLMLSS"), list("SML"), ordered=True),
        "day": pd.date_range("2020-01-01", periods=10, tz="UTC"),
    },
    index=[f"row {i}" for i in range(10)],
)
NUMBERS = TABLE[["x", "y"]]
WORDS = sparse.csr_array([[1.0, 2, 0, 0], [2, 3, 0, 0], [0, 0, 1, 1], [0, 1, 4, 5]])
SETS = [{"a", "b"}, {"a", "b", 3}, {"x"}, {"x", ("y", 1)}]
PLACES = [[48.9, 2.4], [48.8, 2.3], [51.5, -0.1], [51.4, 0], [0, 0]]
DISTANCES = np.abs(np.subtract.outer(*[[0.0, 1, 2, 9, 10]] * 2))
READ = {"scale": "zscore", "missing": "drop"}
LABELS = [0, 0, 0, 0, 1, 1, 1, 1, 2, 0]

two_means = functools.partial(ct.kmeans, k=2, seed=0, **READ)

# Each: the input, and the call.
EXAMPLES = {
    "kmeans": (NUMBERS, lambda X: ct.kmeans(X, 2, trim=0.12, seed=0, **READ)),
    "spherical": (WORDS, lambda X: ct.kmeans(X, 2, metric="cosine", seed=0)),
    "bisecting": (NUMBERS, lambda X: ct.bisecting_kmeans(X, 3, refine=False, seed=0, **READ)),
    "fuzzy": (NUMBERS, lambda X: ct.fuzzy_cmeans(X, 3, seed=0, **READ)),
    "kprototypes": (TABLE, lambda X: ct.kprototypes(X, 3, seed=0)),
    "mixture": (TABLE.drop(columns="day"), lambda X: ct.mixture(X, 2, seed=0)),
    "kmedoids-gower": (TABLE, lambda X: ct.kmedoids(X, 3, metric="gower", seed=0)),
    "kmedoids-sets": (SETS, lambda X: ct.kmedoids(X, 2, metric="jaccard", seed=0)),
    "kmedoids-matrix": (DISTANCES, lambda X: ct.kmedoids(X, 2, metric="precomputed", seed=0)),
    "dbscan": (NUMBERS, lambda X: ct.dbscan(X, 0.5, 3, **READ)),
    "dbscan-places": (PLACES, lambda X: ct.dbscan(X, 50, 2, metric=ct.Haversine())),
    "leiden": (NUMBERS, lambda X: ct.leiden(X, n_neighbors=3, seed=0, **READ)),
    "spectral": (DISTANCES, lambda X: ct.spectral(X, 2, metric="precomputed", seed=0)),
    "hdbscan": (NUMBERS, lambda X: ct.hdbscan(X, 3, **READ)),
    "optics": (NUMBERS, lambda X: ct.optics(X, 3, **READ)),
    "lumbermark": (TABLE, lambda X: ct.lumbermark(X, 2, metric="gower")),
    "neighbors": (NUMBERS, lambda X: ct.neighbors(X, 3, **READ)),
    "pairs": (NUMBERS, lambda X: ct.pairs_within(X, 0.5, **READ)),
    "k-distance": (NUMBERS, lambda X: ct.k_distance(X, 3, **READ)),
    "tree": (NUMBERS, lambda X: ct.agglomerative(X, **READ)),
    "cut": (TABLE, lambda X: ct.divisive(X, metric="gower").cut(k=3)),
    "explanation": (TABLE, lambda X: ct.divisive(X, metric="gower").cut(k=4).explain(X)),
    "silhouette": (NUMBERS, lambda X: ct.silhouette(X, LABELS, **READ)),
    "evaluation": (NUMBERS, lambda X: ct.evaluate(X, LABELS, **READ)),
    "comparison": (TABLE, lambda X: ct.compare(LABELS, X["size"])),
    "tree-comparison": (TABLE, lambda X: ct.compare(ct.divisive(X, metric="gower"), LABELS)),
    "stability": (NUMBERS, lambda X: ct.stability(X, two_means, n_resamples=3, seed=0)),
    "reasoned": (TABLE, lambda X: ct.cluster(X, 2, seed=0)),
    "choice": (NUMBERS, lambda X: ct.choose_k(X, range(1, 4), seed=0, **READ)),
}

if __name__ == "__main__":
    from coterie._storage.state import FORMAT

    folder = FOLDER / f"format-{FORMAT}"
    folder.mkdir()
    results = {name: call(X) for name, (X, call) in EXAMPLES.items()}
    for name, result in results.items():
        result.save(folder / f"{name}.npz")
    (folder / "all.pickle").write_bytes(pickle.dumps(results))

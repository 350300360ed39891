"""A small fit of each estimator. Running this file pickles them to stored/, once a release."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from coterie import __version__, sklearn as ours

FOLDER = Path(__file__).parent / "stored"

NUMBERS = pd.DataFrame({"x": [0.0, 1, 2, 1, 10, 11, 12, 11], "y": [1.0, 3, 1, 2, 9, 8, 9, 7]})
TABLE = NUMBERS.assign(colour=list("rrrbbbbb")).to_numpy()  # a pickled frame ties us to one pandas
DISTANCES = np.abs(np.subtract.outer(*[NUMBERS.x.to_numpy()] * 2))
FLAGS = np.repeat([[1.0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]], 2, axis=0)
SEEDED = {"n_clusters": 2, "random_state": 0}

# Each: the input, the class, and its parameters.
EXAMPLES = {
    "kmeans": (NUMBERS, "KMeans", SEEDED),
    "kmeans-float32": (NUMBERS.astype("f"), "KMeans", SEEDED),
    "kmeans-cosine": (sparse.csr_array(FLAGS), "KMeans", SEEDED | {"metric": "cosine"}),
    "kmeans-copies": (FLAGS, "KMeans", SEEDED | {"n_clusters": 5}),
    "bisecting": (NUMBERS, "BisectingKMeans", SEEDED),
    "fuzzy": (NUMBERS, "FuzzyCMeans", SEEDED),
    "kmedoids": (NUMBERS, "KMedoids", SEEDED),
    "kmedoids-gower": (TABLE, "KMedoids", SEEDED | {"metric": "gower"}),
    "kmedoids-matrix": (DISTANCES, "KMedoids", SEEDED | {"metric": "precomputed"}),
    "kmedoids-canberra": (NUMBERS, "KMedoids", SEEDED | {"metric": "canberra"}),
    "kmedoids-mahalanobis": (NUMBERS, "KMedoids", SEEDED | {"metric": "mahalanobis"}),
    "kmedoids-seuclidean": (NUMBERS, "KMedoids", SEEDED | {"metric": "seuclidean"}),
    "kmedoids-haversine": (NUMBERS / 20, "KMedoids", SEEDED | {"metric": "haversine"}),
    "kprototypes": (TABLE, "KPrototypes", SEEDED),
    "dbscan": (NUMBERS, "DBSCAN", {"eps": 2, "min_samples": 3}),
    "tree": (NUMBERS, "AgglomerativeClustering", {}),
    "tree-connected": (NUMBERS, "AgglomerativeClustering", {"connectivity": np.eye(8, k=1)}),
    "minibatch": (NUMBERS, "MiniBatchKMeans", SEEDED),
    "mixture": (NUMBERS, "GaussianMixture", {"n_components": 2, "random_state": 0}),
    "hdbscan": (NUMBERS, "HDBSCAN", {"min_cluster_size": 3}),
    "optics": (NUMBERS, "OPTICS", {"min_samples": 3}),
    "spectral": (NUMBERS, "SpectralClustering", SEEDED),
    "columns": (NUMBERS, "FeatureAgglomeration", {}),
    "neighbors": (NUMBERS, "KNeighborsTransformer", {"n_neighbors": 2}),
}
METHODS = ["predict", "transform", "score", "predict_memberships"]


def answers(model, X):
    found = {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}
    return {name: a.toarray() if sparse.issparse(a) else a for name, a in found.items()}


if __name__ == "__main__":
    fits = {}
    for name, (X, kind, params) in EXAMPLES.items():
        model = getattr(ours, kind)(**params).fit(X)
        fits[name] = model, answers(model, X)
    (FOLDER / f"estimators-{__version__}.pickle").write_bytes(pickle.dumps(fits))

"""A user's script. It runs with only the required dependencies, and a strict mypy accepts it."""

import importlib
import sys
from collections.abc import Callable
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import coterie as ct


def names_the_extra(extra: str, call: Callable[[], object]) -> bool:
    try:
        call()
    except ImportError as error:
        return f'pip install "coterie[{extra}]"' in str(error)
    return False


assert ct.__file__.startswith(sys.prefix), ct.__file__

rng = np.random.default_rng(0)
classes = rng.integers(4, size=20_000)
X = 20 * np.eye(4, 8)[classes] + rng.standard_normal((len(classes), 8))

result = assert_type(ct.kmeans(X, 4, seed=0), ct.KMeansResult)
labels = assert_type(result.predict(X), NDArray[np.intp])
assert ct.compare(labels, classes).adjusted_rand == 1
assert assert_type(ct.silhouette(X, result).mean, float) > 0.8

few = X[:500]
tree = assert_type(ct.agglomerative(few, "average"), ct.Tree)
others: list[ct.Clustering] = [tree.cut(k=4), ct.kmedoids(few, 4), ct.dbscan(few, 8)]
assert all(ct.compare(other, classes[:500]).adjusted_rand == 1 for other in others)
assert ct.kprototypes([[1, "a"], [2, "a"], [9, "b"]], 2).n_clusters == 2

assert names_the_extra("plot", lambda: result.plot(X))
assert names_the_extra("progress", lambda: ct.kmeans(X, 4, progress=True))
assert names_the_extra("sklearn", lambda: importlib.import_module("coterie.sklearn"))
assert names_the_extra("dask", lambda: importlib.import_module("coterie.dask"))
print("coterie", ct.__version__, ct.engine_info())

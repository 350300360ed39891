"""Exact, fast cluster analysis."""

import importlib
import threading
from typing import TYPE_CHECKING

from ._core import threadpoolctl as _threadpoolctl

__version__ = "0.2.0"
__all__ = [
    "BisectingResult",
    "Choice",
    "Clustering",
    "Comparison",
    "DBSCANResult",
    "Evaluation",
    "FuzzyResult",
    "Gower",
    "Haversine",
    "KDistance",
    "KMeansResult",
    "KMedoidsResult",
    "KPrototypesResult",
    "LanceWilliams",
    "Progress",
    "Silhouette",
    "Tree",
    "TreeComparison",
    "agglomerative",
    "bisecting_kmeans",
    "cdist",
    "choose_k",
    "compare",
    "dbscan",
    "divisive",
    "engine_info",
    "evaluate",
    "fuzzy_cmeans",
    "hopkins",
    "k_distance",
    "kmeans",
    "kmedoids",
    "kprototypes",
    "load",
    "pdist",
    "silhouette",
    "standardize",
]

if TYPE_CHECKING:
    from ._core.result import Clustering
    from ._core.threads import Progress, engine_info
    from ._evaluation.choose_k import Choice, choose_k
    from ._evaluation.compare import Comparison, TreeComparison, compare
    from ._evaluation.evaluate import Evaluation, evaluate
    from ._evaluation.hopkins import hopkins
    from ._evaluation.silhouette import Silhouette, silhouette
    from ._input import Gower, Haversine, standardize
    from ._methods.density.dbscan import DBSCANResult, dbscan
    from ._methods.density.k_distance import KDistance, k_distance
    from ._methods.distances import cdist, pdist
    from ._methods.hierarchy import LanceWilliams, Tree
    from ._methods.hierarchy.agglomerative import agglomerative
    from ._methods.hierarchy.divisive import divisive
    from ._methods.kmeans import (
        BisectingResult,
        FuzzyResult,
        KMeansResult,
        bisecting_kmeans,
        fuzzy_cmeans,
        kmeans,
    )
    from ._methods.kprototypes import KPrototypesResult, kprototypes
    from ._methods.medoids.kmedoids import KMedoidsResult, kmedoids
    from ._storage import load
else:
    # A family is imported when one of its names is first used.
    _HOMES = {
        "._methods.density": "DBSCANResult KDistance dbscan k_distance",
        "._methods.distances": "cdist pdist",
        "._evaluation": "Choice Comparison Evaluation Silhouette TreeComparison "
        "choose_k compare evaluate hopkins silhouette",
        "._methods.hierarchy": "LanceWilliams Tree agglomerative divisive",
        "._input": "Gower Haversine standardize",
        "._methods.kmeans": "BisectingResult FuzzyResult KMeansResult "
        "bisecting_kmeans fuzzy_cmeans kmeans",
        "._methods.kprototypes": "KPrototypesResult kprototypes",
        "._methods.medoids": "KMedoidsResult kmedoids",
        "._core.result": "Clustering",
        "._storage": "load",
        "._core.threads": "Progress engine_info",
    }
    # Two threads that import families which use each other could meet a half-made module.
    _importing = threading.RLock()

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                with _importing:
                    globals()[name] = getattr(importlib.import_module(home, __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


_threadpoolctl.attach(__version__)

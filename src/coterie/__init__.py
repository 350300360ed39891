"""Exact, fast cluster analysis."""

import importlib
import threading
from typing import TYPE_CHECKING

from . import _threadpoolctl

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
    from ._density.dbscan import DBSCANResult, dbscan
    from ._density.k_distance import KDistance, k_distance
    from ._distances import cdist, pdist
    from ._evaluation.choose_k import Choice, choose_k
    from ._evaluation.compare import Comparison, TreeComparison, compare
    from ._evaluation.evaluate import Evaluation, evaluate
    from ._evaluation.hopkins import hopkins
    from ._evaluation.silhouette import Silhouette, silhouette
    from ._hierarchy import LanceWilliams, Tree
    from ._hierarchy.agglomerative import agglomerative
    from ._hierarchy.divisive import divisive
    from ._input import Gower, Haversine, standardize
    from ._kmeans import (
        BisectingResult,
        FuzzyResult,
        KMeansResult,
        bisecting_kmeans,
        fuzzy_cmeans,
        kmeans,
    )
    from ._kprototypes import KPrototypesResult, kprototypes
    from ._medoids.kmedoids import KMedoidsResult, kmedoids
    from ._result import Clustering
    from ._storage import load
    from ._team import Progress, engine_info
else:
    # A family is imported when one of its names is first used.
    _HOMES = {
        "._density": "DBSCANResult KDistance dbscan k_distance",
        "._distances": "cdist pdist",
        "._evaluation": "Choice Comparison Evaluation Silhouette TreeComparison "
        "choose_k compare evaluate hopkins silhouette",
        "._hierarchy": "LanceWilliams Tree agglomerative divisive",
        "._input": "Gower Haversine standardize",
        "._kmeans": "BisectingResult FuzzyResult KMeansResult bisecting_kmeans fuzzy_cmeans kmeans",
        "._kprototypes": "KPrototypesResult kprototypes",
        "._medoids": "KMedoidsResult kmedoids",
        "._result": "Clustering",
        "._storage": "load",
        "._team": "Progress engine_info",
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

"""Estimators with scikit-learn's parameters and attributes. Each keeps its fit as ``result_``."""

from .._core.checks import import_extra
from .._core.docs import explain_common_parameters

import_extra("sklearn", "sklearn")

from ._density import DBSCAN
from ._hierarchy import AgglomerativeClustering
from ._kmeans import BisectingKMeans, FuzzyCMeans, KMeans
from ._medoids import KMedoids
from ._prototypes import KPrototypes

__all__ = [
    "DBSCAN",
    "AgglomerativeClustering",
    "BisectingKMeans",
    "FuzzyCMeans",
    "KMeans",
    "KMedoids",
    "KPrototypes",
]

explain_common_parameters(globals()[name] for name in __all__)

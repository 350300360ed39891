"""Estimators with scikit-learn's parameters and attributes. Each keeps its fit as ``result_``."""

from .._core.checks import import_extra
from .._core.docs import explain_common_parameters

import_extra("sklearn", "sklearn")

from ._density import DBSCAN
from ._hdbscan import HDBSCAN
from ._hierarchy import AgglomerativeClustering, FeatureAgglomeration
from ._kmeans import BisectingKMeans, FuzzyCMeans, KMeans
from ._medoids import KMedoids
from ._minibatch import MiniBatchKMeans
from ._mixture import GaussianMixture
from ._neighbors import KNeighborsTransformer
from ._optics import OPTICS
from ._prototypes import KPrototypes
from ._spectral import SpectralClustering

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "OPTICS",
    "AgglomerativeClustering",
    "BisectingKMeans",
    "FeatureAgglomeration",
    "FuzzyCMeans",
    "GaussianMixture",
    "KMeans",
    "KMedoids",
    "KNeighborsTransformer",
    "KPrototypes",
    "MiniBatchKMeans",
    "SpectralClustering",
]

explain_common_parameters(globals()[name] for name in __all__)

"""Clustering of Dask arrays and data frames, on a cluster or on Dask's local scheduler."""

from .._core.checks import import_extra
from .._core.docs import explain_common_parameters

import_extra("dask.array", "dask")

from ..blockwise import Tally, kmeans_step
from ._dbscan import dbscan
from ._kmeans import kmeans
from ._kmedoids import kmedoids
from ._kprototypes import kprototypes
from ._mixture import mixture
from ._predict import predict
from ._silhouette import silhouette

__all__ = [
    "Tally",
    "dbscan",
    "kmeans",
    "kmeans_step",
    "kmedoids",
    "kprototypes",
    "mixture",
    "predict",
    "silhouette",
]

explain_common_parameters(globals()[name] for name in __all__)

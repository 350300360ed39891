"""Exact, fast cluster analysis."""

import contextlib as _contextlib
import typing as _typing

from . import _metrics as _metrics
from ._core import docs as _docs
from ._core.progress import Progress as Progress
from ._core.threads import engine_info as engine_info
from ._describing.explain.explanation import Explanation as Explanation
from ._evaluation.choosing.choose_k import Choice as Choice, choose_k as choose_k
from ._evaluation.choosing.cluster import cluster as cluster
from ._evaluation.hopkins import hopkins as hopkins
from ._evaluation.scores.compare import (
    Comparison as Comparison,
    TreeComparison as TreeComparison,
    compare as compare,
)
from ._evaluation.scores.dbcv import dbcv as dbcv
from ._evaluation.scores.evaluate import Evaluation as Evaluation, evaluate as evaluate
from ._evaluation.scores.silhouette import Silhouette as Silhouette, silhouette as silhouette
from ._evaluation.stability import Stability as Stability, stability as stability
from ._methods.clustering import Clustering as Clustering
from ._methods.density.dbscan import DBSCANResult as DBSCANResult, dbscan as dbscan
from ._methods.density.hdbscan import HDBSCANResult as HDBSCANResult, hdbscan as hdbscan
from ._methods.density.k_distance import KDistance as KDistance, k_distance as k_distance
from ._methods.density.lumbermark import (
    LumbermarkResult as LumbermarkResult,
    lumbermark as lumbermark,
)
from ._methods.density.optics import OPTICSResult as OPTICSResult, optics as optics
from ._methods.distances import cdist as cdist, pdist as pdist
from ._methods.graph.leiden import LeidenResult as LeidenResult, leiden as leiden
from ._methods.graph.spectral import SpectralResult as SpectralResult, spectral as spectral
from ._methods.hierarchy.agglomerative import agglomerative as agglomerative
from ._methods.hierarchy.divisive import divisive as divisive
from ._methods.hierarchy.lance_williams import LanceWilliams as LanceWilliams
from ._methods.hierarchy.tree import Tree as Tree
from ._methods.kmeans.bisecting import (
    BisectingResult as BisectingResult,
    bisecting_kmeans as bisecting_kmeans,
)
from ._methods.kmeans.fuzzy import FuzzyResult as FuzzyResult, fuzzy_cmeans as fuzzy_cmeans
from ._methods.kmeans.kmeans import KMeansResult as KMeansResult, kmeans as kmeans
from ._methods.kprototypes import KPrototypesResult as KPrototypesResult, kprototypes as kprototypes
from ._methods.medoids.kmedoids import KMedoidsResult as KMedoidsResult, kmedoids as kmedoids
from ._methods.mixtures.mixture import MixtureResult as MixtureResult, mixture as mixture
from ._methods.neighbors import Neighbors as Neighbors, neighbors as neighbors
from ._methods.pairs_within import Pairs as Pairs, pairs_within as pairs_within
from ._methods.standardize import standardize as standardize
from ._metrics import Bits as Bits, Gower as Gower, Haversine as Haversine, Minkowski as Minkowski
from ._storage import load as load

with _contextlib.suppress(ImportError):  # without threadpoolctl, nobody can set a limit
    from ._core import thread_limits as _thread_limits  # noqa: F401

__version__ = "0.3.0"

if not _typing.TYPE_CHECKING:  # type checkers read the imports
    __all__ = sorted(name for name in globals() if not name.startswith("_"))
    _docs.explain_common_parameters(globals()[name] for name in __all__)

"""Exact, fast cluster analysis."""

from ._density import *  # noqa: F403
from ._distances import cdist, pdist
from ._evaluation import *  # noqa: F403
from ._hierarchy import *  # noqa: F403
from ._input import *  # noqa: F403
from ._kmeans import *  # noqa: F403
from ._kprototypes import KPrototypesResult, kprototypes
from ._medoids import *  # noqa: F403
from ._result import Clustering
from ._storage import load
from ._team import Progress, engine_info

__all__ = [
    "Clustering",
    "KPrototypesResult",
    "Progress",
    "cdist",
    "engine_info",
    "kprototypes",
    "load",
    "pdist",
]

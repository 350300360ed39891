"""One record for each metric. Importing a record makes it known to ``metric=`` and to `load`."""

import sys

from .angular import Correlation, Cosine, unit_rows
from .bits import Bits
from .given import Function, Precomputed
from .haversine import Haversine
from .mahalanobis import Mahalanobis
from .matching import Hamming, Jaccard
from .mixed import Gower, MixtureCells, PrototypeDistance, Prototypes
from .norms import Chebyshev, Euclidean, Manhattan, SquaredEuclidean, out_of_range
from .termwise import BrayCurtis, Canberra, JensenShannon, Minkowski

__all__ = [
    "Bits",
    "BrayCurtis",
    "Canberra",
    "Chebyshev",
    "Correlation",
    "Cosine",
    "Euclidean",
    "Function",
    "Gower",
    "Hamming",
    "Haversine",
    "Jaccard",
    "JensenShannon",
    "Mahalanobis",
    "Manhattan",
    "Minkowski",
    "MixtureCells",
    "Precomputed",
    "PrototypeDistance",
    "Prototypes",
    "SquaredEuclidean",
    "out_of_range",
    "unit_rows",
]

# Estimators that 0.2.0 pickled name their Gower or Haversine by this path.
sys.modules["coterie._input.metrics"] = sys.modules[__name__]

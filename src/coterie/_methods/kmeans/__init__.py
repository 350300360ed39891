"""The k-means family."""

from .bisecting import BisectingResult, bisecting_kmeans
from .fit import kmeans
from .fuzzy import FuzzyResult, fuzzy_cmeans
from .result import KMeansResult

__all__ = [
    "BisectingResult",
    "FuzzyResult",
    "KMeansResult",
    "bisecting_kmeans",
    "fuzzy_cmeans",
    "kmeans",
]

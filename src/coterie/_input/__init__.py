"""The one path from what a user passes to what C reads."""

from .data import Data, Rows, Schema
from .fitting import prepare, prepare_pair
from .kept import Kept
from .metrics import Gower, Haversine, Metric
from .scaling import Scaling, standardize
from .sparse import Sparse

__all__ = [
    "Data",
    "Gower",
    "Haversine",
    "Kept",
    "Metric",
    "Rows",
    "Scaling",
    "Schema",
    "Sparse",
    "prepare",
    "prepare_pair",
    "standardize",
]

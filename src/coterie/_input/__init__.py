"""The one path from what a user passes to what C reads."""

from .data import Data, Rows, Schema, prepare, prepare_pair
from .metrics import Metric
from .scaling import Scaling, standardize
from .sparse import Sparse as Sparse

__all__ = ["Data", "Metric", "Rows", "Scaling", "Schema", "prepare", "prepare_pair", "standardize"]

"""The one path from what a user passes to what C reads."""

from .data import Data, Schema, prepare, prepare_pair
from .metrics import Metric
from .scaling import Scaling, standardize

__all__ = ["Data", "Metric", "Scaling", "Schema", "prepare", "prepare_pair", "standardize"]

"""The one way in: from the user's `Table`, through a `Schema`, to the `Data` that C reads.

A table's `Column`s are read as `Numbers`. A fit learns the schema from them, and the schema then
turns those rows, and any later ones, into data. This package knows metrics only as `BaseMetric`.
"""

from .data import Data, Kept, Rows, Schema
from .fitting import prepare, prepare_pair
from .metric import BaseMetric, Metric, as_metric
from .scaling import Scaling
from .sparse import Sparse

__all__ = [
    "BaseMetric",
    "Data",
    "Kept",
    "Metric",
    "Rows",
    "Scaling",
    "Schema",
    "Sparse",
    "as_metric",
    "prepare",
    "prepare_pair",
]

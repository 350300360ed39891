"""Turns whatever the user passes into checked, typed rows that C can read.

`prepare` is the entry point. It opens the input as a `Table`, reads its `Column`s as `Numbers`, and
learns a `Schema`: the column names, categories and scaling. The schema turns those rows, and any
that are given later to `predict`, into `Data`. This package knows metrics only as `BaseMetric`.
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

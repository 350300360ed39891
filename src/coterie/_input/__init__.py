"""Turns whatever the user passes into checked, typed rows that C can read.

`prepare` is the entry point. It opens the input as a `Table`, reads its `Column`s as `Numbers`, and
learns a `Schema`: the column names, categories and scaling. It returns `Data`, and so does
`prepare_new` for the rows that `predict` is given. This package knows metrics only as `BaseMetric`.
"""

from .data import Data
from .metric import BaseMetric, Metric, as_metric
from .options import Options
from .preparing import prepare, prepare_new, prepare_pair
from .schema import Schema
from .sparse import Rows, Sparse

__all__ = [
    "BaseMetric",
    "Data",
    "Metric",
    "Options",
    "Rows",
    "Schema",
    "Sparse",
    "as_metric",
    "prepare",
    "prepare_new",
    "prepare_pair",
]

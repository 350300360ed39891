"""Turns whatever the user passes into checked, typed rows that C can read.

Start at `prepare` in `preparing.py`. The rows pass through three types:

1. A `Table` wraps the input, whatever its library, and gives its `Column`s.
2. `Numbers` are its cells as floats, unscaled, with NaN for a missing value.
3. `Data` are the scaled and encoded rows, with their weights and names.

On the way, a fit learns a `Schema`: the column names, categories and scaling. `prepare_new` reads
the rows of `predict` by it. A plain array skips to `Data` through `fast_paths.py`. This package
knows metrics only as `BaseMetric`.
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

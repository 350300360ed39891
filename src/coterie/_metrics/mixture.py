"""How a mixture reads a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input import Schema
from .._input.floats import as_floats
from .._input.table import Table
from .mixed import Prototypes


class MixtureCells(Prototypes):
    """Reads columns as k-prototypes does, but keeps float32 and drops no empty row."""

    name = "mixture"
    scale_with_times = "zscore"  # only spherical covariances and `init` notice

    def describe(self, schema: Schema, tables: Sequence[Table]) -> Schema:
        schema, weights = super().describe(schema, tables), np.ones(schema.n_columns)
        return replace(schema, metric=MixtureCells(), column_weights=weights, min_present=None)

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        return as_floats(array)

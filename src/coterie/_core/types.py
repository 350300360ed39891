"""Names for the types that recur in signatures."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

Scale: TypeAlias = Literal["zscore", "range", "robust"] | None
Missing: TypeAlias = Literal["raise", "drop"]
Seed: TypeAlias = "int | np.integer[Any] | np.random.Generator | None"

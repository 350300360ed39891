"""Names for the types that recur in signatures."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .progress import Progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any  # matplotlib is optional, and slow to import

Floats: TypeAlias = NDArray[np.floating[Any]]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

Scale: TypeAlias = Literal["zscore", "range", "robust"] | None
Missing: TypeAlias = Literal["raise", "drop"]
ProgressOption: TypeAlias = bool | Callable[[Progress], object] | None
Seed: TypeAlias = "int | np.integer[Any] | np.random.Generator | None"

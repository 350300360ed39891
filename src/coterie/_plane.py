"""Rows laid on a plane, for pictures."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._input import Schema
from ._input.table import read_table
from ._plot import literal
from ._types import Doubles

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Plane(NamedTuple):
    points: Doubles  # n x 2; NaN where a row lacks a value
    titles: tuple[str, str]
    place: Callable[[Any], Doubles]  # further rows, such as centres

    def label(self, ax: Axes) -> None:
        ax.set(xlabel=literal(self.titles[0]), ylabel=literal(self.titles[1]))


def project(X: Any, schema: Schema | None, columns: Sequence[Hashable] | None = None) -> Plane:
    """On two `columns`; else on the fit's two columns, or its leading principal components."""
    table = read_table(X) if schema is None or columns else schema.read(X, "X")
    values = np.asarray(table.values, float)
    names = table.columns or tuple(range(values.shape[1]))
    if columns or len(names) <= 2:
        chosen = [names.index(name) for name in columns] if columns else [0, -1]
        x, y = (table.column_name(j % len(names)) for j in chosen)
        return Plane(values[:, chosen], (x, y), lambda rows: np.asarray(rows)[:, chosen])
    mean = np.nanmean(values, axis=0)
    basis = np.linalg.svd(np.nan_to_num(values - mean), full_matrices=False)[2][:2].T
    return Plane((values - mean) @ basis, ("PC 1", "PC 2"), lambda rows: (rows - mean) @ basis)

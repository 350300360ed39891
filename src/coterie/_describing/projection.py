"""Lays the rows of a fit on a plane, for pictures."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import row_blocks
from .._core.types import Doubles
from .._input import Data, Options, Schema, prepare, prepare_new
from .._input.columns import Column
from .._input.sparse import is_sparse
from .._plot.plane import ROWS, Axis, Plane, date_numbers
from .columns import Columns, as_numbers, fitted_columns
from .principal_axes import MAX_COVARIANCE_COLUMNS, Landmarks, principal_axes

_LANDMARKS = 200


def project(
    X: Any,
    schema: Schema | None,
    columns: Sequence[Hashable] | None = None,
    unit_free: bool = False,
) -> Plane:
    """On two `columns`; else on the fit's own, if it has at most two, or its leading components.

    For a fit that is `unit_free`, the components are those of the standardised columns.
    """
    if columns is not None:
        if isinstance(columns, str) or not hasattr(columns, "__len__") or len(columns) != 2:
            raise ValueError(f"columns must name two columns of X, not {columns!r}")
        return _on_columns(Columns(X, schema), list(columns), schema)
    fitted = None if schema is None else fitted_columns(schema, X)
    if schema is not None and fitted is not None and schema.metric.is_precomputed:
        if is_sparse(X):
            raise ValueError("X is a sparse graph; to draw it, pass the rows it was built from")
        return _on_landmarks(prepare(X, Options("precomputed")))
    if fitted is None:
        fitted, schema = X, None
    table = Columns(fitted, schema)
    if schema is not None and schema.place is not None:
        lat, lon = (_fitted_names(schema)[position] for position in schema.place)
        plane = _on_columns(table, [lon, lat], None)
        latitude = np.radians(np.nanmedian(plane.points[:, 1]))
        return plane._replace(is_whole=True, aspect=1 / np.cos(latitude))
    if len(table.names) <= 2 and (schema is None or schema.items is None):
        plane = _on_columns(table, list(table.names), schema, table.names)
        if schema is None:
            return plane
        is_plain = len(table.names) == 2 and not (schema.scaling or schema.coding)
        return plane._replace(is_whole=True, aspect=1 if is_plain else None)
    if schema is None:
        data = prepare(fitted, Options("euclidean", missing="drop"))
    else:
        lenient = schema if schema.metric.takes_missing else replace(schema, missing="drop")
        data = prepare_new(lenient, fitted)
    is_plain = data.points is not None
    is_narrow = len(table.names) <= MAX_COVARIANCE_COLUMNS
    plane = _on_components(data, unit_free) if is_plain and is_narrow else _on_landmarks(data)
    return plane if schema else plane._replace(place=lambda centers: None)


def _fitted_names(schema: Schema) -> tuple[Hashable, ...]:
    return schema.columns or tuple(range(schema.n_columns))


def _on_columns(
    table: Columns,
    chosen: list[Hashable],
    schema: Schema | None,
    fitted: tuple[Hashable, ...] = (),
) -> Plane:
    """One column alone is drawn against the rows' positions.

    `fitted` is what the table calls the columns of the fit, if the fit did not name them.
    """
    fitted = (fitted or _fitted_names(schema)) if schema else ()
    for i, name in enumerate(chosen):
        if name not in table.names:
            if not (isinstance(name, int | np.integer) and 0 <= name < len(table.names)):
                raise ValueError(f"X has no column {name!r}; it has {list(table.names)!r:.200}")
            chosen[i] = table.names[int(name)]
    positions = [table.names.index(name) for name in chosen]
    columns = [table.at(position) for position in positions]
    points = [*map(_coordinates, columns, columns), np.arange(table.n, dtype=float)][:2]
    axes = [*map(_axis, chosen, columns), ROWS][:2]
    if table.longitude in positions:
        j = positions.index(table.longitude)
        points[j], axes[j] = _in_one_piece(points[j], axes[j])

    def place(centers: Any) -> Doubles | None:
        if not set(chosen) <= set(fitted):
            return None
        held = Columns(centers, schema)
        found = [
            _coordinates(held.at(fitted.index(name)), like)
            for name, like in zip(chosen, columns, strict=True)
        ]
        return np.column_stack([*found, np.full(held.n, table.n / 2)][:2])

    return Plane(np.column_stack(points), (axes[0], axes[1]), place, shows_columns=True)


def _axis(name: Hashable, column: Column) -> Axis:
    title = f"column {name}" if isinstance(name, int) else str(name)
    return Axis(title, column.levels, is_dates=column.values.dtype.kind == "M")


def _in_one_piece(longitudes: Doubles, axis: Axis) -> tuple[Doubles, Axis]:
    """Cuts the globe where the rows leave the widest gap, which need not be the date line."""
    ranked = np.sort(longitudes[np.isfinite(longitudes)] % 360)
    gaps = np.diff(ranked, append=ranked[:1] + 360)
    if not len(ranked) or np.nanmax(longitudes) - np.nanmin(longitudes) < 361 - gaps.max():
        return longitudes, axis
    cut = ranked[gaps.argmax()] + gaps.max() / 2
    west = 0 if np.nanmax(longitudes) > 180 else -180  # as the table counts them
    return (longitudes - cut) % 360 + cut, axis._replace(west=west)


def _coordinates(column: Column, shown: Column) -> Doubles:
    """On the axis of `shown`. A category's rows are spread a little, to be told apart."""
    if shown.levels is None:
        numbers = as_numbers(column)
        return date_numbers(numbers) if shown.values.dtype.kind == "M" else numbers
    codes, levels = column.factorized
    places = {level: place for place, level in enumerate(shown.levels)}
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(codes)) if column is shown else 0
    return np.array([*(places.get(level, np.nan) for level in levels), np.nan])[codes] + spread


def _on_components(data: Data, standardize: bool) -> Plane:
    schema = data.schema

    def vectors(rows: Data) -> NDArray[Any]:
        assert rows.points is not None
        if schema.metric.is_angular:
            return np.asarray(schema.metric.unit_rows(rows)[0])
        return rows.points

    points = vectors(data)
    mean = points.mean(axis=0, dtype=float)
    centered = points - mean
    unit = max(centered.max(), -centered.min()) or 1  # keeps the squares in range
    centered /= unit
    weights = np.ones(points.shape[1])
    if standardize:
        deviations = centered.std(axis=0)
        weights /= np.where(deviations > 0, deviations * unit, np.inf)
        centered *= weights * unit
        unit = 1
    variances, axes = principal_axes(centered.T @ centered)
    basis = _two_columns(axes)
    return Plane(
        data.expand(centered @ basis * unit, np.nan),
        _with_shares("principal component", _shares(variances)),
        lambda centers: (vectors(prepare_new(schema, centers)) - mean) * weights @ basis,
        aspect=1,
    )


def _on_landmarks(data: Data) -> Plane:
    marks = np.random.default_rng(0).choice(data.n, min(data.n, _LANDMARKS), replace=False)
    landmarks = Landmarks(data.distances(marks, data, marks), data.metric.is_squared)

    def locate(rows: Data, fitted: Data) -> Doubles:
        every = np.arange(rows.n)
        parts = (rows.distances(every[b], fitted, marks) for b in row_blocks(rows.n, len(marks)))
        return (
            _two_columns(np.vstack([landmarks.locate(part, 2) for part in parts])) * landmarks.unit
        )

    def place(centers: Any) -> Doubles:
        return locate(*prepare_new(data.schema, centers).align(data.rows))

    points, shares, hedge = locate(data, data), _shares(landmarks.variances), ""
    if data.n > len(marks):  # the axes fit the landmarks better than they do the other rows
        spreads = (points / landmarks.unit).var(axis=0) * len(marks)
        shares *= np.minimum(spreads / np.maximum(landmarks.variances[:2], 1e-9), 1)
        hedge = "about "
    axes = _with_shares("principal coordinate", shares, hedge)
    return Plane(data.expand(points, np.nan), axes, place, aspect=1)


def _with_shares(name: str, shares: Doubles, hedge: str = "") -> tuple[Axis, Axis]:
    first, second = (
        Axis(f"{name} {j} ({hedge}{share:.0%} of the variance)")
        for j, share in enumerate(shares, 1)
    )
    return first, second


def _shares(variances: Doubles) -> Doubles:
    """Those of the first two axes."""
    positive = np.maximum(variances, 0)
    return _two_columns(positive[np.newaxis])[0] / (positive.sum() or 1)


def _two_columns(matrix: Doubles) -> Doubles:
    """The first two, or the first twice if there is no other."""
    return matrix[:, [0, min(1, matrix.shape[1] - 1)]]

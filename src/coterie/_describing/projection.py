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
from .columns import Columns, as_numbers, fitted_columns, fitted_names
from .principal_axes import MAX_COVARIANCE_COLUMNS, Landmarks, principal_axes

_MAX_LANDMARKS = 200


def project(
    X: Any,
    schema: Schema | None,
    columns: Sequence[Hashable] | None = None,
    unit_free: bool = False,
) -> Plane:
    """The plane of two `columns`, of the fit's own if it has at most two, or of its components.

    For a fit that is `unit_free`, the components are those of the standardised columns.
    """
    if columns is not None:
        if isinstance(columns, str) or not hasattr(columns, "__len__") or len(columns) != 2:
            raise ValueError(f"columns must name two columns of X, not {columns!r}")
        return _on_columns(Columns(X, schema), columns, schema)
    fitted = None if schema is None else fitted_columns(schema, X)
    if schema is not None and fitted is not None and schema.metric.is_precomputed:
        if is_sparse(X):
            raise ValueError("X is a sparse graph; to draw it, pass the rows it was built from")
        return _on_landmarks(prepare(X, Options("precomputed")))
    if schema is None or fitted is None:
        return _without_fit(X, unit_free)

    table = Columns(fitted, schema)
    if schema.place is not None:
        lat, lon = (fitted_names(schema)[position] for position in schema.place)
        plane = _on_columns(table, [lon, lat], None)
        latitude = np.radians(np.nanmedian(plane.points[:, 1]))
        return plane._replace(is_whole=True, aspect=1 / np.cos(latitude))
    if len(table.names) <= 2 and schema.items is None:
        plane = _on_columns(table, table.names, schema, table.names)
        has_one_unit = len(table.names) == 2 and not (schema.scaling or schema.coding)
        return plane._replace(is_whole=True, aspect=1 if has_one_unit else None)
    lenient = schema if schema.metric.takes_missing else replace(schema, missing="drop")
    return _on_principal_axes(prepare_new(lenient, fitted), unit_free)


def _without_fit(X: Any, unit_free: bool) -> Plane:
    """For a table that lacks the columns of the fit. The fit's centres have no place in it."""
    table = Columns(X, None)
    if len(table.names) <= 2:
        return _on_columns(table, table.names, None)
    plane = _on_principal_axes(prepare(X, Options("euclidean", missing="drop")), unit_free)
    return plane._replace(place=lambda centers: None)


def _on_principal_axes(data: Data, unit_free: bool) -> Plane:
    if data.points is not None and data.schema.n_columns <= MAX_COVARIANCE_COLUMNS:
        return _on_components(data, unit_free)
    return _on_landmarks(data)


def _on_columns(
    table: Columns,
    keys: Sequence[Hashable],
    schema: Schema | None,
    fitted: tuple[Hashable, ...] = (),
) -> Plane:
    """One column alone is drawn against the rows' positions.

    `fitted` is what the table calls the columns of the fit, if the fit did not name them.
    """
    fitted = (fitted or fitted_names(schema)) if schema else ()
    positions = [_position(table, key) for key in keys]
    names, columns = [table.names[j] for j in positions], [table.at(j) for j in positions]
    points = [_coordinates(column, column) for column in columns]
    axes = [_axis(name, column) for name, column in zip(names, columns, strict=True)]
    if len(columns) == 1:
        points.append(np.arange(table.n, dtype=float))
        axes.append(ROWS)
    if table.longitude in positions:
        j = positions.index(table.longitude)
        points[j], axes[j] = _unwrapped(points[j], axes[j])

    def place(centers: Any) -> Doubles | None:
        if not set(names) <= set(fitted):
            return None
        of_centers = Columns(centers, schema)
        found = [
            _coordinates(of_centers.at(fitted.index(name)), column)
            for name, column in zip(names, columns, strict=True)
        ]
        if len(found) == 1:
            found.append(np.full(of_centers.n, table.n / 2))
        return np.column_stack(found)

    return Plane(np.column_stack(points), (axes[0], axes[1]), place, shows_columns=True)


def _position(table: Columns, key: Hashable) -> int:
    if key in table.names:
        return table.names.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(table.names):
        return int(key)
    raise ValueError(f"X has no column {key!r}; it has {list(table.names)!r:.200}")


def _axis(name: Hashable, column: Column) -> Axis:
    title = f"column {name}" if isinstance(name, int) else str(name)
    return Axis(title, column.levels, is_dates=column.values.dtype.kind == "M")


def _unwrapped(longitudes: Doubles, axis: Axis) -> tuple[Doubles, Axis]:
    """Cut the globe in the widest stretch without rows, which need not be at the date line."""
    ranked = np.sort(longitudes[np.isfinite(longitudes)] % 360)
    steps = np.diff(ranked, append=ranked[:1] + 360)
    if not len(ranked) or np.nanmax(longitudes) - np.nanmin(longitudes) < 361 - steps.max():
        return longitudes, axis
    cut = ranked[steps.argmax()] + steps.max() / 2
    west = 0 if np.nanmax(longitudes) > 180 else -180  # the table's own range is kept
    return (longitudes - cut) % 360 + cut, axis._replace(west=west)


def _coordinates(column: Column, shown: Column) -> Doubles:
    """On the axis of `shown`. A category's rows get a little jitter, to be told apart."""
    if shown.levels is None:
        numbers = as_numbers(column)
        return date_numbers(numbers) if shown.values.dtype.kind == "M" else numbers
    codes, levels = column.factorized
    places = {level: place for place, level in enumerate(shown.levels)}
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(codes)) if column is shown else 0
    return np.array([*(places.get(level, np.nan) for level in levels), np.nan])[codes] + jitter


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
    marks = np.random.default_rng(0).choice(data.n, min(data.n, _MAX_LANDMARKS), replace=False)
    landmarks = Landmarks(data.distances(marks, data, marks), data.metric.is_squared)

    def locate(rows: Data, fitted: Data) -> Doubles:
        every = np.arange(rows.n)
        parts = (rows.distances(every[b], fitted, marks) for b in row_blocks(rows.n, len(marks)))
        located = np.vstack([landmarks.locate(part, 2) for part in parts])
        return _two_columns(located) * landmarks.unit

    def place(centers: Any) -> Doubles:
        return locate(*prepare_new(data.schema, centers).align(data.rows))

    points, shares, prefix = locate(data, data), _shares(landmarks.variances), ""
    if data.n > len(marks):  # the axes fit the landmarks better than they do the other rows
        spreads = (points / landmarks.unit).var(axis=0) * len(marks)
        shares *= np.minimum(spreads / np.maximum(landmarks.variances[:2], 1e-9), 1)
        prefix = "about "
    axes = _with_shares("principal coordinate", shares, prefix)
    return Plane(data.expand(points, np.nan), axes, place, aspect=1)


def _with_shares(name: str, shares: Doubles, prefix: str = "") -> tuple[Axis, Axis]:
    first, second = (
        Axis(f"{name} {j} ({prefix}{share:.0%} of the variance)")
        for j, share in enumerate(shares, 1)
    )
    return first, second


def _shares(variances: Doubles) -> Doubles:
    """The first two axes' shares of the variance."""
    positive = np.maximum(variances, 0)
    return _two_columns(positive[np.newaxis])[0] / (positive.sum() or 1)


def _two_columns(matrix: Doubles) -> Doubles:
    """The first two, or the first twice if there is no other."""
    return matrix[:, [0, min(1, matrix.shape[1] - 1)]]

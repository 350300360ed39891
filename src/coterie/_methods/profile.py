"""What each cluster's rows are like, beside all the rows."""

from __future__ import annotations

from collections.abc import Container, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _native
from .._core.display import as_html, as_text
from .._core.types import Doubles, Indices
from .._input.columns import Column
from .._input.floats import from_seconds
from .._input.frames import make_table
from .._input.labels import cluster_totals, count_distinct
from .columns import Columns, as_numbers


class Profile(dict[Hashable, Any]):
    """The profile of an array: a dict of columns that prints as a table."""

    def __repr__(self) -> str:
        return as_text("", {}, self, "")

    def _repr_html_(self) -> str:
        return as_html("Profile", {}, self, "")


def profile(table: Columns, groups: Indices, titles: list[Any]) -> Any:
    """A row for each titled group, and one for all the rows, where alone group -1 counts."""
    k, taken = len(titles), set(table.names)
    means: dict[int, Doubles] = {}
    for positions, values in table.number_blocks():
        means.update(zip(positions, _means(values, groups, k).T, strict=True))

    names: list[Hashable] = [_unused("size", taken)]
    found = [Column("", np.append(cluster_totals(groups, k), table.n))]
    for position, name in enumerate(table.names):
        if position in means and position != table.longitude:
            names.append(name)
            found.append(Column("", means[position]))
        elif (column := table.at(position)).levels is not None:
            names += name, _unused(f"{name} share", taken)
            found += _commonest(column, groups, k)
        elif column.values.dtype != object:  # sets and lists have neither mean nor mode
            names.append(name)
            found.append(_mean_column(column, groups, k, position == table.longitude))
    return _as_table(table.library, _unused("cluster", taken), [*titles, "all"], names, found)


def _unused(name: str, taken: Container[Hashable]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _mean_column(column: Column, groups: Indices, k: int, is_longitude: bool) -> Column:
    values = as_numbers(column)[:, np.newaxis]
    means = (_mean_longitudes if is_longitude else _means)(values, groups, k)[:, 0]
    if column.type.time:
        return replace(column, values=from_seconds(means, f"{column.values.dtype.kind}8[us]"))
    return Column("", means)


def _means(values: Doubles, groups: Indices, k: int) -> Doubles:
    """Each column's mean in each group and then in all, skipping missing values."""
    pool, groups = _native.ThreadPool(1), np.where(groups < 0, k, groups)
    zeros = np.zeros((k + 1, values.shape[1]))
    counts = zeros + np.bincount(groups, None, k + 1)[:, np.newaxis]

    def sums(terms: Doubles, about: Doubles = zeros) -> Doubles:
        totals = zeros.copy()
        _native.offset_sums(pool, np.ascontiguousarray(terms, float), groups, None, about, totals)
        return totals

    values = np.ascontiguousarray(values, float)
    is_finite, largest, _ = _native.survey(pool, values)
    unit, gaps = 1.0, None if is_finite else np.isnan(values)
    if gaps is not None or largest > 1e280:
        unit = 2.0**64 if (np.abs(values) > 1e280).any() else 1  # keeps the sums in range
        values = values / unit
    if gaps is not None:
        counts, values[gaps] = counts - sums(gaps), 0
    with np.errstate(invalid="ignore"):
        means = sums(values) / np.maximum(counts, 1)
        # A second pass, about those means, takes out the rounding of long sums.
        errors = sums(values if gaps is None else np.where(gaps, means[groups], values), means)
        means += np.nan_to_num(errors / np.maximum(counts, 1), posinf=0, neginf=0)
        means[k] = (means * (counts / counts.sum(axis=0))).sum(axis=0)
    means[:k][counts[:k] == 0] = np.nan
    return means * unit


def _mean_longitudes(degrees: Doubles, groups: Indices, k: int) -> Doubles:
    """Measured from each group's mean direction, so that 179 and -179 give 180 and not 0."""
    directions = _means(
        np.hstack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]), groups, k
    )
    middles = np.degrees(np.arctan2(directions[:, :1], directions[:, 1:]))
    offsets = _means((degrees - middles[groups] + 180) % 360 - 180, groups, k)
    offsets[k] = _means((degrees - middles[k] + 180) % 360 - 180, groups, k)[k]
    west = 0 if (degrees > 180).any() else -180  # as the table counts them
    return (middles + offsets - west) % 360 + west


def _commonest(column: Column, groups: Indices, k: int) -> tuple[Column, Column]:
    """Of each group and then of all; and its share of the values that are present."""
    present = column.values >= 0
    codes, groups, width = column.values[present], groups[present], len(column.levels or [None])
    keys = np.append(groups, np.full(len(codes), k)) * width + np.tile(codes, 2)
    cells, counts = count_distinct(keys[keys >= 0])
    owners, categories = np.divmod(cells, width)
    firsts = np.lexsort((-counts, owners))[np.unique(owners, return_index=True)[1]]
    modes, shares = np.full(k + 1, -1), np.full(k + 1, np.nan)
    modes[owners[firsts]] = categories[firsts]
    shares[owners[firsts]] = counts[firsts] / np.bincount(owners, counts)[owners[firsts]]
    return replace(column, values=modes), Column("", shares)


def _as_table(
    library: str, heading: str, titles: list[Any], names: list[Hashable], found: list[Column]
) -> Any:
    if library == "numpy":
        arrays = (column.values if column.levels is None else column.objects() for column in found)
        return Profile({heading: titles, **dict(zip(names, arrays, strict=True))})
    if library == "pandas":
        return make_table(library, names, found).set_axis(titles).rename_axis(heading)
    first = Column("", np.arange(len(titles)), list(map(str, titles)))
    return make_table(library, [heading, *names], [first, *found])

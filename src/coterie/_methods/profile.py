"""What each cluster's rows are like, beside all the rows."""

from __future__ import annotations

from collections.abc import Container, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core.display import as_html, as_text, cell
from .._core.types import Doubles, Indices
from .._input.columns import Column
from .._input.floats import from_seconds
from .._input.frames import make_table
from .._input.labels import cluster_totals, count_distinct
from .columns import Columns, as_numbers

_LEAST_DIFFERENCE = 0.5  # that stands out, in standard deviations
_MOST_MARKS = 5


class Profile(dict[Hashable, Any]):
    """The profile of an array: a dict of columns that prints as a table."""

    def __repr__(self) -> str:
        return as_text("", {}, self, "")

    def _repr_html_(self) -> str:
        return as_html("Profile", {}, self, "")


class _Spreads(NamedTuple):
    """Each has a value for each group, and then one for all the rows."""

    deviations: Doubles
    differences: Doubles  # from the mean of all the rows, in their standard deviations
    counts: Doubles  # of the values that are present


def profile(table: Columns, groups: Indices, titles: list[Any], detail: bool) -> Any:
    """A row for each titled group, and one for all the rows, where alone group -1 counts."""
    k, taken = len(titles), set(table.names)
    means: dict[int, Doubles] = {}
    spreads: dict[int, _Spreads] = {}
    for positions, values in table.number_blocks():
        block_means = _means(values, groups, k)
        means.update(zip(positions, block_means.T, strict=True))
        if detail:
            spreads.update(zip(positions, _spreads(values, block_means, groups), strict=True))

    sizes = Column("", np.append(cluster_totals(groups, k), table.n))
    found: list[tuple[Hashable, Column]] = [(_unused("size", taken), sizes)]
    described: list[tuple[Hashable, Column, _Spreads]] = []
    for position, name in enumerate(table.names):
        is_longitude, spread = position == table.longitude, None
        if position in means and not is_longitude:
            middle, spread = Column("", means[position]), spreads.get(position)
            found.append((name, middle))
        elif (column := table.at(position)).levels is not None:
            middle, shares = _commonest(column, groups, k)
            found += (name, middle), (_unused(f"{name} share", taken), Column("", shares))
            spread = _category_spreads(column, middle.values, shares, groups) if detail else None
        elif not column.holds_collections:  # which have neither mean nor mode
            values = as_numbers(column)[:, np.newaxis]
            own = (_mean_longitudes if is_longitude else _means)(values, groups, k)
            middle = _in_type_of(column, own[:, 0], column.values.dtype.kind)
            found.append((name, middle))
            spread = _spreads(values, own, groups, is_longitude)[0] if detail else None
        if spread:
            if middle.levels is None:
                deviations = _in_type_of(middle, spread.deviations, "m")
                found.append((_unused(f"{name} sd", taken), deviations))
            found.append((_unused(f"{name} vs all", taken), Column("", spread.differences)))
            described.append((name, middle, spread))
    if detail:
        marks = Column("", np.arange(k + 1), [*_marks(described, k), ""])
        found.insert(1, (_unused("stands out", taken), marks))
    names, columns = map(list, zip(*found, strict=True))
    return _as_table(table.library, _unused("cluster", taken), [*titles, "all"], names, columns)


def _unused(name: str, taken: Container[Hashable]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _in_type_of(column: Column, values: Doubles, kind: str) -> Column:
    """If the column holds times, seconds become dates ("M") or durations ("m")."""
    if not column.type.time:
        return Column("", values)
    type_ = column.type if kind == "M" else replace(column.type, zone=None)
    return Column("", from_seconds(values, f"{kind}8[us]"), None, type_)


def _spreads(
    values: Doubles, means: Doubles, groups: Indices, is_longitude: bool = False
) -> list[_Spreads]:
    """Of each column, with n - 1."""

    def offsets(of: Doubles, about: Doubles) -> Doubles:
        return (of - about + 180) % 360 - 180 if is_longitude else of - about

    k = len(means) - 1
    sizes = np.append(cluster_totals(groups, k), len(groups))[:, np.newaxis]
    counts = np.round(np.nan_to_num(_means(~np.isnan(values), groups, k)) * sizes)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        overall = offsets(values, means[k])
        unit = np.fmax(np.fmax.reduce(np.abs(overall)), 1e-300)  # keeps the squares in range
        squares = _means((offsets(values, means[groups]) / unit) ** 2, groups, k)
        squares[k] = _means((overall / unit) ** 2, groups, k)[k]
        deviations = np.where(counts > 1, np.sqrt(squares * counts / (counts - 1)) * unit, np.nan)
        differences = offsets(means, means[k]) / np.where(deviations[k] > 0, deviations[k], np.inf)
    return list(map(_Spreads, deviations.T, differences.T, counts.T))


def _category_spreads(column: Column, modes: Indices, shares: Doubles, groups: Indices) -> _Spreads:
    """Of having the group's commonest value, as if that were a column of 0 and 1."""
    present = column.values >= 0
    counts = np.append(cluster_totals(groups, len(modes) - 1, present), present.sum())
    usual = np.bincount(column.values + 1)[modes + 1] / max(counts[-1], 1)
    deviations = np.sqrt(np.maximum(usual * (1 - usual), 0))
    differences = (shares - usual) / np.where(deviations > 0, deviations, np.inf)
    # One row's name or id is its own, and tells nothing of its group.
    return _Spreads(deviations, differences, np.where(shares * counts > 1.5, counts, 0))


def _marks(described: list[tuple[Hashable, Column, _Spreads]], k: int) -> list[str]:
    """For each group, the greatest differences that are large and beyond chance."""
    if not described:
        return [""] * k
    differences = np.column_stack([spread.differences for *_, spread in described])
    counts = np.column_stack([spread.counts for *_, spread in described])
    has_levels = np.array([middle.levels is not None for _, middle, _ in described])
    strengths = np.where(has_levels, differences[:k], np.abs(differences[:k]))
    with np.errstate(invalid="ignore", divide="ignore"):
        z = strengths * np.sqrt(counts[:k] * counts[k] / (counts[k] - counts[:k]))
    # By chance, some column of a group passes this bar less than once in twenty times.
    is_marked = (strengths >= _LEAST_DIFFERENCE) & (z > np.sqrt(2 * np.log(20 * len(described))))

    def mark(group: int, j: int) -> str:
        name, middle, _ = described[j]
        name = f"column {name}" if isinstance(name, int) else name
        if middle.levels is not None:
            return f"{name} = {cell(middle.levels[middle.values[group]])}"
        words = ("early", "late") if middle.values.dtype.kind == "M" else ("low", "high")
        return f"{words[int(differences[group, j] > 0)]} {name}"

    marks = []
    for group, marked in enumerate(map(np.flatnonzero, is_marked)):
        strongest = marked[np.argsort(-strengths[group, marked], kind="stable")][:_MOST_MARKS]
        more = [f"and {len(marked) - _MOST_MARKS:,} more"] * (len(marked) > _MOST_MARKS)
        marks.append(", ".join([mark(group, j) for j in strongest] + more))
    return marks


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


def _commonest(column: Column, groups: Indices, k: int) -> tuple[Column, Doubles]:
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
    return replace(column, values=modes), shares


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

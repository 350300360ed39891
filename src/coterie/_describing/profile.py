"""What each cluster's rows are like, beside all the rows."""

from __future__ import annotations

import math
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core.arrays import cluster_totals, row_blocks, unique_counts
from .._core.display import as_html, as_text
from .._core.types import Doubles, Floats, Indices
from .._input.columns import Column
from .._input.floats import as_floats, from_seconds
from .._input.frames import make_table
from .columns import Columns, as_numbers
from .traits import MIN_SHARE, Trait, share_differences, what_stands_out

_CODED_CELLS = 1 << 15  # of categories, that are sorted together


class Profile(dict[Hashable, Any]):
    """The profile of an array: a dict of columns that prints as a table."""

    def __repr__(self) -> str:
        return as_text("", {}, self, "")

    def _repr_html_(self) -> str:
        return as_html("Profile", {}, self, "")


class _Summary(NamedTuple):
    """Of one column. Each array has a value for each group, and then one for all the rows."""

    middles: Column  # means, or commonest values
    shares: Doubles | None = None  # of those values
    deviations: Doubles | None = None
    differences: Doubles | None = None  # from all the rows, in their standard deviations
    trait: Trait | None = None


def profile(table: Columns, groups: Indices, titles: list[Any], detail: bool) -> Any:
    """A row for each titled group, and one for all the rows, where alone group -1 counts."""
    k, taken = len(titles), set(table.names)
    sizes = np.append(cluster_totals(groups, k), table.n)
    summaries = dict(sorted(_summaries(table, groups, sizes, detail), key=itemgetter(0)))

    names: list[Hashable] = [_unused("size", taken)]
    columns = [Column("", sizes)]
    if detail:
        traits = {j: summary.trait for j, summary in summaries.items() if summary.trait}
        names.append(_unused("stands out", taken))
        columns.append(Column("", np.arange(k + 1), [*what_stands_out(table, traits, sizes), ""]))
    for j, (middles, shares, deviations, differences, _) in summaries.items():
        names.append(table.names[j])
        columns.append(middles)
        for word, values in ("share", shares), ("sd", deviations), ("vs all", differences):
            if values is not None:
                names.append(_unused(f"{table.names[j]} {word}", taken))
                columns.append(
                    _in_type_of(middles, values, "m") if word == "sd" else Column("", values)
                )
    return _as_table(table.library, _unused("cluster", taken), [*titles, "all"], names, columns)


def _summaries(
    table: Columns, groups: Indices, sizes: Indices, detail: bool
) -> Iterator[tuple[int, _Summary]]:
    """By position. It takes a block of columns at a time, or a wide table would be slow."""
    unread = dict.fromkeys(range(len(table.names)))
    for positions, values in table.number_blocks():
        for j, summary in zip(positions, _of_numbers(values, groups, sizes, detail), strict=True):
            if j != table.longitude:
                del unread[j]
                yield j, summary

    numbers: list[tuple[int, Column]] = []
    coded: list[tuple[int, Column]] = []
    for j, column in zip(unread, table.select([*unread]), strict=True):
        if column.levels is not None:
            coded.append((j, column))
        elif j == table.longitude:
            degrees = as_numbers(column)[:, np.newaxis]
            yield j, _of_numbers(degrees, groups, sizes, detail, is_longitude=True)[0]
        elif not column.holds_collections:  # which have neither mean nor mode
            numbers.append((j, column))
    step = max(1, _CODED_CELLS // table.n)
    for first in range(0, len(coded), step):
        places, columns = zip(*coded[first : first + step], strict=True)
        yield from zip(places, _of_categories(columns, groups, len(sizes) - 1, detail), strict=True)
    for some in row_blocks(len(numbers), table.n):
        values = np.transpose([as_numbers(column) for _, column in numbers[some]])
        summaries = _of_numbers(values, groups, sizes, detail)
        for (j, column), summary in zip(numbers[some], summaries, strict=True):
            if column.type.time:
                means = _in_type_of(column, summary.middles.values, column.values.dtype.kind)
                trait = summary.trait and summary.trait._replace(
                    is_date=means.values.dtype.kind == "M"
                )
                summary = summary._replace(middles=means, trait=trait)
            yield j, summary


def _unused(name: str, taken: Container[Hashable]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _in_type_of(column: Column, values: Doubles, kind: str) -> Column:
    """If the column holds times, seconds become dates ("M") or durations ("m")."""
    if not column.type.time:
        return Column("", values)
    type_ = column.type if kind == "M" else replace(column.type, zone=None)
    return Column("", from_seconds(values, f"{kind}8[us]"), None, type_)


def _of_numbers(
    values: Doubles, groups: Indices, sizes: Indices, detail: bool, is_longitude: bool = False
) -> list[_Summary]:
    """Of each column. Standard deviations divide by n - 1."""
    k = len(sizes) - 1
    means = (_mean_longitudes if is_longitude else _means)(values, groups, k)
    if not detail:
        return [_Summary(Column("", own)) for own in means.T]

    def offsets(of: Doubles, about: Doubles) -> Doubles:
        return (of - about + 180) % 360 - 180 if is_longitude else of - about

    counts = np.round(np.nan_to_num(_means(~np.isnan(values), groups, k)) * sizes[:, np.newaxis])
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        overall = offsets(values, means[k])
        unit = np.fmax(np.fmax.reduce(np.abs(overall)), 1e-300)  # keeps the squares in range
        squares = _means((offsets(values, means[groups]) / unit) ** 2, groups, k)
        squares[k] = _means((overall / unit) ** 2, groups, k)[k]
        deviations = np.where(counts > 1, np.sqrt(squares * counts / (counts - 1)) * unit, np.nan)
        differences = offsets(means, means[k]) / np.where(deviations[k] > 0, deviations[k], np.inf)
    return [
        _Summary(Column("", mean), None, deviation, difference, Trait(difference, count))
        for mean, deviation, difference, count in zip(
            means.T, deviations.T, differences.T, counts.T, strict=True
        )
    ]


def _of_categories(
    columns: Sequence[Column], groups: Indices, k: int, detail: bool
) -> list[_Summary]:
    """Of each column. Shares are of the values that are present.

    An owner is one group of one column, and a cell is one category of an owner.
    """
    codes, shape = np.array([column.values for column in columns], np.intp), (len(columns), k + 1)
    width = max(len(column.levels or [None]) for column in columns)
    keys, present = codes + np.arange(len(columns))[:, np.newaxis] * (k + 1) * width, codes >= 0
    in_groups = (keys + groups.astype(np.intp) * width)[present & (groups >= 0)]
    cells, counts = unique_counts(np.append(in_groups, keys[present] + k * width))
    owners, categories = np.divmod(cells, width)
    totals = np.bincount(owners, counts, math.prod(shape)).astype(float)
    shares = counts / totals[owners]

    def highest(scores: Doubles) -> Indices:
        """Each owner's cell, or -1 if it has none."""
        found, (held, firsts) = np.full(len(totals), -1), np.unique(owners, return_index=True)
        found[held] = np.lexsort((-scores, owners))[firsts]
        return found.reshape(shape)

    def shown(chosen: Indices) -> list[tuple[Column, Doubles]]:
        parts = columns, np.append(categories, -1)[chosen], np.append(shares, np.nan)[chosen]
        return [(replace(c, values=held), share) for c, held, share in zip(*parts, strict=True)]

    modes = highest(shares)
    if not detail:
        return [_Summary(*mode) for mode in shown(modes)]
    usual = shares[np.searchsorted(cells, cells + (k - owners % (k + 1)) * width)]
    differences = np.append(share_differences(shares, usual), np.nan)
    # The commonest value may be commoner still elsewhere. One row's name tells nothing of a group.
    excesses = np.where((shares >= MIN_SHARE) & (counts > 1), shares - usual, 0)
    typical = highest(excesses)
    strengths = np.where(np.append(excesses, 0) > 0, differences, 0)[typical]
    traits = map(Trait, strengths, totals.reshape(shape), shown(typical))
    return [
        _Summary(*mode, None, difference, trait)
        for mode, difference, trait in zip(shown(modes), differences[modes], traits, strict=True)
    ]


def _means(values: Floats, groups: Indices, k: int) -> Doubles:
    """Each column's mean in each group and then in all, skipping missing values."""
    pool, groups = _native.ThreadPool(1), np.where(groups < 0, k, groups)
    zeros = np.zeros((k + 1, values.shape[1]))
    counts = zeros + np.bincount(groups, None, k + 1)[:, np.newaxis]

    def sums(terms: Floats, about: Doubles = zeros) -> Doubles:
        totals = zeros.copy()
        _native.offset_sums(pool, as_floats(terms, double=True), groups, None, about, totals)
        return totals

    values = as_floats(values, double=True)
    is_finite, largest, _ = _native.scan_values(pool, values)
    unit, is_missing = 1.0, None if is_finite else np.isnan(values)
    if is_missing is not None or largest > 1e280:
        unit = 2.0**64 if (np.abs(values) > 1e280).any() else 1  # keeps the sums in range
        values = values / unit
    if is_missing is not None:
        counts, values[is_missing] = counts - sums(is_missing), 0
    with np.errstate(invalid="ignore"):
        means = sums(values) / np.maximum(counts, 1)
        # A second pass, about those means, takes out the rounding of long sums.
        errors = sums(
            values if is_missing is None else np.where(is_missing, means[groups], values), means
        )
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

"""The statistics in a profile: means and spreads of numbers, and modes of categories.

Rows are in groups 0 to k - 1, or in none (-1). Each statistic has k + 1 values: one for each group,
and then one for all the rows. Missing values are skipped.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import _native
from .._core.arrays import look_up, row_blocks, unique_counts
from .._core.types import Doubles, Floats, Indices
from .._input.columns import Column
from .._input.floats import as_floats, from_seconds
from .columns import Columns, as_numbers
from .traits import MIN_SHARE, Trait, share_differences

_CATEGORY_BLOCK_VALUES = 1 << 15
_MAX_SUMMABLE = 1e280


class Summary(NamedTuple):
    """What a profile shows of one column."""

    center: Column  # its means or its modes
    extras: dict[str, Column]  # by the suffix of their heading: "share", "sd" or "vs all"
    trait: Trait | None = None


def summarize_columns(table: Columns, groups: Indices, k: int, detail: bool) -> dict[int, Summary]:
    """By position. Columns are taken a block at a time, or a wide table would be slow."""
    found: dict[int, Summary] = {}
    for positions, values in table.number_blocks():
        found.update(zip(positions, _of_numbers(values, groups, k, detail), strict=True))
    if (j := table.longitude) is not None and table.at(j).levels is None:
        degrees = as_numbers(table.at(j))[:, np.newaxis]
        (found[j],) = _of_numbers(degrees, groups, k, detail, is_longitude=True)

    unread = [j for j in range(len(table.names)) if j not in found]
    columns = dict(zip(unread, table.select(unread), strict=True))
    coded = [j for j in unread if columns[j].levels is not None]
    step = max(1, _CATEGORY_BLOCK_VALUES // table.n)
    for first in range(0, len(coded), step):
        positions = coded[first : first + step]
        summaries = _of_categories([columns[j] for j in positions], groups, k, detail)
        found.update(zip(positions, summaries, strict=True))

    # What is left holds times, numbers that need converting, or collections, which have no mean.
    numeric = [j for j in unread if j not in found and not columns[j].holds_collections]
    for block in row_blocks(len(numeric), table.n):
        values = np.transpose([as_numbers(columns[j]) for j in numeric[block]])
        for j, summary in zip(numeric[block], _of_numbers(values, groups, k, detail), strict=True):
            found[j] = _as_times(summary, columns[j]) if columns[j].type.time else summary
    return {j: found[j] for j in sorted(found)}


def _as_times(summary: Summary, column: Column) -> Summary:
    """From seconds to the column's dates or durations. A spread is always a duration."""
    (means, extras, trait), kind = summary, column.values.dtype.kind
    means = Column("", from_seconds(means.values, f"{kind}8[us]"), None, column.type)
    if trait is None:
        return Summary(means, extras)
    durations = from_seconds(extras["sd"].values, "m8[us]")
    extras = extras | {"sd": Column("", durations, None, replace(column.type, zone=None))}
    return Summary(means, extras, trait._replace(is_date=kind == "M"))


def _of_numbers(
    values: Floats, groups: Indices, k: int, detail: bool, is_longitude: bool = False
) -> list[Summary]:
    """A summary of each column. Standard deviations divide by n - 1."""
    means, counts = _means_and_counts(values, groups, k)
    if is_longitude:
        means = _mean_longitudes(values, groups, k)
    if not detail:
        return [Summary(Column("", mean), {}) for mean in means.T]

    subtract = _degrees_east if is_longitude else np.subtract
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        largest = np.fmax.reduce(np.abs(subtract(values, means[k])))
        unit = np.fmax(largest, 1e-300)  # keeps the squares in range
        squares = _means_about(lambda x, m: (subtract(x, m) / unit) ** 2, values, means, groups)
        deviations = np.where(counts > 1, np.sqrt(squares * counts / (counts - 1)) * unit, np.nan)
        differences = subtract(means, means[k]) / np.where(deviations[k] > 0, deviations[k], np.inf)

    summaries = []
    for j in range(values.shape[1]):
        extras = {"sd": Column("", deviations[:, j]), "vs all": Column("", differences[:, j])}
        trait = Trait(differences[:, j], counts[:, j])
        summaries.append(Summary(Column("", means[:, j]), extras, trait))
    return summaries


def _means_and_counts(values: Floats, groups: Indices, k: int) -> tuple[Doubles, Doubles]:
    """Two (k + 1) x d arrays: the mean of each column, and the number of values that it has."""
    # Until the end, row k of both is for the rows that are in no group.
    pool, groups = _native.ThreadPool(1), np.where(groups < 0, k, groups)
    zeros = np.zeros((k + 1, values.shape[1]))
    counts = zeros + np.bincount(groups, minlength=k + 1)[:, np.newaxis]

    def sums(terms: Floats, origins: Doubles = zeros) -> Doubles:
        totals = zeros.copy()
        _native.offset_sums(pool, as_floats(terms, double=True), groups, None, origins, totals)
        return totals

    values, unit = as_floats(values, double=True), 1.0
    is_finite, largest, _ = _native.scan_values(pool, values)
    if not is_finite:
        largest = np.fmax.reduce(np.abs(values), axis=None)
    if largest > _MAX_SUMMABLE:
        unit = 2.0**64
        values = values / unit
    if not is_finite:
        is_missing = np.isnan(values)
        counts -= sums(is_missing)
        values = np.where(is_missing, 0, values)

    with np.errstate(invalid="ignore"):
        means = sums(values) / np.maximum(counts, 1)
        # A second pass, about those means, takes out the rounding of long sums.
        if not is_finite:
            values = np.where(is_missing, means[groups], values)
        means += np.nan_to_num(sums(values, means) / np.maximum(counts, 1), posinf=0, neginf=0)
        means[k] = (means * (counts / counts.sum(axis=0))).sum(axis=0)
    counts[k] = counts.sum(axis=0)
    means[counts == 0] = np.nan
    return means * unit, counts


def _means_about(
    term: Callable[[Floats, Doubles], Doubles], values: Floats, centers: Doubles, groups: Indices
) -> Doubles:
    """The means of ``term(value, center)``, for the centre of each group and that of all rows."""
    k = len(centers) - 1
    means = _means_and_counts(term(values, centers[groups]), groups, k)[0]
    means[k] = _means_and_counts(term(values, centers[k]), groups, k)[0][k]
    return means


def _degrees_east(longitudes: Floats, origins: Doubles) -> Doubles:
    """The difference, by the shorter way round the globe."""
    return (longitudes - origins + 180) % 360 - 180


def _mean_longitudes(degrees: Floats, groups: Indices, k: int) -> Doubles:
    """Measured from each group's mean direction, so that 179 and -179 give 180 and not 0."""
    angles = np.radians(degrees)
    directions = _means_and_counts(np.hstack([np.sin(angles), np.cos(angles)]), groups, k)[0]
    origins = np.degrees(np.arctan2(directions[:, :1], directions[:, 1:]))
    means = origins + _means_about(_degrees_east, degrees, origins, groups)
    west = 0 if (degrees > 180).any() else -180  # the table's own range is kept
    return (means - west) % 360 + west


def _of_categories(
    columns: Sequence[Column], groups: Indices, k: int, detail: bool
) -> list[Summary]:
    """A summary of each column, from one sparse table of counts.

    That table has a line for each column and group, and a cell for each category in that line.
    """
    codes = np.array([column.values for column in columns], np.intp)
    width, n_lines = max(len(column.levels or [None]) for column in columns), len(columns) * (k + 1)
    first_lines = np.arange(0, n_lines, k + 1)[:, np.newaxis]
    in_groups = ((first_lines + groups) * width + codes)[(codes >= 0) & (groups >= 0)]
    in_all = ((first_lines + k) * width + codes)[codes >= 0]
    cells, counts = unique_counts(np.append(in_groups, in_all))
    lines, categories = np.divmod(cells, width)
    totals = np.bincount(lines, counts, n_lines).astype(float)
    shares = counts / totals[lines]

    def best_cells(scores: Doubles) -> Indices:
        """For each column and group, the cell with the highest score; -1 if the line is empty."""
        best, (used, firsts) = np.full(n_lines, -1), np.unique(lines, return_index=True)
        best[used] = np.lexsort((-scores, lines))[firsts]
        return best.reshape(len(columns), k + 1)

    def categories_in(chosen: Indices) -> list[tuple[Column, Doubles]]:
        """For each column, the categories of the chosen cells and their shares."""
        parts = columns, look_up(categories, chosen), look_up(shares, chosen, np.nan)
        return [(replace(c, values=own), share) for c, own, share in zip(*parts, strict=True)]

    modes = best_cells(shares)
    summaries = [Summary(mode, {"share": Column("", s)}) for mode, s in categories_in(modes)]
    if not detail:
        return summaries

    lines_of_all = lines - lines % (k + 1) + k
    overall_shares = shares[np.searchsorted(cells, lines_of_all * width + categories)]
    differences = np.append(share_differences(shares, overall_shares), np.nan)
    # A group's mode may be commoner still outside it, so its trait is the category that most
    # exceeds its overall share. One that occurs once may be just a row's name.
    excesses = np.where((shares >= MIN_SHARE) & (counts > 1), shares - overall_shares, 0)
    typical = best_cells(excesses)
    strengths = np.where(np.append(excesses, 0) > 0, differences, 0)[typical]
    traits = map(Trait, strengths, totals.reshape(modes.shape), categories_in(typical))
    return [
        Summary(mode, extras | {"vs all": Column("", of_mode)}, trait)
        for (mode, extras, _), of_mode, trait in zip(
            summaries, differences[modes], traits, strict=True
        )
    ]

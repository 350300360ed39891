"""What each cluster's rows are like, beside all the rows."""

from __future__ import annotations

from collections.abc import Container, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.columns import Columns, as_numbers
from .._core.display import as_html, as_text, count
from .._core.types import Doubles, Indices
from .._input.columns import Column
from .._input.floats import from_seconds
from .._input.frames import make_table
from .._input.labels import cluster_totals, count_distinct

if TYPE_CHECKING:
    from .clustering import Clustering


class Profile(dict[Hashable, Any]):
    """The profile of an array: a dict of columns that prints as a table."""

    def __repr__(self) -> str:
        return as_text("", {}, self, "")

    def _repr_html_(self) -> str:
        return as_html("Profile", {}, self, "")


def profile(result: Clustering, table: Any) -> Any:
    columns = Columns(table, result.schema.columns if result.schema else None, "table")
    if columns.n != len(result.labels):
        raise ValueError(
            f"table has {count(columns.n, 'row')}, but the clustering has {len(result.labels):,}"
        )
    is_noise = (result.labels < 0) & ~result.dropped
    groups = np.where(is_noise, result.n_clusters, result.labels)
    titles = [*range(result.n_clusters), *(["noise"] if is_noise.any() else []), "all"]
    k, taken = len(titles) - 1, set(columns.names)

    names: list[Hashable] = [_free("size", taken)]
    found = [Column("", np.append(cluster_totals(groups, k), columns.n))]
    for position, name in enumerate(columns.names):
        column = columns.at(position)
        if column.levels is not None:
            names += name, _free(f"{name} share", taken)
            found += _commonest(column, groups, k)
        elif column.values.dtype != object:  # sets and lists have neither mean nor mode
            names.append(name)
            found.append(_mean_column(column, groups, k))
    return _assembled(columns.library, _free("cluster", taken), titles, names, found)


def _free(name: str, taken: Container[Hashable]) -> str:
    return _free(name + "_", taken) if name in taken else name


def _mean_column(column: Column, groups: Indices, k: int) -> Column:
    means = _means(as_numbers(column), groups, k)
    if column.type.time:
        return replace(column, values=from_seconds(means, f"{column.values.dtype.kind}8[us]"))
    return Column("", means)


def _means(values: Doubles, groups: Indices, k: int) -> Doubles:
    """Of each group and then of all, skipping missing values."""
    present = ~np.isnan(values)
    values, groups = values[present], groups[present]
    counts = np.append(cluster_totals(groups, k), len(values))
    counts = np.where(counts > 0, counts, np.nan)
    unit = 2.0**64 if np.abs(values).max(initial=0) > 1e280 else 1  # keeps the sums in range
    values /= unit
    with np.errstate(invalid="ignore"):
        rough = np.append(cluster_totals(groups, k, values), values.sum()) / counts
        errors = np.append(cluster_totals(groups, k, values - rough[groups]), 0)  # of long sums
    return (rough + np.nan_to_num(errors / counts, posinf=0, neginf=0)) * unit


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


def _assembled(
    library: str, heading: str, titles: list[Any], names: list[Hashable], found: list[Column]
) -> Any:
    if library == "numpy":
        arrays = (column.values if column.levels is None else column.objects() for column in found)
        return Profile({heading: titles, **dict(zip(names, arrays, strict=True))})
    if library == "pandas":
        return make_table(library, names, found).set_axis(titles).rename_axis(heading)
    first = Column("", np.arange(len(titles)), list(map(str, titles)))
    return make_table(library, [heading, *names], [first, *found])

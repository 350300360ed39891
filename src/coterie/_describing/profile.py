"""What each cluster's rows are like, beside all the rows."""

from __future__ import annotations

from collections.abc import Container, Hashable
from typing import Any

import numpy as np

from .._core.arrays import cluster_totals
from .._core.display import as_html, as_text
from .._core.types import Indices
from .._input.columns import Column
from .._input.frames import make_table
from .columns import Columns
from .summaries import summarize_columns
from .traits import what_stands_out


class Profile(dict[Hashable, Any]):
    """The profile of an array: a dict of columns that prints as a table."""

    def __repr__(self) -> str:
        return as_text("", {}, self, "")

    def _repr_html_(self) -> str:
        return as_html("Profile", {}, self, "")


def profile(table: Columns, groups: Indices, titles: list[Any], detail: bool) -> Any:
    """A row for each titled group, and one for all the rows. Group -1 counts only in the last."""
    k, taken = len(titles), set(table.names)
    sizes = np.append(cluster_totals(groups, k), table.n)
    summaries = summarize_columns(table, groups, k, detail)

    names: list[Hashable] = [_unused("size", taken)]
    columns = [Column("", sizes)]
    if detail:
        traits = {j: summary.trait for j, summary in summaries.items() if summary.trait}
        names.append(_unused("stands out", taken))
        columns.append(Column("", np.arange(k + 1), [*what_stands_out(table, traits, sizes), ""]))
    for j, summary in summaries.items():
        names.append(table.names[j])
        columns.append(summary.center)
        for suffix, column in summary.extras.items():
            names.append(_unused(f"{table.names[j]} {suffix}", taken))
            columns.append(column)
    return _as_table(table.library, _unused("cluster", taken), [*titles, "all"], names, columns)


def _unused(name: str, taken: Container[Hashable]) -> str:
    while name in taken:
        name += "_"
    return name


def _as_table(
    library: str, heading: str, titles: list[Any], names: list[Hashable], columns: list[Column]
) -> Any:
    if library == "numpy":
        arrays = (c.values if c.levels is None else c.objects() for c in columns)
        return Profile({heading: titles, **dict(zip(names, arrays, strict=True))})
    if library == "pandas":
        return make_table(library, names, columns).set_axis(titles).rename_axis(heading)
    first = Column("", np.arange(len(titles)), list(map(str, titles)))
    return make_table(library, [heading, *names], [first, *columns])

"""What stands out in each cluster, in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._core.display import cell
from .._core.types import Doubles, Indices
from .._input.columns import Column
from .columns import Columns

MIN_SHARE = 1 / 3  # of a group, for a category or for gaps to describe it
_MIN_DIFFERENCE = 0.5  # from the whole table, in its standard deviations
_MAX_NAMED = 5


class Trait(NamedTuple):
    """How a column differs. An array has a value for each group, and then one for all the rows."""

    differences: Doubles  # from all the rows, in their standard deviations
    counts: Doubles  # of the values that are present
    categories: tuple[Column, Doubles] | None = None  # those that differ so, and their shares
    is_date: bool = False


def share_differences(shares: Doubles, usual: Doubles) -> Doubles:
    """In the standard deviations of a column of 0 and 1."""
    deviations = np.sqrt(usual * (1 - usual))
    return (shares - usual) / np.where(deviations > 0, deviations, np.inf)


def what_stands_out(table: Columns, traits: Mapping[int, Trait], sizes: Indices) -> list[str]:
    """For each group, the greatest differences that are large and beyond chance."""
    k, d, positions = len(sizes) - 1, len(traits), [*traits]
    if not traits:
        return [""] * k
    differences = np.column_stack([trait.differences for trait in traits.values()])
    counts = np.column_stack([trait.counts for trait in traits.values()])
    # By chance, some column of a group passes this bar less than once in twenty times. The groups
    # were made to differ in the fitted columns, so those need only two standard errors.
    bar = np.sqrt(2 * np.log(20 * d))
    bars = np.append(np.where(table.fitted[positions], 2, bar), np.full(d, bar))
    with np.errstate(invalid="ignore", divide="ignore"):
        # A column's gaps are a trait of their own.
        gaps = 1 - counts / sizes[:, np.newaxis]
        of_gaps = np.where(gaps >= MIN_SHARE, share_differences(gaps, gaps[k]).clip(0), 0)
        counts = np.hstack([counts, np.repeat(sizes[:, np.newaxis], d, axis=1)])
        others = 1 - counts[:k] / counts[k]
        distances = np.abs(np.hstack([differences, of_gaps]))[:k]
        z = distances * np.sqrt(counts[:k] / others)
        # A group that is most of the table cannot differ much from it.
        strengths = distances / np.minimum(2 * others, 1)
    is_marked = (others > 0) & (strengths >= _MIN_DIFFERENCE) & (z > bars)

    def phrase(group: int, i: int) -> str:
        name, trait = table.names[positions[i % d]], traits[positions[i % d]]
        name = f"column {name}" if isinstance(name, int) else name
        if i >= d:
            return f"{name} missing ({gaps[group, i - d]:.0%})"
        if trait.categories:
            held, shares = trait.categories
            return f"{name} = {cell((held.levels or ())[held.values[group]])} ({shares[group]:.0%})"
        words = ("early", "late") if trait.is_date else ("low", "high")
        return f"{words[int(differences[group, i] > 0)]} {name}"

    texts = []
    for group, marked in enumerate(map(np.flatnonzero, is_marked)):
        strongest = marked[np.argsort(-strengths[group, marked], kind="stable")][:_MAX_NAMED]
        more = [f"and {len(marked) - _MAX_NAMED:,} more"] * (len(marked) > _MAX_NAMED)
        texts.append(", ".join([phrase(group, i) for i in strongest] + more))
    return texts

"""What stands out in each cluster, in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._core.display import cell
from .._core.types import Doubles, Indices
from .._input.columns import Column
from .columns import Columns

MIN_SHARE = 1 / 3  # of a group, for a category or missing values to describe it
_MIN_DIFFERENCE = 0.5  # from the whole table, in its standard deviations
_MAX_NAMED = 5


class Trait(NamedTuple):
    """How a column differs in each group. Each array ends with a value for all the rows."""

    differences: Doubles  # from all the rows, in their standard deviations
    counts: Doubles  # of the values that are present
    categories: tuple[Column, Doubles] | None = None  # the one meant in each group, and its share
    is_date: bool = False


def share_differences(shares: Doubles, overall: Doubles) -> Doubles:
    """The differences in standard deviations, as if a category were a column of 0 and 1."""
    deviations = np.sqrt(overall * (1 - overall))
    return (shares - overall) / np.where(deviations > 0, deviations, np.inf)


def what_stands_out(table: Columns, traits: Mapping[int, Trait], sizes: Indices) -> list[str]:
    """For each group, the greatest differences that are large and beyond chance."""
    k, d, positions = len(sizes) - 1, len(traits), list(traits)
    if not traits:
        return [""] * k
    differences = np.column_stack([trait.differences for trait in traits.values()])
    counts = np.column_stack([trait.counts for trait in traits.values()])
    # By chance, some column of a group exceeds this z-score less than once in twenty times. The
    # groups were made to differ in the fitted columns, so those need only two standard errors.
    chance_z = np.sqrt(2 * np.log(20 * d))
    min_z = np.where(table.fitted[positions], 2, chance_z)

    # Each column's share of missing values is a trait too. Those come d places further on.
    with np.errstate(invalid="ignore"):
        missing = 1 - counts / sizes[:, np.newaxis]
    excess_missing = np.where(missing >= MIN_SHARE, share_differences(missing, missing[k]), 0)
    differences = np.hstack([differences, excess_missing.clip(0)])
    counts = np.hstack([counts, np.repeat(sizes[:, np.newaxis], d, axis=1)])
    min_z = np.append(min_z, np.full(d, chance_z))

    with np.errstate(invalid="ignore", divide="ignore"):
        share_outside = 1 - counts[:k] / counts[k]
        z = np.abs(differences[:k]) * np.sqrt(counts[:k] / share_outside)
        # A group that is most of the table cannot differ much from it, so less counts for more.
        strengths = np.abs(differences[:k]) / np.minimum(2 * share_outside, 1)
    stands_out = (share_outside > 0) & (strengths >= _MIN_DIFFERENCE) & (z > min_z)

    def phrase(group: int, i: int) -> str:
        name, trait = table.names[positions[i % d]], traits[positions[i % d]]
        name = f"column {name}" if isinstance(name, int) else name
        if i >= d:
            return f"{name} missing ({missing[group, i - d]:.0%})"
        if trait.categories:
            column, shares = trait.categories
            category = (column.levels or ())[column.values[group]]
            return f"{name} = {cell(category)} ({shares[group]:.0%})"
        low, high = ("early", "late") if trait.is_date else ("low", "high")
        return f"{high if differences[group, i] > 0 else low} {name}"

    texts = []
    for group in range(k):
        found = np.flatnonzero(stands_out[group])
        strongest = found[np.argsort(-strengths[group, found], kind="stable")][:_MAX_NAMED]
        phrases = [phrase(group, i) for i in strongest]
        if len(found) > _MAX_NAMED:
            phrases.append(f"and {len(found) - _MAX_NAMED:,} more")
        texts.append(", ".join(phrases))
    return texts

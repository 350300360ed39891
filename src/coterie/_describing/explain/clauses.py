"""From the leaves of a tree to short rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._input.floats import Numbers
from .conditions import Condition
from .features import Feature
from .growth import Node

Clause: TypeAlias = tuple[Condition, ...]  # all of which must hold

_MAX_SIMPLIFIED = 200  # leaves: each costs a pass over all the rows


def clauses_by_label(nodes: Sequence[Node], k: int) -> list[list[Clause]]:
    """Each label's rule, with that for noise last.

    A rule has a clause for each of its leaves: the last condition on each column on the way there.
    """
    found: list[list[Clause]] = [[] for _ in range(k + 1)]
    path: list[Condition | None] = []
    for node in nodes:
        path[node.depth :] = [node.condition]
        if node.label is not None:
            found[node.label].append(tuple({c.feature: c for c in path if c}.values()))
    return found


def simplified(rules: list[list[Clause]], columns: Sequence[Numbers]) -> list[list[Clause]]:
    """Without the conditions and clauses that change nothing for these rows."""
    if sum(map(len, rules)) > _MAX_SIMPLIFIED:
        return rules
    every = np.packbits(np.ones(len(columns[0].values), bool))
    distinct = {id(c): c for rule in rules for clause in rule for c in clause}
    met = {key: np.packbits(c.holds(columns[c.feature])) for key, c in distinct.items()}

    def rows_of(*clauses: Clause) -> NDArray[np.uint8]:
        """A bit for each row: whether it meets any of the clauses."""
        each = (reduce(np.bitwise_and, (met[id(c)] for c in clause), every) for clause in clauses)
        return reduce(np.bitwise_or, each, np.zeros_like(every))

    def simplify(rule: list[Clause]) -> list[Clause]:
        own, kept = rows_of(*rule), []
        for clause in rule:  # drop a condition if that lets in no row of another rule
            for condition in tuple(clause):
                rest = tuple(c for c in clause if c is not condition)
                if not (rows_of(rest) & ~own).any():
                    clause = rest
            kept.append(clause)
        for clause in sorted(kept, key=len, reverse=True):  # drop a clause that the others cover
            others = [c for c in kept if c is not clause]
            if np.array_equal(rows_of(*others), own):
                kept = others
        return _with_lists_joined(kept)

    return [*map(simplify, rules)]


def _with_lists_joined(rule: list[Clause]) -> list[Clause]:
    """Clauses that differ only in the categories that they list last become one."""
    joined: dict[object, Clause] = {}
    for clause in rule:
        if not clause or not (last := clause[-1]).codes or last.negated:
            joined[id(clause)] = clause
            continue
        key = (*map(id, clause[:-1]), last.feature, last.gaps)
        codes = {*last.codes, *(joined.get(key, clause)[-1].codes or ())}
        joined[key] = (*clause[:-1], replace(last, codes=tuple(sorted(codes))))
    return [*joined.values()]


def rule_text(rule: Sequence[Clause], features: Sequence[Feature]) -> str:
    """The rule as text, in which the conditions that all its clauses share come once, first."""
    if not rule:
        return "no row"
    texts = [[c.text(features[c.feature]) for c in clause] for clause in rule]
    shared = [text for text in texts[0] if all(text in other for other in texts)]
    rests = [[text for text in own if text not in shared] for own in texts]
    if not all(rests):
        return " and ".join(shared) or "every row"
    either = " or ".join(f"({' and '.join(rest)})" if len(rest) > 1 else rest[0] for rest in rests)
    return " and ".join([*shared, f"({either})"]) if shared else either

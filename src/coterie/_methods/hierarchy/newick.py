"""The Newick format."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..._core.types import Doubles


def newick(links: Doubles, names: Sequence[str]) -> str:
    n, children, heights = len(names), links[:, :2].astype(np.intp), links[:, 2]
    lengths = -np.append(np.zeros(n), heights)  # of each node's branch, up to its parent
    lengths[children] += heights[:, np.newaxis]
    joined = children.tolist()
    endings = [f":{length!r}" for length in lengths.tolist()]
    endings[-1] = ";"
    tokens: list[str] = []
    stack: list[int | str] = [2 * n - 2]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            tokens.append(item)
        elif item < n:
            tokens.append(_quoted(names[item]) + endings[item])
        else:
            left, right = joined[item - n]
            stack += [")" + endings[item], right, ",", left, "("]
    return "".join(tokens)


def _quoted(name: str) -> str:
    """Quotes all but plain names: Newick reads a bare underscore as a blank. Joins any lines."""
    if re.fullmatch(r"[A-Za-z0-9.-]+", name):
        return name
    return "'" + " ".join(name.splitlines()).replace("'", "''") + "'"

"""The Newick format."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..._core.types import Doubles
from .links import children, node_heights


def newick(links: Doubles, names: Sequence[str]) -> str:
    n, joined = len(names), children(links).tolist()
    lengths = -node_heights(links)
    lengths[children(links)] += links[:, 2:3]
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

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
    pieces: list[str] = []
    waiting: list[int | str] = [2 * n - 2]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            pieces.append(item)
        elif item < n:
            pieces.append(_quoted(names[item]) + endings[item])
        else:
            left, right = joined[item - n]
            waiting += [")" + endings[item], right, ",", left, "("]
    return "".join(pieces)


def _quoted(name: str) -> str:
    """Quotes all but plain names: Newick reads a bare underscore as a blank. Joins any lines."""
    if re.fullmatch(r"[A-Za-z0-9.-]+", name):
        return name
    return "'" + " ".join(name.splitlines()).replace("'", "''") + "'"

"""Formats a result's summary as text and as HTML."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_WIDTH, _MAX_LINE_WIDTH = 16, 12, 32, 88


class Heading:
    """A column heading taken from the user's data. As a dict key, it clashes with no other."""

    def __init__(self, name: object) -> None:
        self.name = name

    def __str__(self) -> str:
        return str(self.name)


def cell(value: object) -> str:
    """A value as short text on one line."""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1000 <= abs(float(value)) < 1e9 else f"{value:.4g}"
    text = str(value)
    text = text if text.isprintable() else repr(text)[1:-1]
    return text if len(text) <= _MAX_CELL_WIDTH else text[: _MAX_CELL_WIDTH - 3] + "..."


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(kinds: Mapping[Any, str]) -> str:
    """One line for each kind of column, with the names of those columns."""
    lines = []
    for kind in dict.fromkeys(kinds.values()):
        names = [cell(name) for name, own_kind in kinds.items() if own_kind == kind]
        more = [f"and {len(names) - _MAX_ROWS:,} more"] if len(names) > _MAX_ROWS else []
        lines.append(f"{kind}: {', '.join(names[:_MAX_ROWS] + more)}")
    return "\n".join(lines)


def as_text(title: str, facts: Mapping[str, object], table: Mapping[Any, Any], note: str) -> str:
    lines = [title]
    for i, fact in enumerate(_phrases(facts)):
        if i and len(lines[-1]) + len(fact) + 2 <= _MAX_LINE_WIDTH:
            lines[-1] += f", {fact}"
        else:
            lines.append(fact)
    columns = _cells(table)
    padded = [[text.rjust(max(map(len, column))) for text in column] for column in columns]
    lines += ["  ".join(row) for row in zip(*padded, strict=True)]
    return "\n".join(filter(None, [*lines, note]))


def as_html(title: str, facts: Mapping[str, object], table: Mapping[Any, Any], note: str) -> str:
    from html import escape

    def line(tag: str, texts: tuple[str, ...]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    parts = [f"<p><strong>{escape(title)}</strong><br>{escape(', '.join(_phrases(facts)))}</p>"]
    if table:
        head, *rows = zip(*_cells(table), strict=True)
        body = "".join(line("td", row) for row in rows)
        parts.append(f"<table><thead>{line('th', head)}</thead><tbody>{body}</tbody></table>")
    parts += (f"<p>{escape(text)}</p>" for text in note.splitlines())
    return f"<div>{''.join(parts)}</div>"


def _phrases(facts: Mapping[str, object]) -> list[str]:
    return [f"{name}={cell(value)}" for name, value in facts.items()]


def _cells(table: Mapping[Any, Any]) -> list[list[str]]:
    """The table's text, column by column. A long or wide table is shortened with dots."""
    columns = [
        [cell(name), *("..." if i is None else cell(values[i]) for i in _shown_rows(len(values)))]
        for name, values in list(table.items())[:_MAX_COLUMNS]
    ]
    return [*columns, ["..."] * len(columns[0])] if len(table) > _MAX_COLUMNS else columns


def _shown_rows(n: int) -> list[int | None]:
    """All of a short table, or the ends of a long one with None between them."""
    return [*range(n)] if n <= _MAX_ROWS else [*range(6), None, *range(n - 3, n)]

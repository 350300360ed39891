"""Rows that a result holds, ready to meet new ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .data import Data, Rows

Built = TypeVar("Built")


class Kept(Generic[Built]):
    """Builds a space or an index of the rows once for each form that new rows come in."""

    def __init__(self, rows: Rows, build: Callable[[Data], Built]) -> None:
        self.rows, self.build = rows, build
        self.built: dict[object, Built] = {}

    def meet(self, data: Data) -> tuple[Data, Built]:
        """The new rows in the common form, and what was built in it."""
        data = data.suited_to(self.rows)
        rows = data.rows
        form = type(rows), rows.dtype, data.pool.isa
        if (found := self.built.get(form)) is None:
            found = self.build(data.beside(self.rows)[1])
            if data.schema.function is None:  # whose space reports its errors to this call alone
                self.built[form] = found
        return data, found

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, (self.rows, self.build)

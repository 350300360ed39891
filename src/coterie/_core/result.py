"""What every result shares: it is frozen, prints itself, and can be saved and pickled."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from .._storage import Record, is_stored, restore, save, to_state
from .._storage.files import File
from .display import as_html, as_text, listing
from .pandas_index import FromIndex, defer_index


class Result(Record):
    """A frozen record. It owns its arrays, and makes them read-only."""

    if not TYPE_CHECKING:  # for the results that declare this field
        names = FromIndex(np.array)

    def __post_init__(self) -> None:
        defer_index(self, "names")
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def save(self, path: File) -> None:
        """Write the result to an .npz file at exactly this path, for `load` to open.

        A file that is already there is replaced only once the new one is whole.

        Parameters
        ----------
        path : str, path or binary file object
            Where to write.
        """
        save(self, path)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if not is_stored(self):
            return super().__reduce_ex__(protocol)
        return restore, tuple(to_state(self, keep_metric=True))

    def _extent(self) -> list[str]:
        """The counts in the first line of the repr, such as "150 rows"."""
        return []

    def _facts(self) -> dict[str, object]:
        """The name=value pairs of the repr. By default, each field that is a number or a word."""
        public = (name for name in self.__dataclass_fields__ if not name.startswith("_"))
        return {name: value for name in public if np.isscalar(value := vars(self).get(name))}

    def _cluster_columns(self) -> dict[str, Any]:
        """The columns of the repr's table, by heading, with a value for each cluster."""
        return {}

    def _note(self) -> str:
        """The repr's last lines: for mixed columns, the kind that each was given."""
        schema = getattr(self, "schema", None)
        return "" if schema is None or schema.coding is None else listing(schema.kinds)

    def _shown(self) -> tuple[str, dict[str, object], dict[str, Any], str]:
        title = f"{type(self).__name__}: {', '.join(self._extent())}".removesuffix(": ")
        return title, self._facts(), self._table(), self._note()

    def _table(self) -> dict[str, Any]:
        columns = self._cluster_columns()
        if not columns:
            return {}
        k = len(next(iter(columns.values())))
        return {"cluster": range(k), **columns}

    def __repr__(self) -> str:
        return as_text(*self._shown())

    def _repr_html_(self) -> str:
        return as_html(*self._shown())

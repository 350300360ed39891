"""Importing this module puts coterie's threads under threadpoolctl's control."""

from __future__ import annotations

import itertools
import sys
import threading
from typing import Any

from threadpoolctl import LibController, register

from .threads import default_threads, limits

_serial_numbers = itertools.count()


class _SavedCount(int):
    """The count that threadpoolctl reads when a limit begins, and hands back when it ends.

    Setting that number again would be wrong where two threads' limits overlap: the later one would
    bring back the earlier for ever. So it remembers what its own thread had set.
    """

    thread: int
    limit: tuple[int, int] | None

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


class _Controller(LibController):
    user_api = internal_api = "coterie"
    filename_prefixes = ("_coterie_engine",)
    check_symbols = ("PyInit__coterie_engine",)

    def get_num_threads(self) -> int:
        saved = _SavedCount(default_threads())
        saved.thread = threading.get_ident()
        saved.limit = limits.get(saved.thread)
        return saved

    def set_num_threads(self, num_threads: int) -> None:
        if isinstance(num_threads, _SavedCount):
            thread, limit = num_threads.thread, num_threads.limit
        else:
            thread, limit = threading.get_ident(), (next(_serial_numbers), int(num_threads))
        if limit is None or limit[1] < 1:
            limits.pop(thread, None)
        else:
            limits[thread] = limit

    def get_version(self) -> str:
        return sys.modules["coterie"].__version__


register(_Controller)

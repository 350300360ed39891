"""The `progress` keyword."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .checks import import_extra


class Progress(NamedTuple):
    """What a `progress` function receives: `done` of at most `total` steps of a `stage`.

    Parameters
    ----------
    stage : str
        What the call is doing.
    done, total : int
        The steps of this stage that are done, and the most that it can take.
    """

    stage: str
    done: int
    total: int

    @property
    def fraction(self) -> float:
        """The share of the stage that is done, from 0 to 1."""
        return self.done / self.total if self.total else 1.0


def reporter(progress: object) -> Callable[[str, int, int], object] | None:
    """The function that a thread pool reports to."""
    if progress is False:
        return None
    receive = _Bar() if progress is True else progress
    if not callable(receive):
        raise TypeError(f"progress must be True, False or a function, not {progress!r}")
    return lambda stage, done, total: receive(Progress(stage, done, total))


class _Bar:
    """One tqdm bar, reused from stage to stage."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._tqdm = import_extra("tqdm.auto", "progress").tqdm

    def __call__(self, progress: Progress) -> None:
        if self._bar is None:
            self._bar = self._tqdm(desc=progress.stage, total=progress.total)
        elif progress.stage != self._bar.desc or progress.done < self._bar.n:
            self._bar.set_description_str(progress.stage, refresh=False)
            self._bar.reset(progress.total)
        self._bar.update(progress.done - self._bar.n)

    def __del__(self) -> None:
        if self._bar is not None:
            self._bar.close()

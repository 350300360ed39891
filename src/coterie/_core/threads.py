"""The `threads` and `progress` keywords."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from .._native import ThreadPool, thread_variables
from .checks import import_extra, whole_number
from .machine import usable_cpus

MOST_THREADS = 256

# The limits set through threadpoolctl, by the thread that set each: (a serial number, the count).
limits: dict[int, tuple[int, int]] = {}
_worker = threading.local()  # has `stop` in the threads of `map_on_threads`

Item = TypeVar("Item")
Answer = TypeVar("Answer")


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


class EngineInfo(NamedTuple):
    """The instruction set and the number of threads that a call uses by default."""

    isa: str
    threads: int


ProgressOption: TypeAlias = bool | Callable[[Progress], object] | None


def engine_info() -> EngineInfo:
    """Report the instruction set and the default number of threads.

    ``COTERIE_ISA`` overrides the first. ``COTERIE_NUM_THREADS``, else ``OMP_NUM_THREADS``,
    overrides the second, and ``threadpoolctl.threadpool_limits`` overrides them both.

    Examples
    --------
    >>> import coterie as ct
    >>> ct.engine_info().isa in ("baseline", "avx2", "avx512", "dotprod")
    True
    """
    pool = make_pool(None, None)
    return EngineInfo(pool.isa, pool.size)


def make_pool(threads: int | None, progress: ProgressOption) -> ThreadPool:
    if (stop := vars(_worker).get("stop")) is not None:
        return ThreadPool(1, stop)
    size = default_threads() if threads is None else whole_number("threads", threads, 1)
    return ThreadPool(min(size, MOST_THREADS), None if progress is None else _reporter(progress))


def map_on_threads(
    task: Callable[[Item], Answer], items: Iterable[Item], threads: int
) -> Generator[Answer, None, None]:
    """`map` on several threads. coterie's calls within a task use one thread each.

    Closing the iterator, or an error in it, stops those calls at their next report of progress.
    """
    from concurrent.futures import CancelledError, ThreadPoolExecutor

    is_over = threading.Event()

    def stop(*progress: object) -> None:
        if is_over.is_set():
            raise CancelledError

    executor = ThreadPoolExecutor(threads, initializer=lambda: setattr(_worker, "stop", stop))
    try:
        yield from executor.map(task, items)
    finally:
        is_over.set()
        executor.shutdown(wait=False, cancel_futures=True)


def default_threads() -> int:
    """The latest limit that is still in force holds for the whole process."""
    in_force = list(limits.values())
    return max(in_force)[1] if in_force else _unlimited_threads()


def _unlimited_threads() -> int:
    ours, openmp = thread_variables()
    if not (ours or openmp):
        return usable_cpus()
    if ours := ours.strip():
        if not ours.isdecimal() or int(ours) < 1:
            raise ValueError(f"COTERIE_NUM_THREADS must be a positive integer, not {ours!r}")
        return int(ours)
    # OpenMP allows a list, one count for each level of nesting.
    outermost = openmp.partition(",")[0].strip()
    return (outermost.isdecimal() and int(outermost)) or usable_cpus()


def _reporter(progress: ProgressOption) -> Callable[[str, int, int], object] | None:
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

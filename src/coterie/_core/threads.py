"""The `threads` keyword."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple, TypeVar

from .._native import ThreadPool, thread_variables
from .checks import whole_number
from .machine import usable_cpus
from .progress import reporter
from .types import ProgressOption

MAX_THREADS = 256

# The limits set through threadpoolctl, by the thread that set each: (a serial number, the count).
limits: dict[int, tuple[int, int]] = {}
_worker = threading.local()  # has `stop` in the threads of `map_on_threads`

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class EngineInfo(NamedTuple):
    """The instruction set and the number of threads that a call uses by default."""

    isa: str
    threads: int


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
    return ThreadPool(min(size, MAX_THREADS), None if progress is None else reporter(progress))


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
    return max(in_force)[1] if in_force else _threads_from_environment()


def _threads_from_environment() -> int:
    ours, openmp = thread_variables()
    if not (ours or openmp):
        return usable_cpus()
    if ours := ours.strip():
        if not ours.isdecimal() or int(ours) < 1:
            raise ValueError(f"COTERIE_NUM_THREADS must be a positive integer, not {ours!r}")
        return int(ours)
    # OpenMP allows a list, one count for each level of nesting.
    outermost = openmp.partition(",")[0].strip()
    return int(outermost) if outermost.isdecimal() and int(outermost) > 0 else usable_cpus()

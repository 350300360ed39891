"""How many CPUs and how much memory this process may use."""

from __future__ import annotations

import functools
import math
import os
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .types import Floats

_PROC = Path("/proc")
_CGROUPS = Path("/sys/fs/cgroup")
_NOT_WORTH_ASKING = 32 << 20


def usable_cpus() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, _cpu_quota())


def fits_in_memory(n_bytes: float) -> bool:
    return n_bytes < _NOT_WORTH_ASKING or n_bytes <= _free_memory()


def require_memory(
    n_bytes: float, what: str, alternative: str, figures: tuple[int, ...] = ()
) -> None:
    """Refuse before allocating: the system may grant the memory, and kill the process later.

    `figures` fill the fields of `what`, so that a small call need not pay for formatting them.
    """
    if not fits_in_memory(n_bytes):
        raise MemoryError(
            f"{what.format(*figures) if figures else what} would take {_in_words(n_bytes)}, and "
            f"{_in_words(_free_memory())} is free. {alternative}"
        )


def new_array(shape: tuple[int, ...], dtype: str, what: str, alternative: str) -> Floats:
    """`what` may have fields for the shape."""
    if 8 * (size := math.prod(shape)) >= _NOT_WORTH_ASKING:
        require_memory(size * np.dtype(dtype).itemsize, what, alternative, shape)
    return np.empty(shape, dtype)


def _in_words(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _fields(path: Path) -> dict[str, int]:
    lines = (line.replace(":", " ").split() for line in _text(path).splitlines())
    return {words[0]: int(words[1]) for words in lines if len(words) > 1 and words[1].isdecimal()}


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's groups and their parents, in either version of the hierarchy."""
    for line in _text(_PROC / "self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (_CGROUPS / controllers / level for level in (group, *group.parents))


@functools.cache
def _cpu_quota() -> int:
    quota = sys.maxsize
    for group in _control_groups("cpu"):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        words = " ".join(_text(group / name) for name in files).split()
        if len(words) == 2 and words[0].isdecimal():
            quota = min(quota, math.ceil(int(words[0]) / int(words[1])))
    return quota


def _free_memory() -> float:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    room = [1024 * _fields(_PROC / "meminfo").get("MemAvailable", installed // 1024)]
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap != resource.RLIM_INFINITY:
        room.append(cap - 1024 * _fields(_PROC / "self/status").get("VmSize", 0))
    for group in _control_groups("memory"):
        # Cached files give way under pressure. Shared memory does not.
        used = _fields(group / "memory.stat")
        held = sum(used.get(name, 0) for name in ("anon", "shmem", "total_rss", "total_shmem"))
        for name in "memory.max", "memory.high", "memory.limit_in_bytes":
            if (limit := _text(group / name).strip()).isdecimal():
                room.append(int(limit) - held)
    return max(0, min(room))

"""The CPUs and memory of a process on Linux, within its container's limits."""

from __future__ import annotations

import functools
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_PROC = Path("/proc")
_CGROUPS = Path("/sys/fs/cgroup")


def usable_cpus() -> int:
    return min(len(os.sched_getaffinity(0)), _cpu_quota())


def free_memory() -> int:
    import resource  # here, so that the module can be imported on Windows

    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    available = [1024 * _fields(_PROC / "meminfo").get("MemAvailable", installed // 1024)]
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap != resource.RLIM_INFINITY:
        available.append(cap - 1024 * _fields(_PROC / "self/status").get("VmSize", 0))
    for group in _control_groups("memory"):
        # The kernel can reclaim cached files, so only anonymous and shared memory count as used.
        usage = _fields(group / "memory.stat")
        used = sum(usage.get(name, 0) for name in ("anon", "shmem", "total_rss", "total_shmem"))
        for name in "memory.max", "memory.high", "memory.limit_in_bytes":
            if (limit := _text(group / name).strip()).isdecimal():
                available.append(int(limit) - used)
    return max(0, min(available))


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

"""The CPUs and memory of a process on Windows."""

import ctypes
import os


class _MemoryStatus(ctypes.Structure):
    """Win32's MEMORYSTATUSEX."""

    _fields_ = (
        ("length", ctypes.c_uint32),
        ("load", ctypes.c_uint32),
        ("total_physical", ctypes.c_uint64),
        ("available_physical", ctypes.c_uint64),
        ("commit_limit", ctypes.c_uint64),
        ("available_to_commit", ctypes.c_uint64),
        ("virtual", ctypes.c_uint64 * 3),
    )


def usable_cpus() -> int:
    return os.cpu_count() or 1


def free_memory() -> int:
    status = _MemoryStatus(length=ctypes.sizeof(_MemoryStatus))
    if not ctypes.windll.kernel32.GlobalMemoryStatusEx(ctypes.byref(status)):
        raise ctypes.WinError()
    return min(status.available_physical, status.available_to_commit)

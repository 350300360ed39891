"""The CPUs and memory of a process on macOS, and on other POSIX systems but Linux."""

import os


def usable_cpus() -> int:
    return os.cpu_count() or 1


def free_memory() -> int:
    """All that is installed: macOS compresses or swaps out what others hold."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

"""What this machine can do at best, on the threads that coterie uses."""

from __future__ import annotations

import ctypes
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import coterie as ct


def best_rate(work: Callable[[int], float], threads: int) -> float:
    rates = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(15):
            start = time.perf_counter()
            rates.append(sum(pool.map(work, range(threads))) / (time.perf_counter() - start))
    return max(rates)


def measure_limits() -> dict[str, float]:
    """A second's float32 multiply-adds, and bytes read from memory."""
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_suffix(".c"), Path(folder, "limits.so")
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", built], check=True)
        library = ctypes.CDLL(str(built))
    library.multiply_add.restype = library.read_memory.restype = ctypes.c_double
    threads = ct.engine_info().threads
    parts = np.array_split(np.ones(1 << 27, np.int64), threads)

    def multiply_add(thread: int) -> float:
        return library.multiply_add(ctypes.c_long(20_000_000), ctypes.byref(ctypes.c_float(0.5)))

    def read(thread: int) -> float:
        count, sink = ctypes.c_long(len(parts[thread])), ctypes.byref(ctypes.c_long())
        return library.read_memory(parts[thread].ctypes, count, sink)

    return {"multiply_adds": best_rate(multiply_add, threads), "bytes": best_rate(read, threads)}

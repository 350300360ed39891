"""Time coterie beside its peers: python -m benchmarks.compare ['kmeans-*' ...]

Each entrant has a process of its own and all the cores. Results gather in out/compare.json, from
which the table and the chart are made; a workload that is run again replaces its entry.
"""

from __future__ import annotations

import argparse
import fnmatch
import functools
import importlib
import json
import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from .limits import measure_limits
from .report import OURS, chart, table
from .workloads import ALL

MAX_CALLS, ENOUGH_SECONDS = 9, 1.5


def resident_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def give_openblas_its_fastest_kernels() -> None:
    """For the processes that start from here on.

    A machine may pin OpenBLAS to older kernels, and the copy inside faiss falls back to SSE on
    processors that it does not know.
    """
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    flags = Path("/proc/cpuinfo").read_text().split()
    if "avx2" in flags:
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512f" in flags else "Haswell"


def measure(name: str, entrant: str) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    workload, times = ALL[name], list[float]()
    call = workload.run
    if entrant != OURS:
        call = functools.partial(workload.peers[entrant], importlib.import_module(entrant))
    data = workload.data()
    Path("/proc/self/clear_refs").write_text("5")  # Linux then counts the peak from here
    at_rest = resident_mb("VmRSS")
    while len(times) < MAX_CALLS and sum(times) < ENOUGH_SECONDS:
        answer, start = None, time.perf_counter()
        answer = call(*data)
        times.append(time.perf_counter() - start)
    mb = resident_mb("VmHWM") - at_rest
    return {
        "seconds": min(times),
        "mb": mb,
        "figure": float(workload.figure(answer, *data)),
        "kernels": [blas["architecture"] for blas in threadpool_info() if "architecture" in blas],
    }


def measure_apart(name: str, entrant: str) -> dict[str, Any]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, name, entrant).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--keep-peers", action="store_true", help="reuse the peers' stored times")
    options = parser.parse_args()
    store = Path("out/compare.json")
    store.parent.mkdir(exist_ok=True)
    results: dict[str, Any] = json.loads(store.read_text()) if store.exists() else {}
    limits = measure_limits()
    give_openblas_its_fastest_kernels()
    for name in (name for name in ALL if any(fnmatch.fnmatch(name, p) for p in options.patterns)):
        results[name] = results.get(name, {}) if options.keep_peers else {}
        for entrant in OURS, *(peer for peer in ALL[name].peers if peer not in results[name]):
            found = results[name][entrant] = measure_apart(name, entrant)
            print(
                f"{name:22}{entrant:26}{found['seconds']:9.4f} s {found['figure']:.10g}", flush=True
            )
        store.write_text(json.dumps(results))
    results = {name: results[name] for name in ALL if name in results}
    store.with_suffix(".md").write_text(text := table(results, limits))
    chart(results).savefig(store.with_suffix(".png"), dpi=110)
    print(text)


if __name__ == "__main__":
    main()

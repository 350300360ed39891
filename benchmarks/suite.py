"""The asv benchmarks of every workload."""

from __future__ import annotations

from typing import ClassVar

from .workloads import ALL


class Workloads:
    params: ClassVar = list(ALL)
    param_names: ClassVar = ["workload"]
    number, repeat, rounds, warmup_time, timeout = 1, (2, 7, 5.0), 1, 0, 600

    def setup(self, name: str) -> None:
        self.workload = ALL[name]
        self.data = self.workload.data()

    def time_run(self, name: str) -> None:
        self.workload.run(*self.data)

    def peakmem_run(self, name: str) -> None:
        self.workload.run(*self.data)

    def track_figure(self, name: str) -> float:
        """The SSE, the cost or the total that the run reached."""
        return self.workload.figure(self.workload.run(*self.data), *self.data)

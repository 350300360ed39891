"""The keywords that say how a call reads its input."""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import _native
from .._core.checks import one_of
from .._core.threads import make_pool
from .._core.types import Missing, ProgressOption, Scale
from .metric import BaseMetric, Metric, as_metric
from .scaling import METHODS


class Options(NamedTuple):
    """The common keywords, as the user gave them. `_core/docs.py` explains each."""

    metric: Metric = None
    scale: Scale = None
    missing: Missing = "raise"
    names: Any = None
    threads: int | None = None
    progress: ProgressOption = None
    sample_weight: Any = None

    def check(self) -> tuple[BaseMetric, _native.ThreadPool]:
        """Refuse wrong options. Returns the metric's record and the call's threads."""
        metric, scale = as_metric(self.metric), self.scale
        one_of("missing", self.missing, ("raise", "drop"))
        if scale is not None:
            one_of("scale", scale, (None, *METHODS))
            if metric.refuses_scale:
                raise ValueError(f"scale does not apply to the {metric.name} metric; leave it out")
        return metric, pool_for(metric, self.threads, self.progress)


def pool_for(
    metric: BaseMetric, threads: int | None, progress: ProgressOption
) -> _native.ThreadPool:
    """The thread pool of a call. A metric in Python holds the GIL, so it gets one thread."""
    pool = make_pool(threads, progress)  # which also checks `threads`
    return make_pool(1, progress) if metric.runs_python else pool

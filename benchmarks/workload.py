"""One piece of work, as both the asv suite and the comparison with peers see it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Workload:
    name: str
    about: str
    data: Callable[[], tuple[Any, ...]]
    run: Callable[..., Any]  # (*data) -> answer
    figure: Callable[..., float]  # (answer, *data) -> a number that shows the answer's quality
    # By the name of the module to import; each is (module, *data) -> an answer like run's.
    peers: dict[str, Callable[..., Any]] = field(default_factory=dict)

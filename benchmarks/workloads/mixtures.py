from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import coterie as ct

from ..inputs import blobs
from ..workload import Workload

STEPS = 20


def mean_log_likelihood(fit: Any, X: Any, *_: Any) -> float:
    return float(fit.score(X) if hasattr(fit, "score") else fit.log_likelihood / len(X))


def with_gaps(X: Any) -> Any:
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)


def from_a_start(name: str, about: str, data: Callable[[], Any], k: int, kind: str) -> Workload:
    def ours(X: Any) -> Any:
        start = 0.2 * np.nan_to_num(X[:k])
        return ct.mixture(X, k, covariance=kind, init=start, max_iter=STEPS, tol=0)

    def peer(module: Any, X: Any) -> Any:
        """From its own cheapest start, so the figures differ a little."""
        options = {"init_params": "random_from_data", "max_iter": STEPS, "tol": 0}
        return module.GaussianMixture(k, covariance_type=kind, random_state=0, **options).fit(X)

    peers = {} if name.endswith("gaps") else {"sklearn.mixture": peer}
    about = f"{STEPS} EM steps, {kind}, {about}, k={k}"
    return Workload(name, about, lambda: (data(),), ours, mean_log_likelihood, peers)


def by_default(name: str, n: int) -> Workload:
    return Workload(
        name,
        f"the default call, against ten starts, {n:,} x 4, k=5",
        lambda: (blobs(n, 4, 5, 3),),
        lambda X: ct.mixture(X, 5, seed=0),
        mean_log_likelihood,
        {"sklearn.mixture": lambda m, X: m.GaussianMixture(5, n_init=10, random_state=0).fit(X)},
    )


WORKLOADS = [
    from_a_start("mixture-plane", "500,000 x 2", lambda: blobs(500_000, 2, 20, 6), 20, "full"),
    from_a_start("mixture-full", "200,000 x 16", lambda: blobs(200_000, 16, 10, 1), 10, "full"),
    from_a_start(
        "mixture-gaps",
        "200,000 x 16 with a tenth of the cells missing",
        lambda: with_gaps(blobs(200_000, 16, 10, 1)),
        10,
        "full",
    ),
    from_a_start(
        "mixture-diag",
        "100,000 x 128 in float32",
        lambda: blobs(100_000, 128, 64, 0.4, np.float32),
        64,
        "diag",
    ),
    by_default("mixture-small", 300),
    by_default("mixture-large", 1_000_000),
]

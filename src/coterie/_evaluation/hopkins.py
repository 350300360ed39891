"""Whether there are clusters at all."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.checks import whole_number
from .._core.machine import require_memory
from .._core.seeds import integer_seed
from .._core.types import Missing, ProgressOption, Scale, Seed
from .._input import Data, Options, Sparse, prepare
from .._input.floats import Numbers
from .._input.scaling import shift
from .._input.summary import summarize
from .._methods.neighbors import nearest


def hopkins(
    X: Any,
    *,
    sample_size: int = 500,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    seed: Seed = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> float:
    """Measure the tendency to cluster: near 1 for clustered rows, near 0.5 for uniform ones.

    Parameters
    ----------
    X : array or data frame
        n rows of d numeric columns.
    sample_size : int
        The number of random points, and of rows if there are so many, that are tried.

    Returns
    -------
    float
        u / (u + w). Here u is the mean Euclidean distance to the nearest row from points drawn
        uniformly in the rows' bounding box, and w is that from rows to their nearest other row.

    Notes
    -----
    The statistic is Hopkins and Skellam's (1954), on plain distances. It tests against uniform
    rows, so one Gaussian blob also scores above 0.5. Time is O(nd x `sample_size`).

    Examples
    --------
    >>> import coterie as ct
    >>> ct.hopkins([[0.0], [0.1], [0.2], [50.0], [50.1], [50.2]], seed=0) > 0.95
    True
    """
    size = whole_number("sample_size", sample_size, 1)
    # If the user drew X from the same seed, that stream would put the random points on its rows.
    rng = np.random.default_rng([integer_seed(seed), *b"hopkins"])
    options = Options(None, scale, missing, names, threads, progress)
    data = prepare(X, options, takes_distances=False)
    shape = data.rows.shape
    require_memory(24 * size * shape[1], f"{size:,} random points", "Lower sample_size.")
    if isinstance(data.rows, Sparse):
        require_memory(16 * shape[0] * shape[1], "X as a dense array", "Reduce its columns first.")
    points = data.rows.toarray() if isinstance(data.rows, Sparse) else data.rows
    box = summarize(data.pool, Numbers(points))
    points = shift(box.origin).apply(data.pool, points)  # so that no probe rounds onto a row
    if not box.high.any():
        raise ValueError("hopkins needs at least 2 distinct rows, and X has 1")
    uniform = (rng.random((size, shape[1])) * box.high).astype(points.dtype)
    chosen = points[np.sort(rng.choice(data.n, min(size, data.n), replace=False))]
    probes = Data.of(data.schema, data.pool, np.vstack([uniform, chosen]))
    distances = nearest(Data.of(data.schema, data.pool, points), 2, probes)[1]
    u, w = distances[:size, 0].mean(), distances[size:, 1].mean()  # a row's nearest is itself
    return float(u / (u + w))

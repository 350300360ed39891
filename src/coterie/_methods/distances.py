"""Distance matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _native
from .._core.docs import parameters_as_in
from .._core.machine import fits_in_memory, new_array
from .._core.types import Floats, Missing, ProgressOption, Scale
from .._input import Data, Metric, Options, prepare, prepare_pair

_ADVICE = "Pass the rows themselves to the clustering, or call cdist on blocks of them."


def pdist(
    X: Any,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Floats:
    """The distance between each pair of rows, condensed.

    Parameters
    ----------
    X : array or data frame
        n rows of d columns.
    missing : {"raise", "drop"}
        Whether a row with a missing value is an error, or is left out and has no entries.

    Returns
    -------
    ndarray of shape (n(n - 1)/2,)
        In SciPy's order: (0, 1), (0, 2), ..., (1, 2), ... It is float32 for float32 data.

    Notes
    -----
    Each distance comes from direct differences, so a large offset costs no accuracy and equal rows
    are at exactly 0. Time is O(n²d). Beyond the result, cosine and correlation keep one copy of X.

    Examples
    --------
    >>> import coterie as ct
    >>> ct.pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    options = Options(metric, scale, missing, names, threads, progress)
    data = prepare(X, options, every_row=True)
    shape = (data.n * (data.n - 1) // 2,)
    out = new_array(shape, data.space.dtype, f"The distances of {data.n:,} rows", _ADVICE)
    _native.pdist(data.pool, data.space, out)
    return out


@parameters_as_in(pdist)
def cdist(
    X: Any,
    Y: Any = None,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Floats:
    """The distance from each row of X to each row of Y.

    Parameters
    ----------
    X, Y : array or data frame
        n and m rows over the same d columns, which frames match by name. Y is X by default.
    scale
        It is learnt from X and Y together.

    Returns
    -------
    ndarray of shape (n, m)
        float32 if both X and Y are.

    Notes
    -----
    The distances are those of `pdist`, bit for bit. Time is O(nmd).

    Examples
    --------
    >>> import coterie as ct
    >>> ct.cdist([[0, 0], [1, 1]], [[3, 4]], metric="manhattan")
    array([[7.],
           [5.]])
    """
    options = Options(metric, scale, missing, names, threads, progress)
    if Y is None:
        x = y = prepare(X, options, every_row=True)
    else:
        x, y = prepare_pair(X, Y, options)
    return between(x, y, _ADVICE)


def between(x: Data, y: Data, advice: str) -> Floats:
    """The distances of prepared rows. `advice` is for the error if they do not fit in memory."""
    spaces = x.metric.space_against(x, y.n), y.metric.space_against(y, x.n)
    out = new_array((x.n, y.n), spaces[0].dtype, "{:,} x {:,} distances", advice)
    _native.cdist(x.pool, *spaces, out)
    return out


def stored_space(data: Data, max_bytes: float = math.inf, *, square: bool = False) -> _native.Space:
    """The same distances, each computed once and kept. If they do not fit, the rows' own space."""
    n, space = data.n, data.space
    shape = (n, n) if square else (math.comb(n, 2),)
    n_bytes = math.prod(shape) * np.dtype(space.dtype).itemsize
    if n_bytes > max_bytes or not fits_in_memory(n_bytes):
        return space
    distances = np.empty(shape, space.dtype)
    if square:
        _native.cdist(data.pool, space, space, distances)
    else:
        _native.pdist(data.pool, space, distances)
    return _native.MatrixSpace(distances, n)

"""Seeded data for the benchmarks. The photograph is one that scikit-learn ships."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def _photograph() -> NDArray[Any]:
    from sklearn.datasets import load_sample_image

    return load_sample_image("china.jpg").astype(float)


def _dithered(levels: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Noise below one level breaks ties, on which peers would take different roads."""
    noise = np.random.default_rng(7).random(levels.shape)
    return ((levels + noise) / 256).astype(dtype)


def colours() -> NDArray[Any]:
    """The 273,280 pixels."""
    return _dithered(_photograph().reshape(-1, 3), float)


def patches(n: int, side: int, dtype: DTypeLike = float, *, colour: bool = False) -> NDArray[Any]:
    """Squares cut at random places, one a row."""
    image = _photograph() if colour else _photograph().mean(axis=-1)
    down, across = (size - side + 1 for size in image.shape[:2])
    corners = np.random.default_rng(1).permutation(down * across)[:n, None, None]
    steps = np.arange(side)
    squares = image[corners // across + steps[:, None], corners % across + steps]
    return _dithered(squares.reshape(n, -1), dtype)


def blobs(n: int, d: int, groups: int, spread: float, dtype: DTypeLike = float) -> NDArray[Any]:
    """Gaussians of deviation 1 around centres of deviation `spread`."""
    rng = np.random.default_rng(2)
    rows = rng.standard_normal((n, d))
    rows += spread * rng.standard_normal((groups, d))[rng.integers(groups, size=n)]
    return rows.astype(dtype, copy=False)

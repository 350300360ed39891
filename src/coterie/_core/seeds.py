"""The `seed` keyword."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator

import numpy as np

from .checks import whole_number
from .types import Seed


def integer_seed(seed: Seed) -> int:
    """64 bits to start the C generator from. A NumPy generator advances."""
    if seed is None:
        return int.from_bytes(os.urandom(8))
    if isinstance(seed, int | np.integer):
        return whole_number("seed", seed, 0, 2**128) % (2**64 - 59)  # a prime, so high bits count
    if isinstance(seed, np.random.Generator):
        return int.from_bytes(seed.bytes(8))
    raise TypeError(f"seed must be None, an integer or a numpy.random.Generator, not {seed!r}")


def seed_stream(seed: Seed) -> Iterator[int]:
    """A seed for each of a sequence of runs. The C generator mixes their bits."""
    first = integer_seed(seed)
    return ((first + run * 0xD1B54A32D192ED03) % 2**64 for run in itertools.count())

"""How many CPUs and how much memory this process may use."""

from __future__ import annotations

import math
import sys

import numpy as np

from .types import Floats

if sys.platform == "linux":
    from .os_linux import free_memory, usable_cpus as usable_cpus
elif sys.platform == "win32":
    from .os_windows import free_memory, usable_cpus as usable_cpus
else:
    from .os_macos import free_memory, usable_cpus as usable_cpus

_MIN_CHECKED_BYTES = 32 << 20  # asking the system takes longer than a smaller job


def fits_in_memory(n_bytes: float) -> bool:
    return n_bytes < _MIN_CHECKED_BYTES or n_bytes <= free_memory()


def require_memory(
    n_bytes: float, what: str, alternative: str, figures: tuple[int, ...] = ()
) -> None:
    """Refuse before allocating: the system may grant the memory, and kill the process later.

    `figures` fill the fields of `what`, so that a small call need not pay for formatting them.
    """
    if not fits_in_memory(n_bytes):
        raise MemoryError(
            f"{what.format(*figures) if figures else what} would take {_in_words(n_bytes)}, and "
            f"{_in_words(free_memory())} is free. {alternative}"
        )


def new_array(shape: tuple[int, ...], dtype: str, what: str, alternative: str) -> Floats:
    """`np.empty`, after `require_memory`. The shape fills the fields of `what`."""
    if 8 * (size := math.prod(shape)) >= _MIN_CHECKED_BYTES:
        require_memory(size * np.dtype(dtype).itemsize, what, alternative, shape)
    return np.empty(shape, dtype)


def _in_words(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"

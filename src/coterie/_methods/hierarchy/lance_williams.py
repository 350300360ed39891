"""A linkage of the user's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..._core.checks import real_number
from ..._core.types import Doubles

Coefficient: TypeAlias = float | Callable[[Doubles, Doubles, Doubles], ArrayLike]


@dataclass(frozen=True)
class LanceWilliams:
    """A linkage for `agglomerative`, by the coefficients of Lance and Williams (1967).

    When A and B merge into R, its proximity to any other cluster Q is ::

        p(R, Q) = alpha_a p(A, Q) + alpha_b p(B, Q) + beta p(A, B) + gamma |p(A, Q) - p(B, Q)|

    A is the part that holds the earlier row. Distances are used as they are, not squared.

    Parameters
    ----------
    alpha_a, alpha_b, beta, gamma : float or function
        A function is called once a merge with the sizes of A, B and Q, as three arrays with one
        entry for each Q. It returns such an array, or a number.

    Examples
    --------
    >>> import coterie as ct
    >>> average = ct.LanceWilliams(lambda a, b, q: a / (a + b), lambda a, b, q: b / (a + b), 0, 0)
    >>> ct.agglomerative([[0], [1], [5]], average).heights
    array([1. , 4.5])
    """

    alpha_a: Coefficient
    alpha_b: Coefficient
    beta: Coefficient
    gamma: Coefficient

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not callable(value):
                real_number(name, value)

    def _rule(self) -> tuple[float, ...] | Callable[[float, float, bytes], Doubles]:
        """The four numbers, or else a function that the engine calls at each merge."""
        given = vars(self).values()
        return self._evaluate if any(map(callable, given)) else tuple(map(float, given))

    def _evaluate(self, size_a: float, size_b: float, other_sizes: bytes) -> Doubles:
        sizes = np.frombuffer(other_sizes)
        table = np.empty((len(sizes), 4))
        for column, (name, value) in zip(table.T, vars(self).items(), strict=True):
            if callable(value):
                a, b = np.full_like(sizes, size_a), np.full_like(sizes, size_b)
                value = np.asarray(value(a, b, sizes.copy()), float)
                if value.shape not in ((), sizes.shape) or not np.isfinite(value).all():
                    raise ValueError(
                        f"{name} must return a finite number, or one for each of the {len(sizes)} "
                        f"other clusters; for sizes {size_a:.0f} and {size_b:.0f} it gave {value}"
                    )
            column[:] = value
        return table

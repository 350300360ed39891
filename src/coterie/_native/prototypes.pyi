from .._core.types import Doubles, Indices
from .._input import Data
from .._methods.kprototypes import Layout

def prototype_step(
    data: Data, layout: Layout, prototypes: Doubles, labels: Indices, totals: Doubles | None
) -> tuple[int, int, float]: ...
def move_prototypes(layout: Layout, totals: Doubles, prototypes: Doubles) -> bool: ...
def kprototypes(
    data: Data,
    layout: Layout,
    prototypes: Doubles,
    labels: Indices,
    totals: Doubles,
    *,
    n_starts: int,
    greedy: bool,
    refine: bool,
    max_iter: int,
    usual: Doubles,
    seed: int,
) -> tuple[int, bool]: ...

from .._input import Data
from .._kprototypes import Layout
from .._types import Doubles, Indices

def prototype_step(
    data: Data, layout: Layout, prototypes: Doubles, labels: Indices, tally: Doubles | None
) -> tuple[int, int, float]: ...
def move_prototypes(layout: Layout, tally: Doubles, prototypes: Doubles) -> bool: ...
def fit_prototypes(
    data: Data, layout: Layout, max_iter: int, prototypes: Doubles, labels: Indices, tally: Doubles
) -> tuple[int, bool]: ...
def seed_prototypes(
    data: Data, layout: Layout, greedy: bool, seed: int, usual: Doubles, prototypes: Doubles
) -> None: ...

from .._core.types import Doubles, Flags, Indices
from .spaces import Space
from .thread_pool import ThreadPool

def kmedoids(
    pool: ThreadPool,
    space: Space,
    members: Indices | None,
    eligible: Flags | None,
    weights: Doubles | None,
    medoids: Indices,
    start: str,
    eager: bool,
    refine: bool,
    max_passes: int,
    seed: int,
) -> tuple[int, int, int, bool]: ...
def assign_to_medoids(
    pool: ThreadPool,
    space: Space,
    fitted: Space,
    medoids: Indices | None,
    labels: Indices,
    distances: Doubles,
) -> None: ...

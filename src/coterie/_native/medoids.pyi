from .._types import Doubles, Indices
from .spaces import Space
from .team import Team

def kmedoids(
    team: Team,
    space: Space,
    members: Indices | None,
    weights: Doubles | None,
    medoids: Indices,
    start: str,
    eager: bool,
    max_passes: int,
    seed: int,
) -> tuple[int, int, int, bool]: ...
def assign_to_medoids(
    team: Team,
    space: Space,
    home: Space,
    medoids: Indices | None,
    labels: Indices,
    distances: Doubles,
) -> None: ...

from .._types import Doubles, Floats, Indices
from .spaces import Space
from .team import Team

def nearness_from_sums(
    team: Team,
    sums: Doubles,
    sizes: Indices,
    labels: Indices,
    nearness: tuple[Doubles, Doubles, Indices],
) -> None: ...
def all_pairs(
    team: Team,
    space: Space,
    rows: Indices,
    starts: Indices,
    nearness: tuple[Doubles, Doubles, Indices],
    arrays: tuple[Doubles, ...] | None = None,
    typical: float = 0,
) -> tuple[float, float]: ...
def cluster_sums(
    team: Team,
    space: Space,
    rows: Indices,
    others: Space,
    other_rows: Indices,
    labels: Indices,
    sums: Doubles,
) -> None: ...
def offset_sums(
    team: Team, values: Floats, labels: Indices, anchors: Doubles, sums: Doubles
) -> None: ...
def squares_to_own_mean(
    team: Team,
    values: Floats,
    labels: Indices,
    anchors: Doubles,
    offsets: Doubles,
    squares: Doubles,
) -> None: ...
def squares_to_means(
    team: Team, values: Floats, rows: Indices, anchors: Doubles, offsets: Doubles, squares: Doubles
) -> None: ...
def best_nodes(
    team: Team,
    children: Indices,
    classes: Indices,
    class_sizes: Indices,
    nodes: Indices,
    scores: Doubles,
) -> None: ...

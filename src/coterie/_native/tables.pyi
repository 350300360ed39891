from .._types import Doubles, Floats, Indices
from .team import Team

def argsort(team: Team, values: Doubles | Indices, order: Indices) -> None: ...
def quartiles(
    team: Team,
    values: Floats,
    fine: Doubles | None,
    origin: Doubles,
    weights: Doubles | None,
    out: Doubles,
) -> None: ...
def summarize(team: Team, values: Floats, weights: Doubles | None, out: Doubles) -> None: ...
def rescale(
    team: Team, values: Floats, fine: Doubles | None, steps: Doubles, out: Floats
) -> None: ...

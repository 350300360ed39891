from typing import TypeAlias

from .._core.types import Doubles, Floats, Indices
from .spaces import Space
from .thread_pool import ThreadPool

_Grouping: TypeAlias = tuple[Indices, Indices, Doubles | None]
_SilhouetteTerms: TypeAlias = tuple[Doubles, Doubles, Indices, Doubles]
_Summary: TypeAlias = tuple[float, Doubles, Doubles, Doubles, Doubles]

def terms_from_sums(
    pool: ThreadPool, sums: Doubles, masses: Doubles, labels: Indices, terms: _SilhouetteTerms
) -> None: ...
def all_pairs(
    pool: ThreadPool,
    space: Space,
    grouping: _Grouping,
    terms: _SilhouetteTerms,
    summary: _Summary | None = None,
) -> None: ...
def summarize_matrix(
    pool: ThreadPool, space: Space, grouping: _Grouping, summary: _Summary
) -> None: ...
def cluster_sums(
    pool: ThreadPool,
    space: Space,
    rows: Indices,
    others: Space,
    other_rows: Indices,
    labels: Indices,
    weights: Doubles | None,
    sums: Doubles,
) -> None: ...
def offset_sums(
    pool: ThreadPool,
    values: Floats,
    labels: Indices,
    weights: Doubles | None,
    anchors: Doubles,
    sums: Doubles,
) -> None: ...
def squares_to_own_mean(
    pool: ThreadPool,
    values: Floats,
    labels: Indices,
    anchors: Doubles,
    offsets: Doubles,
    squares: Doubles,
) -> None: ...
def squares_to_means(
    pool: ThreadPool,
    values: Floats,
    rows: Indices,
    anchors: Doubles,
    offsets: Doubles,
    squares: Doubles,
) -> None: ...
def best_nodes(
    pool: ThreadPool,
    children: Indices,
    classes: Indices,
    class_sizes: Indices,
    nodes: Indices,
    scores: Doubles,
) -> None: ...

"""Judging, choosing and comparing clusterings."""

from .choose_k import Choice, choose_k
from .compare import Comparison, TreeComparison, compare
from .evaluate import Evaluation, evaluate
from .hopkins import hopkins
from .silhouette import Silhouette, silhouette

__all__ = [
    "Choice",
    "Comparison",
    "Evaluation",
    "Silhouette",
    "TreeComparison",
    "choose_k",
    "compare",
    "evaluate",
    "hopkins",
    "silhouette",
]

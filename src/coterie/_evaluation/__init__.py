"""Judging, choosing and comparing clusterings."""

from .compare import Comparison, TreeComparison, compare
from .evaluate import Evaluation, evaluate
from .hopkins import hopkins
from .silhouette import Silhouette, silhouette

__all__ = [
    "Comparison",
    "Evaluation",
    "Silhouette",
    "TreeComparison",
    "compare",
    "evaluate",
    "hopkins",
    "silhouette",
]

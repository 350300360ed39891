from .agglomerative import agglomerative
from .divisive import divisive
from .lance_williams import LanceWilliams
from .tree import Tree

__all__ = ["LanceWilliams", "Tree", "agglomerative", "divisive"]

from .dbscan import DBSCANResult, dbscan
from .k_distance import KDistance, k_distance

__all__ = ["DBSCANResult", "KDistance", "dbscan", "k_distance"]

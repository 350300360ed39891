"""k-medoids."""

from .kmedoids import KMedoidsResult, kmedoids

__all__ = ["KMedoidsResult", "kmedoids"]

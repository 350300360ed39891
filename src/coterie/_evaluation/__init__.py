"""Judging, choosing and comparing clusterings."""

from .silhouette import Silhouette, silhouette

__all__ = ["Silhouette", "silhouette"]

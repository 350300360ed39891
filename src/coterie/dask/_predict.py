"""Labels for the rows of a Dask collection, from any fitted result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._core.types import Indices
from .._methods.density.dbscan import DBSCANResult
from .._methods.medoids.kmedoids import KMedoidsResult
from .._methods.neighbor_clustering import NeighborClustering
from ._partitions import no_rows, partitions, rows_from
from ._tasks import Task, broadcast, lazy_array, task, task_threads


def predict(result: Any, X: Any, *, threads: int | None = None) -> da.Array:
    """Label the rows of a Dask array or data frame, lazily.

    Parameters
    ----------
    result : clustering
        Any that has a ``predict``: local, loaded, or from this module.
    X : Dask array or data frame
        The rows, in blocks.
    threads : int, optional
        Of each task; by default 1.

    Returns
    -------
    Dask array
        ``result.predict`` of each block. Bad values raise when it is computed.

    Notes
    -----
    Only what predicts goes to the workers: centres, medoids or core rows. The core rows of a
    distributed DBSCAN stay where they are, and the new rows go to them.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.array as da
    >>> result = ct.kmeans([[0], [1], [8], [9]], 2, init=[[0], [9]])
    >>> ct.dask.predict(result, da.from_array([[2], [7]], chunks=1)).compute()
    array([0, 1])
    """
    if not (hasattr(result, "predict") and hasattr(result, "schema")):
        raise TypeError(
            f"result must be a clustering that can predict, not a {type(result).__name__}"
        )
    threads = task_threads(threads)
    parts, lengths = partitions(X)
    if _reads_rows(result):
        result.schema.open(no_rows(X), "X")  # the wrong columns fail at once
    if hasattr(result, "core_cells"):
        return result.core_cells.label(parts, lengths, threads)
    return label_parts(predictor(result), parts, lengths, threads)


def label_parts(
    result: Any, parts: Sequence[Task], lengths: Sequence[float], threads: int
) -> da.Array:
    shared, firsts = broadcast(result), np.cumsum([0, *lengths])
    labels = [
        task(_label, part, shared, threads=threads, first=firsts[i], partition=i)
        for i, part in enumerate(parts)
    ]
    return lazy_array(labels, lengths, np.intp)


def _label(block: Any, result: Any, threads: int, first: float, partition: int) -> Indices:
    if not block.shape[0]:
        return np.empty(0, np.intp)
    with rows_from(first, partition):
        return result.predict(block, threads=threads)


def _reads_rows(result: Any) -> bool:
    """False if new rows come as their distances, or edges, to all the fitted ones."""
    return result.schema is not None and not result.schema.metric.is_precomputed


def local_class(result: Any) -> Any:
    """The class of a result, or for a lazy one the class that it extends."""
    return next(c for c in type(result).__mro__ if not c.__module__.startswith("coterie.dask"))


def predictor(result: Any) -> Any:
    """A local copy of `result` with only what `predict` needs, so that it is cheap to send."""
    if isinstance(result, NeighborClustering) or not _reads_rows(result):
        return result
    local = local_class(result)
    labels, k = np.empty(0, np.intp), result.n_clusters
    emptied: dict[str, Any] = dict.fromkeys(["names", "sample_weight", "_row_keys"])
    emptied |= {"distances": np.empty(0), "certainty": np.empty(0), "memberships": np.empty((0, k))}
    names = (field.name for field in fields(local))
    values = {name: emptied[name] if name in emptied else getattr(result, name) for name in names}
    if local is KMedoidsResult:
        labels = values["medoids"] = np.arange(k)
    elif local is DBSCANResult:
        labels, values["core_rows"] = dask.compute(result.labels[result.is_core], result.core_rows)
        values["is_core"] = np.ones(len(labels), bool)
    rows = {"labels": labels, "dropped": np.zeros(len(labels), bool)}
    return local(**values | rows | {"sizes": np.bincount(labels, minlength=k)})

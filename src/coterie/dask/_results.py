"""Results whose fields of one value a row are lazy Dask arrays."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import dask
import dask.array as da
from dask.array.core import concatenate3
from dask.highlevelgraph import HighLevelGraph

from .._core.result import Result
from .._core.types import Indices
from .._input.table import is_dask, refuse_dask
from .._methods.clustering import Clustering
from ._dataset import Block, Dataset
from ._predict import label_parts, local_class, predict, predictor
from ._tasks import realigned


class Lazy(Result):
    """Makes a result a Dask collection. A lazy class lists it before its local class."""

    __eq__, __hash__ = object.__eq__, object.__hash__  # lazy arrays have no values to compare

    __dask_scheduler__ = staticmethod(da.Array.__dask_scheduler__)
    __dask_optimize__ = None

    def compute(self) -> Any:
        """The local result: this gathers a few values for each row on the client."""
        return dask.compute(self)[0]

    def persist(self) -> Any:
        """The same result, whose lazy arrays the workers keep in memory."""
        return dask.persist(self)[0]

    def _arrays(self) -> dict[str, da.Array]:
        return {name: value for name, value in self._fields().items() if is_dask(value)}

    def __dask_graph__(self) -> Any:
        return HighLevelGraph.merge(*(array.dask for array in self._arrays().values()))

    def __dask_keys__(self) -> list[Any]:
        return [array.__dask_keys__() for array in self._arrays().values()]

    def __dask_tokenize__(self) -> Any:
        return [array.name for array in self._arrays().values()]

    def __dask_postcompute__(self) -> tuple[Any, ...]:
        local, lazy = local_class(self), list(self._arrays())
        known = {f.name: getattr(self, f.name) for f in fields(local) if f.name not in lazy}
        return partial(_local_result, local=local, known=known, lazy=lazy), ()

    def __dask_postpersist__(self) -> tuple[Any, ...]:
        return self._on_graph, ()

    def _on_graph(self, graph: Any, **options: Any) -> Any:
        steps = {name: array.__dask_postpersist__() for name, array in self._arrays().items()}
        arrays = {name: build(graph, *args, **options) for name, (build, args) in steps.items()}
        return replace(self, **arrays)

    def save(self, path: Any) -> None:
        raise TypeError(
            "the rows of this result are lazy. Save result.compute() if they fit in memory, or "
            "result.predictor(), which only predicts"
        )


def _local_result(chunks: list[Any], local: Any, known: dict[str, Any], lazy: list[str]) -> Any:
    return local(**realigned(known | dict(zip(lazy, map(concatenate3, chunks), strict=True))))


class LazyClustering(Lazy, Clustering):
    _n_dropped: int

    def predict(self, X: Any, **options: Any) -> Any:
        """Lazy labels for a Dask collection, and an array for any other table."""
        return predict(self, X, **options) if is_dask(X) else self._predict_here(X, **options)

    def _predict_here(self, X: Any, **options: Any) -> Any:
        return super().predict(X, **options)  # type: ignore[misc]

    def predictor(self) -> Any:
        """A small local result that predicts as this one does, and can be saved.

        Its labels cover only the rows that it predicts by: medoids or core rows.
        """
        return predictor(self)

    def profile(self, table: Any, **options: Any) -> Any:
        refuse_dask(table, "table")
        return self.compute().profile(table, **options)

    def explain(self, table: Any, **options: Any) -> Any:
        refuse_dask(table, "table")
        return self.compute().explain(table, **options)

    def plot(self, X: Any, columns: Sequence[Hashable] | None = None, **options: Any) -> Any:
        refuse_dask(X, "X")
        return self.compute().plot(X, columns, **options)

    def _count_dropped(self) -> int:
        return self._n_dropped


def lazy_fields(dataset: Dataset, sizes: Indices) -> dict[str, Any]:
    """The fields of a `LazyClustering`. The caller fills in the labels."""
    return {
        "labels": None,
        "sizes": sizes,
        "dropped": dataset.lazy(_dropped, bool),
        "names": dataset.names,
        "schema": dataset.schema,
        "_n_dropped": sum(dataset.lengths) - dataset.n,
    }


def _dropped(block: Block) -> Any:
    return block.dropped


def with_predicted_labels(result: Any, dataset: Dataset) -> Any:
    labels = label_parts(predictor(result), dataset.raw, dataset.lengths, dataset.pool.size)
    return replace(result, labels=labels)

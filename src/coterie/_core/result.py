"""What every result shares."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._input import Data, Schema
from .._plot.plane import Plane, project
from .._plot.style import axes, draw_clusters
from .display import as_html, as_text, count, listing
from .profile import profile
from .types import Flags, Indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    """A frozen record. It owns its arrays, and makes them read-only."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to an .npz file at exactly this path, for `load` to open.

        A file that is already there is replaced only once the new one is whole.
        """
        from .._storage import save

        save(self, path)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        from .._storage import layout, restore, state

        if not layout.is_record(self):  # a subclass from elsewhere
            return super().__reduce_ex__(protocol)
        return restore, tuple(state.take_apart(self, keep_metric=True))

    def _extent(self) -> list[str]:
        """What the repr's first line counts."""
        return []

    def _facts(self) -> dict[str, object]:
        """What the repr says of the whole."""
        return {}

    def _cluster_columns(self) -> dict[str, Any]:
        """The repr's table: one sequence of values a heading."""
        return {}

    def _note(self) -> str:
        """The repr's last lines: for mixed columns, the kind that each was given."""
        schema = getattr(self, "schema", None)
        return "" if schema is None or schema.coding is None else listing(schema.kinds)

    def _shown(self) -> tuple[str, dict[str, object], dict[str, Any], str]:
        title = f"{type(self).__name__}: {', '.join(self._extent())}".removesuffix(": ")
        return title, self._facts(), self._table(), self._note()

    def _table(self) -> dict[str, Any]:
        columns = self._cluster_columns()
        return columns and {"cluster": range(len(next(iter(columns.values())))), **columns}

    def __repr__(self) -> str:
        return as_text(*self._shown())

    def _repr_html_(self) -> str:
        return as_html(*self._shown())


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Clustering(Result):
    """A flat clustering. ``np.asarray(result)`` gives its labels.

    Attributes
    ----------
    labels : ndarray of int
        Each input row's cluster, from 0. Noise and dropped rows have -1.
    sizes : ndarray of int
        The number of rows in each cluster.
    dropped : ndarray of bool
        The rows that missing values kept out of the fit.
    names : ndarray or None
        The rows' names.
    schema : Schema or None
        The metric, columns and scaling of the fit.
    """

    labels: Indices
    sizes: Indices
    dropped: Flags
    names: NDArray[Any] | None
    schema: Schema | None

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.sizes)

    @property
    def kinds(self) -> dict[Hashable, str] | None:
        """The kind that the fit gave each column, by name or position."""
        return None if self.schema is None else self.schema.kinds

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.labels, dtype) if copy else np.asarray(self.labels, dtype)

    def profile(self, table: Any) -> Any:
        """Describe each cluster beside the whole, in the table's own units.

        Parameters
        ----------
        table : data frame or array
            The rows of the fit, in the same order. It may have any columns, fitted or not.

        Returns
        -------
        data frame of the table's kind, or a dict of columns for an array
            A row for each cluster, one for any noise, and ``"all"``. It gives the size, the mean of
            each column of numbers or times, and the commonest value of any other column with its
            share. Missing values are skipped.
        """
        return profile(self, table)

    def plot(
        self, X: Any, columns: Sequence[Hashable] | None = None, *, ax: Axes | None = None
    ) -> Axes:
        """Draw the clusters, and their centres if the method has any. Returns the axes.

        Parameters
        ----------
        X : data frame or array
            The rows of the fit, in the same order, or their distances.
        columns : two names or positions
            Any two columns of X. By default the fit's own if it had at most two, and else the
            leading principal components of the rows as the fit scaled them.
        ax : matplotlib Axes
            By default, those of a new figure.
        """
        plane = project(X, self.schema, columns)
        if len(plane.points) != len(self.labels):
            raise ValueError(
                f"X has {count(len(plane.points), 'row')}, "
                f"but the clustering has {len(self.labels):,}"
            )
        ax = axes(ax, (7.2, 4.8))
        self._draw(ax, plane)
        plane.label(ax)
        return ax

    def _draw(self, ax: Axes, plane: Plane) -> None:
        centers = None
        if (medoids := getattr(self, "medoids", None)) is not None:
            centers = plane.points[medoids]
        elif hasattr(self, "centers"):
            centers = plane.place(self.centers)
        draw_clusters(ax, plane.points[~self.dropped], self.labels[~self.dropped], centers)

    def _extent(self) -> list[str]:
        dropped = int(self.dropped.sum())
        apart = {"noise": np.count_nonzero(self.labels < 0) - dropped, "dropped": dropped}
        counts = [count(len(self.labels), "row"), count(self.n_clusters, "cluster")]
        return counts + [f"{n:,} {word}" for word, n in apart.items() if n]

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes}


def clustering_fields(data: Data, labels: Indices, k: int) -> dict[str, Any]:
    """The fields of a `Clustering`, from the labels of the rows that took part."""
    return {
        "labels": data.expand(labels, -1),
        "sizes": np.bincount(
            labels[labels >= 0] if labels.min(initial=0) < 0 else labels, minlength=k
        ),
        "dropped": data.dropped,
        "names": data.names,
        "schema": data.schema,
    }

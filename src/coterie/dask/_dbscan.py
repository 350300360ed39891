"""Exact DBSCAN over cells of space, each with a halo of its neighbours' rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._core.arrays import look_up
from .._core.checks import real_number
from .._core.threads import make_pool
from .._core.types import Flags, Floats, Indices, Missing, ProgressOption, Scale
from .._input import Data, Metric, Options, Schema, Sparse, as_metric
from .._methods.density.dbscan import DBSCANResult
from .._methods.density.passes import MinSamples, SpacePasses, read_min_samples
from ._cells import Cut, coordinates, halo_width, members, split_space
from ._core_cells import CoreCells
from ._dataset import Block, Dataset
from ._reading import read
from ._results import LazyClustering, lazy_fields
from ._sampling import draw
from ._tasks import Task, broadcast, gather, lazy_array, persist, shuffle, task, unzip

_SAMPLED_PER_CELL = 256


class LazyDBSCANResult(LazyClustering, DBSCANResult):
    """A `DBSCANResult` whose labels, flags, names and core rows are Dask arrays."""

    core_sizes: Indices
    core_cells: CoreCells

    def _predict_here(self, X: Any, **options: Any) -> Any:
        return self.core_cells.label_table(X, options.get("threads") or 1)

    def _cluster_columns(self) -> dict[str, Any]:
        return {"size": self.sizes, "core": self.core_sizes, "border": self.sizes - self.core_sizes}


def dbscan(
    X: Any,
    eps: float | None = None,
    min_samples: int = 5,
    *,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    sample_weight: Any = None,
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> LazyDBSCANResult:
    """Find the dense regions of a Dask array or data frame of a few columns, exactly.

    Parameters
    ----------
    X : Dask array or data frame
        The rows, in blocks.
    eps : float
        The radius, above 0, in scaled units. It must be given.
    min_samples : int
        How many rows within `eps` make a row core, counting the row itself.
    metric : str or Haversine, optional
        Euclidean (the default), squared Euclidean, Manhattan, Chebyshev, cosine or correlation.
    threads : int, optional
        The threads of each task; by default 1.

    Returns
    -------
    DBSCANResult
        With lazy labels, which are those of `coterie.dbscan`.

    Notes
    -----
    Space is cut at quantiles into a cell for each block. A cell receives its own rows and those
    within `eps` of it, decides which of its own are core, and clusters them all. Clusters that
    share a core row are then joined. A row travels to its cell and to each halo that it is in.

    Examples
    --------
    >>> import coterie as ct, coterie.dask, dask.array as da
    >>> X = da.from_array([[0], [1], [2], [10], [11], [12], [50]], chunks=2)
    >>> ct.dask.dbscan(X, eps=1, min_samples=3).labels.compute()
    array([ 0,  0,  0,  1,  1,  1, -1])
    """
    if eps is None:
        raise ValueError(
            "coterie.dask.dbscan needs eps, which sets the cells' halos. To choose it, look at "
            "coterie.k_distance of all the rows in one typical region"
        )
    eps, min_samples = real_number("eps", eps, 0, strict=True), read_min_samples(min_samples)
    if as_metric(metric).coordinate_radius(eps) is None:
        raise ValueError(
            f"the {as_metric(metric).name} metric has no coordinates to cut space by, which "
            'coterie.dask.dbscan needs; it takes the likes of "euclidean", "cosine" and Haversine'
        )
    options = Options(metric, scale, missing, names, threads, progress, sample_weight)
    dataset = read(X, options)
    schema, pool, halo = dataset.schema, dataset.pool, halo_width(dataset.schema, eps)
    sample = draw(dataset, _SAMPLED_PER_CELL * len(dataset.blocks), 0, by_weight=False).rows
    points = coordinates(Data.of(schema, pool, sample)).astype(float)
    cut, n_cells = split_space(points, len(dataset.blocks), halo)
    messages = shuffle(dataset.map(_send, broadcast(cut), halo=halo), n_cells)
    settings = Settings(schema, eps, min_samples, pool.size)
    cells, sizes, core_sizes = _cluster_cells(pool, messages, settings)
    core_rows = persist(task(_cores_of, cell) for cell in cells)
    return LazyDBSCANResult(
        **lazy_fields(dataset, sizes) | _row_fields(dataset, cells, np.asarray(sample)),
        eps=eps,
        min_samples=min_samples,
        core_sizes=core_sizes,
        core_cells=CoreCells(schema, cut, core_rows, eps),
    )


class Settings(NamedTuple):
    schema: Schema
    eps: float
    min_samples: int
    threads: int

    def data(self, rows: Floats) -> Data:
        return Data.of(self.schema, make_pool(self.threads, None), rows)


class Cell(NamedTuple):
    """One box of space: the rows that it owns, and a halo of other cells' rows within eps.

    Rows stay in the input's order, so that ties and cluster numbers are those of one machine.
    """

    rows: Floats
    positions: Indices
    owners: Indices
    is_shared: Flags  # also in another cell
    is_own: Flags
    is_core: Flags
    labels: Indices  # until they are joined, the position of the cluster's first core row here


def _cluster_cells(
    pool: _native.ThreadPool, messages: Sequence[Task], settings: Settings
) -> tuple[list[Task], Indices, Indices]:
    """From each cell's messages: the labelled cells, and the clusters' sizes and core sizes."""
    pool.report_progress("cores", 0, 3)
    cells = persist(
        task(_find_cores, some, settings=settings, number=j) for j, some in enumerate(messages)
    )
    neighbors = gather(task(_owners_of_halo, cell) for cell in cells)

    def with_neighbors(function: Any, cells: Sequence[Task], **constants: Any) -> list[Task]:
        """Call `function` on each cell and the core rows that its neighbours share."""
        shared = [task(_shared_cores, cell) for cell in cells]
        return [
            task(function, cell, *(shared[other] for other in others), **constants)
            for cell, others in zip(cells, neighbors, strict=True)
        ]

    pool.report_progress("clusters", 1, 3)
    cells = persist(with_neighbors(_cluster, cells, settings=settings))
    clusters = gather(with_neighbors(_local_clusters, cells))
    pool.report_progress("joining", 2, 3)
    numbers, sizes, core_sizes = _join(pool, clusters)
    cells = [
        task(_renumber, cell, ids=local.ids, numbers=final)
        for cell, local, final in zip(cells, clusters, numbers, strict=True)
    ]
    return cells, sizes, core_sizes


def _send(block: Block, cut: Cut | int, halo: float) -> list[tuple[Any, ...]]:
    """Sort a block's rows into one message for each cell that owns them or has them in its halo."""
    points, positions = coordinates(block.data()), block.positions
    owners, near = np.empty(len(points), np.intp), members(cut, points, halo)
    for cell, rows in enumerate(members(cut, points, None)):
        owners[rows] = cell
    is_shared = np.bincount(np.concatenate(near)) > 1
    columns = block.rows, positions, block.weights, owners, is_shared
    return [tuple(None if c is None else c[rows] for c in columns) for rows in near]


def _find_cores(messages: list[tuple[Any, ...]], settings: Settings, number: int) -> Cell:
    """Find a cell's core rows. Only the flags of its own rows are valid, as its halo is cut off."""
    columns: Any = (
        None if c[0] is None else np.concatenate(c) for c in zip(*messages, strict=True)
    )
    rows, positions, weights, owners, is_shared = columns
    needed = MinSamples.of(settings.min_samples, len(rows), weights)
    is_core = SpacePasses(settings.data(rows), settings.eps).cores(settings.eps, needed)[0]
    return Cell(rows, positions, owners, is_shared, owners == number, is_core, positions)


def _owners_of_halo(cell: Cell) -> list[int]:
    return np.unique(cell.owners[~cell.is_own]).tolist()


def _shared_cores(cell: Cell) -> tuple[Indices, Indices]:
    """The positions and labels of its own core rows that other cells have too."""
    shown = cell.is_own & cell.is_shared & cell.is_core
    return cell.positions[shown], cell.labels[shown]


def _halo_cores(cell: Cell, shared: Sequence[tuple[Indices, Indices]]) -> tuple[Indices, Indices]:
    """The core rows of its halo, and their labels in their owners' cells."""
    empty = cell.positions[:0]  # for a cell that has no neighbours
    positions, labels = map(np.concatenate, zip((empty, empty), *shared, strict=True))
    rows = np.minimum(np.searchsorted(cell.positions, positions), len(cell.positions) - 1)
    is_here = cell.positions[rows] == positions
    return rows[is_here], labels[is_here]


def _cluster(cell: Cell, *shared: tuple[Indices, Indices], settings: Settings) -> Cell:
    """Cluster a cell's rows, once the neighbouring cells have said which halo rows are core."""
    is_core = cell.is_core & cell.is_own
    is_core[_halo_cores(cell, shared)[0]] = True
    labels = SpacePasses(settings.data(cell.rows), settings.eps).clusters(settings.eps, is_core)
    firsts = cell.positions[is_core][np.unique(labels[is_core], return_index=True)[1]]
    return cell._replace(is_core=is_core, labels=look_up(firsts, labels))


class LocalClusters(NamedTuple):
    """One cell's clusters, before they are joined to those of other cells."""

    ids: Indices  # rising
    sizes: Indices  # in its own rows
    core_sizes: Indices
    links: Indices  # m x 2: an id here and one elsewhere, which share a core row


def _local_clusters(cell: Cell, *shared: tuple[Indices, Indices]) -> LocalClusters:
    ids, (rows, theirs) = np.unique(cell.labels[cell.is_core]), _halo_cores(cell, shared)
    sizes, core_sizes = (
        np.bincount(np.searchsorted(ids, cell.labels[cell.is_own & counted]), minlength=len(ids))
        for counted in (cell.labels >= 0, cell.is_core)
    )
    links = np.unique(np.column_stack([cell.labels[rows], theirs]), axis=0)
    return LocalClusters(ids, sizes, core_sizes, links)


def _join(
    pool: _native.ThreadPool, cells: Sequence[LocalClusters]
) -> tuple[list[Indices], Indices, Indices]:
    """Unite the clusters that share a core row. Returns their final numbers, and the sizes."""
    every = LocalClusters(*(np.concatenate(field) for field in zip(*cells, strict=True)))
    ids, nodes = np.unique(every.ids, return_inverse=True)
    n, links = len(ids), np.searchsorted(ids, every.links)
    numbers = np.empty(n, np.intp)
    if n:
        starts, ends = np.unique(np.vstack([links, links[:, ::-1]]), axis=0).T.copy()
        graph = Sparse.from_entries(starts, ends, np.ones(len(ends)), (n, n))
        _native.graph_join_cores(pool, graph, 1, np.ones(n, bool), numbers)
    sizes = np.bincount(numbers[nodes], every.sizes).astype(np.intp)
    core_sizes = np.bincount(numbers[nodes], every.core_sizes).astype(np.intp)
    return [numbers[np.searchsorted(ids, cell.ids)] for cell in cells], sizes, core_sizes


def _renumber(cell: Cell, ids: Indices, numbers: Indices) -> Cell:
    found = np.where(cell.labels < 0, -1, np.searchsorted(ids, cell.labels))
    return cell._replace(labels=look_up(numbers, found))


def _cores_of(cell: Cell) -> tuple[Floats, Indices]:
    return cell.rows[cell.is_core], cell.labels[cell.is_core]


def _row_fields(dataset: Dataset, cells: Sequence[Task], sample: Floats) -> dict[str, Any]:
    """Send the labels back from the cells to the input's blocks, and keep them there."""
    lengths, ends = dataset.lengths, np.cumsum(dataset.lengths)
    shared = broadcast(ends)
    messages = shuffle([task(_send_back, cell, shared) for cell in cells], len(ends))
    found = persist(
        task(_receive, some, first=end - n, n=n)
        for some, end, n in zip(messages, ends, lengths, strict=True)
    )
    labels, is_core = unzip(found)
    cores = [task(_core_rows, *pair) for pair in zip(dataset.lazy_blocks, is_core, strict=True)]
    return {
        "labels": lazy_array(labels, lengths, np.intp),
        "is_core": lazy_array(is_core, lengths, bool),
        "core_rows": lazy_array(cores, [math.nan] * len(cores), sample.dtype, sample.shape[1]),
    }


def _send_back(cell: Cell, ends: Indices) -> list[tuple[Any, ...]]:
    own = cell.is_own & (cell.labels >= 0)
    columns = cell.positions[own], cell.labels[own], cell.is_core[own]
    cuts = np.searchsorted(columns[0], ends[:-1])
    return list(zip(*(np.split(column, cuts) for column in columns), strict=True))


def _receive(messages: list[tuple[Any, ...]], first: int, n: int) -> tuple[Indices, Flags]:
    labels, is_core = np.full(n, -1, np.intp), np.zeros(n, bool)
    for positions, their_labels, their_flags in messages:
        labels[positions - first], is_core[positions - first] = their_labels, their_flags
    return labels, is_core


def _core_rows(block: Block, is_core: Flags) -> Any:
    return block.rows[is_core[~block.dropped]]

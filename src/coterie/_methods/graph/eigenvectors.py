"""The lowest eigenvectors of a graph's normalised Laplacian, from SciPy's solvers."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ... import _native
from ..._core.checks import import_extra, warn
from ..._core.machine import require_memory
from ..._core.types import Doubles, Indices
from .complete import CompleteGraph

_Laplacian: TypeAlias = _native.Laplacian | CompleteGraph

_MAX_DENSE_NODES = 300  # below this, the dense solver is the faster
_MIN_NODES_PER_VECTOR = 6  # LOBPCG needs room for its three blocks of vectors
_LOBPCG_BLOCKS = 14  # how many blocks it holds at once
TOLERANCE = 1e-2  # of a residual, as a share of the last eigenvalue's distance from 0 or the mean
_MIN_RESIDUAL = 1e-10  # still well above rounding
_MAX_ITERATIONS, _MAX_ROUNDS = 100, 12


def lowest_eigenvectors(
    pool: _native.ThreadPool,
    graph: _native.Graph | CompleteGraph,
    loops: Doubles | None,
    pieces: Indices,
    count: int,
    rng: np.random.Generator,
    relative_tol: float,
) -> tuple[Doubles, Doubles, Doubles]:
    """The `count` lowest eigenvalues, their orthonormal vectors, and the nodes' strengths.

    No edge joins two of the `pieces`, of which there are at most `count`. So each gives an
    eigenvalue of 0, with a vector that is known. Those come first.
    """
    n, n_pieces = graph.n, int(pieces.max()) + 1
    is_small = n <= max(_MAX_DENSE_NODES, _MIN_NODES_PER_VECTOR * count)
    n_values = n * (4 * n if is_small else _LOBPCG_BLOCKS * count)
    require_memory(8 * n_values, "{:,} eigenvectors of {:,} rows", "Lower k.", (count, n))

    laplacian: _Laplacian
    if isinstance(graph, CompleteGraph):
        nodes, strengths, laplacian = np.arange(n), graph.strengths, graph
    else:
        nodes, strengths = np.empty(n, np.intp), np.empty(n)
        laplacian = _native.Laplacian(pool, graph, loops, nodes, strengths)
    pieces = pieces[nodes]
    null_space = np.zeros((n, n_pieces))
    null_space[np.arange(n), pieces] = np.sqrt(strengths / np.bincount(pieces, strengths)[pieces])
    values, vectors = np.empty(0), np.empty((n, 0))
    if count > n_pieces:
        with _one_blas_thread():
            if is_small:
                values, vectors = _solve_dense(laplacian, null_space, count - n_pieces)
            else:
                start = rng.random((n, count - n_pieces)) - 0.5
                values, vectors = _solve_sparse(pool, laplacian, null_space, start, relative_tol)
    positions = np.empty(n, np.intp)
    positions[nodes] = np.arange(n)
    values = np.append(np.zeros(n_pieces), values.clip(0))
    return values, np.hstack([null_space, vectors])[positions], strengths[positions]


def _solve_dense(laplacian: _Laplacian, null_space: Doubles, count: int) -> tuple[Doubles, Doubles]:
    matrix = _apply(laplacian.product, np.eye(len(null_space)))
    matrix += 3 * null_space @ null_space.T  # every other eigenvalue is at most 2
    values, vectors = import_extra("scipy.linalg", "graph").eigh(matrix, driver="evd")
    return values[:count], vectors[:, :count]


def _solve_sparse(
    pool: _native.ThreadPool,
    laplacian: _Laplacian,
    null_space: Doubles,
    vectors: Doubles,
    relative_tol: float,
) -> tuple[Doubles, Doubles]:
    """By LOBPCG (Knyazev, 2001), which unlike Lanczos's method finds repeated eigenvalues.

    The right tolerance depends on the eigenvalues, which may be near 1 or near 1e-8. So each round
    takes it from the estimates of the round before. Under a wide kernel nearly all of them are
    close to their mean, where any vector has a small residual.
    """
    lobpcg = import_extra("scipy.sparse.linalg", "graph").lobpcg
    warnings.filterwarnings("ignore", module=re.escape(__name__))  # it warns of each short round
    n, n_zeros = null_space.shape
    mean = n / (n - n_zeros)  # of the other eigenvalues
    tolerance = max(relative_tol, _MIN_RESIDUAL)
    for done in range(_MAX_ROUNDS):
        pool.report_progress("eigenvectors", done, _MAX_ROUNDS)
        # Without a shift, the vectors of far lower eigenvalues would swamp the others.
        precondition = functools.partial(laplacian.precondition, tolerance)
        values, vectors, residuals = lobpcg(
            functools.partial(_apply, laplacian.product),
            vectors,
            M=functools.partial(_apply, precondition),
            Y=null_space,
            tol=tolerance,
            maxiter=_MAX_ITERATIONS,
            largest=False,
            retResidualNormsHistory=True,
        )
        last = values.max()
        tolerance = max(relative_tol * min(last, abs(mean - last)), _MIN_RESIDUAL)
        if np.max(residuals[-1]) <= 2 * tolerance:
            break
    else:
        warn("the eigenvectors did not converge, so the clusters may be poor")
    return values, vectors


def _apply(operator: Callable[[Doubles, Doubles], None], vectors: Doubles) -> Doubles:
    products = np.empty(vectors.shape)
    operator(np.ascontiguousarray(vectors), products)
    return products


@functools.cache
def _blas() -> Any:
    import_extra("scipy.linalg", "graph")  # which loads a BLAS of its own
    return import_extra("threadpoolctl", "graph").ThreadpoolController().select(user_api="blas")


_locks: dict[int, Any] = {}  # by process, so that a forked child inherits none that is held


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS rounds differently on each number of threads, and its idle ones spin against ours.

    The limit is the whole process's, so calls from several threads take turns.
    """
    with _locks.setdefault(os.getpid(), threading.RLock()), _blas().limit(limits=1):
        yield
